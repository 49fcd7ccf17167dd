// Trains a two-layer classifier of the digits from random weights, by gradient descent. Takes `--gpu`.
#include <iostream>
#include <weft/weft.hpp>

#include "place.hpp"

int main(int argc, char** argv) try {
    using namespace weft;
    const Placer place(argc, argv);
    const std::filesystem::path folder = argc > 1 ? argv[1] : "docs/examples/digits";
    const Array<float, 2> images = reshape(place(load_npy<float, 3>(folder / "images.npy")), -1, 64) / 16;
    const auto labels = place(load_npy<Index, 1>(folder / "labels.npy"));
    const auto training = range(0, 1000);
    const auto held_out = range(1000, none);

    constexpr Index width = 64;
    Array<float, 2> w1 = place(random_normal<float>(shape(64, width), 1) * 0.15);
    Array<float, 2> w2 = place(random_normal<float>(shape(width, 10), 2) * 0.15);
    Array<float, 1> b1 = place(zeros<float>(shape(width)));
    Array<float, 1> b2 = place(zeros<float>(shape(10)));
    const auto scores = [&](auto rows) {
        return matmul(relu(matmul(slice(images, rows), w1) + b1), w2) + b2;
    };

    // Both are built once, and read the weights anew each time they are evaluated.
    const auto loss = -mean(take_along_axis(log_softmax(scores(training)), slice(labels, training, newaxis)));
    const auto accuracy = mean(argmax<1>(scores(held_out)) == slice(labels, held_out));

    constexpr float rate = 0.5;
    for (int step = 0; step <= 600; ++step) {
        const auto [value, dw1, db1, dw2, db2] = value_and_grad(loss, w1, b1, w2, b2);
        if (step % 100 == 0) {
            std::cout << "step " << step << ": loss " << value << ", held-out accuracy " << item(accuracy)
                      << '\n';
        }
        w1 -= rate * dw1;
        b1 -= rate * db1;
        w2 -= rate * dw2;
        b2 -= rate * db2;
    }
    return item(accuracy) >= 0.92 ? 0 : 1;
} catch (const weft::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
