// A transformer's encoder block: attention with several heads, then a feed-forward network.
#include "example.hpp"

using namespace weft;

struct Linear {
    Array<float, 2> weights;
    Array<float, 1> bias;

    auto operator()(const Expression auto& x) const { return matmul(x, weights) + bias; }
};

struct Encoder {
    Index heads;
    Linear qkv, out, up, down;
    Array<float, 2> gains, biases;  // a row for each layer norm

    Array<float, 2> operator()(const Array<float, 2>& x) const {
        const auto [positions, width] = x.shape().extents();
        const Array<float, 2> projected = qkv(x);
        const auto parts = transpose<1, 2, 0, 3>(reshape(projected, positions, 3, heads, -1));
        const auto q = slice(parts, 0), k = slice(parts, 1), v = slice(parts, 2);
        const auto scores = matmul(q, matrix_transpose(k)) / std::sqrt(q.shape()[2]);
        const Array<float, 3> mixed = transpose<1, 0, 2>(matmul(softmax(scores), v));

        const Array<float, 2> y =
            layer_norm(x + out(reshape(mixed, positions, width)), slice(gains, 0), slice(biases, 0));
        return layer_norm(y + down(gelu_tanh(up(y))), slice(gains, 1), slice(biases, 1));
    }
};

int main(int argc, char** argv) {
    const Example example(argc, argv);
    const auto linear = [&](const std::string& name) {
        return Linear{example.input<2>("w_" + name), example.input<1>("b_" + name)};
    };
    const Encoder encoder{item(example.input<0, Index>("heads")),
                          linear("qkv"),
                          linear("out"),
                          linear("up"),
                          linear("down"),
                          example.input<2>("gains"),
                          example.input<2>("biases")};
    example.run([&, x = example.input<2>("x")] { return encoder(x); });
}
