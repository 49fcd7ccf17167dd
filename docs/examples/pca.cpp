// The coordinates of each image of a digit along the ten principal components of them all.
#include <weft/linalg.hpp>

#include "example.hpp"

using namespace weft;

Array<double, 2> pca(const Array<double, 2>& images) {
    const auto vectors = std::get<1>(eigh(cov(transpose(images))));
    const auto components = slice(vectors, all, range(-1, -11, -1));
    // The sign of an eigenvector is free, so each gets that of its largest element.
    const auto signs = sign(take_along_axis<0>(components, argmax<0>(abs(components), keepdims)));
    return matmul(images - mean<0>(images), components * signs);
}

int main(int argc, char** argv) {
    const Example example(argc, argv);
    example.run([images = example.input<2, double>("images")] { return pca(images); });
}
