// Trains a classifier of the digits with Adam, as one schedule. Its hidden layers come from the command line.
#include <charconv>
#include <iostream>
#include <weft/weft.hpp>

using namespace weft;

namespace {

struct Layer {
    Array<float, 2> w;
    Array<float, 1> b;
};

Expr<float, 2> scores(const std::vector<Layer>& layers, Expr<float, 2> h) {
    for (const Layer& layer : layers) {
        h = matmul(h, layer.w) + layer.b;
        if (&layer != &layers.back()) h = relu(h);
    }
    return h;
}

Index width_from(std::string_view text) {
    Index width = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), width);
    if (error != std::errc() || end != text.end() || width < 1)
        throw std::runtime_error("a width must be a whole number from 1, and not " + std::string(text));
    return width;
}

/// One step of Adam on all the `parameters`, which also stores the loss before it in `last_loss`.
Schedule adam(const Expr<float, 0>& loss, const Parameters<float>& parameters, Tensor<float>& last_loss) {
    constexpr double rate = 0.005, first_decay = 0.9, second_decay = 0.999, epsilon = 1e-8;
    const Parameters<float> m = zeros_like(parameters), v = zeros_like(parameters);
    Tensor<float> time = 1.0F;
    const Expr<float, 0> step_size = rate * sqrt(1 - pow(second_decay, time)) / (1 - pow(first_decay, time));

    std::vector<Expr<float, 1>> next_w, next_m, next_v;
    for (Index k = 0; const Expr<float, 1>& g : lazy_grad(loss, parameters)) {
        next_m.emplace_back(first_decay * m[k] + (1 - first_decay) * g);
        next_v.emplace_back(second_decay * v[k] + (1 - second_decay) * square(g));
        next_w.emplace_back(parameters[k++] - step_size * next_m.back() / (sqrt(next_v.back()) + epsilon));
    }
    Schedule step;  // which keeps the moments and the time alive
    step.add(into(parameters, m, v, time, last_loss), next_w, next_m, next_v, time + 1, loss);
    return step;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 2) throw std::runtime_error("usage: adam docs/examples/digits [WIDTH...]");
    const std::filesystem::path folder = argv[1];
    const Array<float, 2> images = reshape(load_npy<float, 3>(folder / "images.npy"), -1, 64) / 16;
    const auto labels = load_npy<Index, 1>(folder / "labels.npy");
    const auto training = range(0, 1000), held_out = range(1000, none);

    std::vector<Layer> layers;
    Parameters<float> parameters;
    for (Index k = 2, inputs = 64; k <= argc; ++k) {
        const Index outputs = k < argc ? width_from(argv[k]) : 10;
        const double spread = std::sqrt(2 / static_cast<double>(inputs));
        layers.push_back(
            {random_normal<float>(shape(inputs, outputs), k) * spread, zeros<float>(shape(outputs))});
        parameters.add("w" + std::to_string(layers.size()), layers.back().w);
        parameters.add("b" + std::to_string(layers.size()), layers.back().b);
        inputs = outputs;
    }

    const auto chances = log_softmax(scores(layers, slice(images, training)));
    const auto accuracy = mean(argmax<1>(scores(layers, slice(images, held_out))) == slice(labels, held_out));
    Tensor<float> loss;
    Schedule step = adam(-mean(take_along_axis(chances, slice(labels, training, newaxis))), parameters, loss);
    for (int done = 1; done <= 300; ++done) {
        step.run();
        if (done % 50 == 0)
            std::cout << "step " << done << ": loss " << loss << ", held-out accuracy " << accuracy << '\n';
    }
    return item(accuracy) >= 0.9 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
