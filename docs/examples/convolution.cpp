// A 3x3 convolution layer, on images with their channels last.
#include "example.hpp"

using namespace weft;

Array<float, 4> convolution(const Array<float, 4>& x, const Array<float, 4>& filters,
                            const Array<float, 1>& bias) {
    return relu(conv(x, filters, {.padding = 1, .layout = Layout::nhwc}) + bias);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    const auto x = example.input<4>("x"), filters = example.input<4>("filters");
    const auto bias = example.input<1>("bias");
    example.run([&] { return convolution(x, filters, bias); });
}
