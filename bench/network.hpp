// The ReLU network whose gradients are timed, at run time and at compile time.
#pragma once

#include <weft/weft.hpp>

namespace bench {

struct Layer {
    weft::Array<float, 2> weights;
    weft::Array<float, 1> bias;
};

template <std::size_t Depth>
auto forward(const weft::Array<float, 2>& x, const Layer* layers) {
    const auto apply = [&](const auto& input) {
        return matmul(input, layers[Depth - 1].weights) + layers[Depth - 1].bias;
    };
    if constexpr (Depth == 1) {
        return apply(x);
    } else {
        return apply(relu(forward<Depth - 1>(x, layers)));
    }
}

/// The summed cross-entropy.
template <std::size_t Depth>
auto loss(const weft::Array<float, 2>& x, const weft::Array<float, 2>& labels, const Layer* layers) {
    return -sum(labels * log_softmax(forward<Depth>(x, layers)));
}

/// Its gradients by all weights, and then by all biases.
template <std::size_t Depth>
auto gradients(const weft::Array<float, 2>& x, const weft::Array<float, 2>& labels, const Layer* layers) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
        return weft::grad(loss<Depth>(x, labels, layers), layers[K].weights..., layers[K].bias...);
    }(std::make_index_sequence<Depth>{});
}

}  // namespace bench
