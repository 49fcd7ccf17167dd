// For timing the compiler: the network of gradient.cpp, without its gradients.
#include "../network.hpp"

float network_loss(const weft::Array<float, 2>& x, const weft::Array<float, 2>& labels,
                   const bench::Layer* layers) {
    return item(bench::loss<COUNT>(x, labels, layers));
}
