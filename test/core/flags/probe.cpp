// Built once for each set of flags, with PROBE as the name of its function.
#include "probe.hpp"

#include <weft/weft.hpp>

Probe PROBE(const weft::Array<float, 1>& x) {
    return {weft::exp(x), weft::softmax<0>(x), weft::maximum(-1, x), weft::isnan(x), weft::max(x)};
}
