// A 3x3 convolution layer, as a product over a view of every window.
#include "example.hpp"

using namespace weft;

Array<float, 4> convolution(const Array<float, 4>& x, const Array<float, 4>& filters,
                            const Array<float, 1>& bias) {
    const auto windows = sliding_window<1, 2>(pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}}), {3, 3});
    return relu(einsum<"nhwcij,ijco->nhwo">(windows, filters) + bias);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    const auto x = example.input<4>("x"), filters = example.input<4>("filters");
    const auto bias = example.input<1>("bias");
    example.run([&] { return convolution(x, filters, bias); });
}
