// Trains a convolutional network on the digits, saves it, and checks a second one that loads the file.
#include <iostream>
#include <weft/weft.hpp>

using namespace weft;

namespace {

using Images = Expr<float, 4>;  // (batch, rows, columns, channels)

/// A 3x3 convolution, batch norm and ReLU.
struct Block {
    Array<float, 4> filters;
    Array<float, 1> gain, bias;
    Array<float, 1> running_mean, running_variance;  // which replace those of the batch after training

    Block(Index inputs, Index outputs, Index seed)
        : filters(random_normal<float>(shape(outputs, inputs, 3, 3), seed) / std::sqrt(9 * inputs)),
          gain(ones<float>(shape(outputs))),
          bias(shape(outputs)),
          running_mean(bias),
          running_variance(gain) {}
};

/// The destinations and the values of one statement.
struct Updates {
    std::vector<ArrayView<float, 1>> destinations;
    std::vector<Expr<float, 1>> values;

    Expr<float, 1> add(const ArrayView<float, 1>& destination, const Expr<float, 1>& value) {
        destinations.push_back(destination);
        return values.emplace_back(value);
    }
};

/// What a step of training adds to the forward pass.
struct Training {
    Tensor<Index> step;  // a tensor, so that each run of a schedule draws new random numbers
    Updates updates;
};

class Network {
public:
    explicit Network(Index seed)
        : blocks_{{1, 16, seed}, {16, 32, seed + 1}, {32, 64, seed + 2}},
          head_(random_normal<float>(shape(2 * 2 * 64, 10), seed + 3) / 64) {
        const auto learn = [&](const std::string& name, auto& tensor) {
            learned.add(name, tensor);
            saved.add(name, tensor);
        };
        for (int k = 0; Block & block : blocks_) {
            const std::string at = "blocks." + std::to_string(k++) + ".";
            learn(at + "filters", block.filters);
            learn(at + "gain", block.gain);
            learn(at + "bias", block.bias);
            saved.add(at + "running_mean", block.running_mean);
            saved.add(at + "running_variance", block.running_variance);
        }
        learn("head", head_);
    }

    Expr<float, 2> scores(Images x, Training* training = nullptr) {
        for (Block& block : blocks_) {
            x = conv(x, block.filters, {.padding = 1, .layout = Layout::nhwc});
            Expr<float, 1> centre = block.running_mean, variance = block.running_variance;
            if (training) {
                centre = mean<0, 1, 2>(x);
                variance = mean<0, 1, 2>(square(x - centre));
                training->updates.add(block.running_mean, 0.9 * block.running_mean + 0.1 * centre);
                training->updates.add(block.running_variance, 0.9 * block.running_variance + 0.1 * variance);
            }
            x = relu((x - centre) * cache(rsqrt(variance + 1e-5) * block.gain) + block.bias);
            if (&block != &blocks_.front()) x = max_pool(x, 2, {.layout = Layout::nhwc});
        }
        Expr<float, 2> features = reshape(x, x.shape()[0], -1);
        if (training) features = dropout(features, 0.3, 3 * training->step + 2);
        return matmul(features, head_);
    }

    Parameters<float> learned, saved;

private:
    std::vector<Block> blocks_;
    Array<float, 2> head_;
};

/// Each image moved at random by less than a pixel, to first order. It helps with unseen handwriting.
Images jittered(const Images& x, const Tensor<Index>& step) {
    const auto [down, across] =
        split<0, 2>(1.6 * random_uniform<float>(shape(2 * x.shape()[0], 1, 1, 1), 3 * step + 1) - 0.8);
    return x + down * gradient<1>(x) + across * gradient<2>(x);
}

/// Gradient descent with momentum, on random batches, at a rate that falls to 0.
void train(Network& network, const Images& images, const Expr<Index, 1>& labels) {
    constexpr Index steps = 500, batch = 32;
    Training training;
    const Expr<Index, 1> rows = random_integers(shape(batch), 0, labels.size(), 3 * training.step);
    const Images drawn = jittered(take<0>(images, rows), training.step);
    const Expr<float, 0> loss = cross_entropy(network.scores(drawn, &training), take<0>(labels, rows));
    const Expr<float, 0> rate = 0.05 * (1 - cast<float>(training.step) / steps);
    const Parameters<float> velocities = zeros_like(network.learned);
    for (Index k = 0; const Expr<float, 1>& slope : lazy_grad(loss, network.learned)) {
        const Expr<float, 1> velocity = training.updates.add(velocities[k], 0.9 * velocities[k] + slope);
        training.updates.add(network.learned[k], network.learned[k] - rate * velocity);
        ++k;
    }
    Tensor<float> last_loss;
    Schedule step;
    step.add(into(training.updates.destinations, last_loss), training.updates.values, loss);
    step.add(training.step, training.step + 1);
    for (Index done = 1; done <= steps; ++done) {
        step.run();
        if (done % 100 == 0) std::cout << "step " << done << ": loss " << last_loss << '\n';
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 3) throw std::runtime_error("usage: cnn_digits docs/examples/digits OUTPUT.safetensors");
    const std::filesystem::path folder = argv[1], checkpoint = argv[2];
    const Array<float, 4> images = expand_dims<3>(load_npy<float, 3>(folder / "images.npy")) / 16;
    const auto labels = load_npy<Index, 1>(folder / "labels.npy");
    const auto training = range(0, 1000), held_out = range(1000, none);

    Network network(10);
    train(network, slice(images, training), slice(labels, training));
    const Array<float, 2> scores = network.scores(slice(images, held_out));
    const double accuracy = item(mean(argmax<1>(scores) == slice(labels, held_out)));
    std::cout << "held-out accuracy " << accuracy << '\n';

    save_safetensors(checkpoint, network.saved);
    Network loaded(20);
    SafetensorsFile(checkpoint).load(loaded.saved);
    const bool is_same = array_equal(eval(loaded.scores(slice(images, held_out))), scores);
    std::cout << "after loading, the scores " << (is_same ? "are the same" : "differ") << '\n';
    return accuracy >= 0.97 && is_same ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
