// For timing the compiler: the gradients of a network of COUNT layers.
#include "../network.hpp"

auto network_gradients(const weft::Array<float, 2>& x, const weft::Array<float, 2>& labels,
                       const bench::Layer* layers) {
    return bench::gradients<COUNT>(x, labels, layers);
}
