// Classifies 1,797 handwritten digits in three ways, each one fused loop on the CPU, and shows the plans and
// times.
#include <iomanip>
#include <iostream>
#include <weft/weft.hpp>

#include "place.hpp"
#include "timing.hpp"

using namespace weft;

namespace {

using Matrix = Array<float, 2>;
using Labels = ArrayView<const std::uint8_t, 1>;

double milliseconds(const auto& compute) {
    return best_milliseconds(
        [&] {
            static_cast<void>(compute());
            synchronize();
        },
        100);
}

/// Evaluates `fused` and reports on it. Returns whether it gives the `expected` scores.
template <Expression E, class Steps>
bool show(const E& fused, Steps step_by_step, const Matrix& expected, const char* source,
          const Labels& labels) {
    const Explanation plan = explain(fused);
    const Matrix scores = fused;
    const bool matches = allclose(scores, expected, 1e-4, 1e-4);
    const auto right = item(sum(argmax<1>(scores) == labels));
    std::cout << plan << "\nThe scores " << (matches ? "match " : "DO NOT MATCH ") << source << ".\n"
              << "Accuracy: " << right << " of " << labels.size() << " ("
              << 100 * static_cast<double>(right) / static_cast<double>(labels.size()) << "%)\n"
              << "Time: " << milliseconds([&] { return eval(fused); }) << " ms fused, "
              << milliseconds(step_by_step) << " ms one step at a time\n\n";
    return matches;
}

bool run(const std::filesystem::path& folder, const Placer& place) {
    const auto images = place(load_npy<float, 3>(folder / "images.npy"));  // [image, row, column]
    const auto labels = place(load_npy<std::uint8_t, 1>(folder / "labels.npy"));
    const auto w1 = place(load_npy<float, 2>(folder / "w1.npy")),
               w2 = place(load_npy<float, 2>(folder / "w2.npy"));
    const auto b1 = place(load_npy<float, 1>(folder / "b1.npy")),
               b2 = place(load_npy<float, 1>(folder / "b2.npy"));
    const auto from_numpy = place(load_npy<float, 2>(folder / "scores.npy"));
    const Index count = images.shape()[0];
    const Matrix x = reshape(images, count, -1) / 16;

    std::cout << "1. A network of two layers\n"
                 "   matmul(relu(matmul(x, transpose(w1)) + b1), transpose(w2)) + b2\n\n";
    const auto scores = matmul(relu(matmul(x, transpose(w1)) + b1), transpose(w2)) + b2;
    const auto network_steps = [&](const Matrix& pixels) {
        const Matrix hidden = relu(eval(eval(matmul(pixels, eval(transpose(w1)))) + b1));
        return eval(eval(matmul(hidden, eval(transpose(w2)))) + b2);
    };
    bool good = show(
        scores, [&] { return network_steps(x); }, from_numpy, "NumPy's", labels);

    std::cout << "2. The same, from pixels that are stored as [row, column, image]\n"
                 "   pixels = take(stored, transpose_indices(positions, images.shape(), {1, 2, 0}))\n"
                 "   hidden = relu(matmul(pixels, transpose(w1)) + broadcast(b1, shape(count, 32)))\n"
                 "   matmul(hidden, transpose(w2)) + b2\n\n";
    const Array<float, 3> stored = transpose(images, {1, 2, 0}) / 16;
    const auto positions = slice(arange(count), all, newaxis) * 64 + arange(64);
    const auto moved = transpose_indices(positions, images.shape(), {1, 2, 0});
    const auto hidden = relu(matmul(take(stored, moved), transpose(w1)) + broadcast(b1, shape(count, 32)));
    const auto gather_steps = [&] { return network_steps(take(stored, place(moved))); };
    good &= show(matmul(hidden, transpose(w2)) + b2, gather_steps, from_numpy, "NumPy's", labels);

    std::cout
        << "3. Attention: each of the last 797 images takes the labels of the first 1,000 that are like it\n"
           "   matmul(softmax(100 * matmul(q, transpose(k))), v)\n\n";
    const Matrix unit = x / norm<1>(x, keepdims);
    const auto seen = range(none, 1000), unseen = range(1000, none);
    const auto q = slice(unit, unseen), k = slice(unit, seen);
    const Matrix v = cast<float>(slice(labels, seen, newaxis) == arange(10));
    const auto attention = matmul(softmax(100 * matmul(q, transpose(k))), v);
    const auto attention_steps = [&] {
        const Matrix likeness = 100 * eval(matmul(q, eval(transpose(k))));
        const Matrix weights = exp(eval(likeness - eval(max<1>(likeness, keepdims))));
        return eval(matmul(eval(weights / eval(sum<1>(weights, keepdims))), v));
    };
    return show(attention, attention_steps, attention_steps(), "those of the steps", slice(labels, unseen)) &&
           good;
}

}  // namespace

int main(int argc, char** argv) try {
    std::cout << std::setprecision(3);
    const Placer place(argc, argv);
    if (argc != 2) throw Error("usage: demo [--gpu] DIGITS_FOLDER");
    if (!run(argv[1], place)) throw Error("an expression gave wrong scores");
} catch (const Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
