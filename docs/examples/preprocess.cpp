// Prepares a batch of images for a network: crop, flip, pad, normalise, and channels first.
#include "example.hpp"

using namespace weft;

Array<float, 4> preprocess(const Array<std::uint8_t, 4>& images) {
    const Tensor<float, 3> mean{0.485f, 0.456f, 0.406f};
    const Tensor<float, 3> deviation{0.229f, 0.224f, 0.225f};
    const auto cropped = slice(images, all, range(20, -20), range(20, -20));
    const auto padded = pad(flip<2>(cropped), {{0, 0}, {4, 4}, {4, 4}, {0, 0}}, Pad::reflect);
    return transpose<0, 3, 1, 2>((cast<float>(padded) / 255 - mean) / deviation);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([images = example.input<4, std::uint8_t>("images")] { return preprocess(images); });
}
