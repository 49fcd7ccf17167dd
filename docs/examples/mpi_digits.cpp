// Trains a classifier of the digits, with the images shared out among any number of processes.
#include <iostream>
#include <weft/mpi.hpp>

#include "mpi_session.hpp"

using namespace weft;

constexpr Index count = 1797, pixels = 64, width = 32, classes = 10;

/// Returns the weights after gradient descent on `x` and `y`. `pool` adds the gradients of any other images.
Parameters<double> train(const Array<double, 2>& x, const Array<Index, 1>& y,
                         const std::function<void(Parameters<double>&)>& pool) {
    Array<double, 2> w1 = random_normal<double>(shape(pixels, width), 1) * 0.15;
    Array<double, 2> w2 = random_normal<double>(shape(width, classes), 2) * 0.15;
    Parameters<double> weights;
    weights.add("w1", w1);
    weights.add("w2", w2);

    // A sum over the count of all images, since the mean of the means of uneven blocks is not the mean.
    const auto scores = log_softmax(matmul(relu(matmul(x, w1)), w2));
    const auto loss = -sum(take_along_axis(scores, slice(y, all, newaxis))) / count;
    for (int step = 0; step < 50; ++step) {
        auto gradients = grad(loss, weights);
        pool(gradients);
        for (Index k = 0; k < weights.size(); ++k) weights[k] -= 0.5 * gradients[k];
    }
    return weights;
}

int main(int argc, char** argv) {
    const MpiSession session;
    const std::filesystem::path folder = argc > 1 ? argv[1] : "docs/examples/digits";
    const auto flat = [](const auto& images) {
        return eval(reshape(images, images.shape()[0], pixels) / 16);
    };

    Sharded<double, 3> images(MPI_COMM_WORLD, shape(count, 8, 8));
    Sharded<Index, 1> labels(MPI_COMM_WORLD, shape(count));
    load_npy(folder / "images.npy", images);
    load_npy(folder / "labels.npy", labels);
    const auto shared = train(flat(images.local()), labels.local(), [](Parameters<double>& gradients) {
        all_reduce(MPI_COMM_WORLD, gradients, Combine::sum);
    });
    if (session.process != 0) return 0;

    const auto x = flat(load_npy<double, 3>(folder / "images.npy"));
    const auto y = load_npy<Index, 1>(folder / "labels.npy");
    const auto alone = train(x, y, [](Parameters<double>&) {});
    const bool same =
        allclose(shared["w1"], alone["w1"], 0, 1e-12) && allclose(shared["w2"], alone["w2"], 0, 1e-12);
    std::cout << (same ? "the same weights" : "other weights") << " as on one process, to 1e-12\n";
    return same ? 0 : 1;
}
