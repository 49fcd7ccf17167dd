// Weft's side of the models. peers/torch_models.py gives their inputs and right results, and says what each
// is.
#include <cstdlib>
#include <weft/weft.hpp>

#include "problem.hpp"

namespace bench {
namespace {

using namespace weft;
using Vector = Array<float, 1>;
using Matrix = Array<float, 2>;
using Images = Expr<float, 4>;
using Results = std::vector<Expr<float, 1>>;

class Model {
public:
    explicit Model(Problem& p) : problem(p), file_(path()) {}

    template <std::size_t Rank, class T = float>
    Array<T, Rank> input(const std::string& name) const {
        return file_.load<T, Rank>(name);
    }

    /// An input that is also added to `parameters`.
    template <std::size_t Rank>
    ArrayView<float, Rank> parameter(const std::string& name, Parameters<float>& parameters) const {
        Array<float, Rank> tensor = input<Rank>(name);
        parameters.add(name, tensor);
        return tensor;
    }

    /// Checks every element of what the first call returns, and then times it.
    void time(const std::function<Results()>& call, const char* variant = "weft") const {
        Results results;
        const auto repeat = [&](long calls) {
            while (calls-- > 0) {
                results.clear();
                results = call();
            }
        };
        // To the harness, element `k` is the relative error of result `k`.
        const auto error = [&](long k) {
            const Vector expected = input<1>("result" + std::to_string(k));
            return item(max(abs(results.at(k) - expected))) / item(max(abs(expected)));
        };
        problem.shape = {item(input<0, Index>("results"))};
        problem.expected = [](long) { return 0.0; };
        problem.tolerance = item(input<0, double>("tolerance"));
        problem.measure(variant, repeat, error, 0);
    }

    Problem& problem;

private:
    static const char* path() {
        const char* const path = std::getenv("WEFT_BENCH_MODEL");
        return path ? path : throw std::runtime_error("the models need PyTorch's results: use bench/run.py");
    }

    NpzFile file_;
};

template <class... Tensors>
Results results_of(std::tuple<Tensors...> tensors) {
    return std::apply([](auto&... each) { return Results{flatten(each)...}; }, tensors);
}

// A Llama decoder

enum class Storage { float32, float16, int8, int4 };
using Linear = std::function<Expr<float, 2>(const Matrix&)>;

/// Also counts the weights towards the problem's limit.
Linear linear_layer(const Model& model, const std::string& name, Storage storage, Index rows) {
    const auto nibbles = model.input<3, std::uint8_t>(name + ".nibbles");
    const auto steps = model.input<3>(name + ".steps"), scale = model.input<3>(name + ".scale");
    const Index outputs = nibbles.shape()[0];
    const Expr<float, 2> whole = reshape(dequantize(nibbles, steps, 8), outputs, -1);
    const Matrix row_scale = slice(scale, all, 0);
    const auto stored = [&](const auto& e) {
        auto tensor = eval(e);
        model.problem.input_bytes += static_cast<double>(tensor.size() * sizeof(*tensor.data()));
        return tensor;
    };
    const auto times = [](auto w) -> Linear {
        return [w = std::move(w)](const Matrix& x) { return matmul(x, transpose(w)); };
    };
    model.problem.flops += 2 * static_cast<double>(rows * nibbles.size());
    if (storage == Storage::float32) return times(stored(whole * row_scale));
    if (storage == Storage::float16) return times(stored(cast<float16>(whole * row_scale)));
    if (storage == Storage::int8)
        return times(dequantize(stored(cast<std::int8_t>(whole)), stored(row_scale)));
    const auto [low, high] = split<2, 2>(nibbles);
    const auto pairs = stored(low | high << 4);
    return times(
        reshape(dequantize(concatenate<2>(pairs & 15, pairs >> 4), stored(steps * scale), 8), outputs, -1));
}

void decoder(const Model& model, Storage storage, const char* variant) {
    struct Layer {
        Vector attention_gain, mlp_gain;
        Linear q, k, v, out, gate, up, down;
        Array<float, 3> keys, values;
    };
    const Index count = model.problem.sizes.at(1);
    model.problem.input_bytes = model.problem.flops = 0;
    std::vector<Layer> layers;
    for (long k = 0; k < model.problem.sizes.at(0); ++k) {
        const std::string at = std::to_string(k) + ".";
        const auto linear = [&](const char* name) { return linear_layer(model, at + name, storage, count); };
        layers.push_back({model.input<1>(at + "attention_gain"), model.input<1>(at + "mlp_gain"), linear("q"),
                          linear("k"), linear("v"), linear("out"), linear("gate"), linear("up"),
                          linear("down"), model.input<3>(at + "keys"), model.input<3>(at + "values")});
        model.problem.input_bytes += static_cast<double>(2 * layers.back().keys.size() * sizeof(float));
    }
    const Linear head = linear_layer(model, "head", storage, 1);
    const Matrix embedded = model.input<2>("embedded"), c = model.input<2>("cos"), s = model.input<2>("sin");
    const Vector last_gain = model.input<1>("last_gain");

    const auto heads = [&](const Expr<float, 2>& y) {
        return transpose<1, 0, 2>(reshape(y, count, -1, 2 * c.shape()[1]));
    };
    const auto rotated = [&](const Expr<float, 2>& y) {
        const auto [low, high] = split<2, 2>(heads(y));
        return concatenate<2>(low * c - high * s, high * c + low * s);
    };
    const auto logits = [&] {
        Matrix x = embedded, h;
        for (Layer& layer : layers) {
            h = rms_norm(x, layer.attention_gain);
            slice(layer.keys, all, range(-count, none)) = rotated(layer.k(h));
            slice(layer.values, all, range(-count, none)) = heads(layer.v(h));
            const Array<float, 3> q = rotated(layer.q(h));
            h = reshape(transpose<1, 0, 2>(attention(q, layer.keys, layer.values, {.causal = true})), count,
                        -1);
            x += layer.out(h);
            h = rms_norm(x, layer.mlp_gain);
            x += layer.down(silu(layer.gate(h)) * layer.up(h));
        }
        return results_of(std::tuple(eval(head(rms_norm(slice(x, range(-1, none)), last_gain)))));
    };
    model.time(logits, variant);
}

void decode(const Model& model) {
    const long bits = model.problem.options.at(0);
    const std::map<long, Storage> by_bits{
        {32, Storage::float32}, {16, Storage::float16}, {8, Storage::int8}, {4, Storage::int4}};
    decoder(model, by_bits.at(bits), "weft");
    if (bits == 4) decoder(model, Storage::int8, "int8");
}

void bytes_product(const Model& model) {
    const auto x = model.input<2, std::int8_t>("x");
    const auto weights = model.input<3, std::int8_t>("weights");
    const Vector scale = model.input<1>("scale");
    Array<float, 3> y(shape(weights.shape()[0], x.shape()[0], weights.shape()[1]));
    model.problem.input_bytes = static_cast<double>(weights.size());
    model.time([&] {
        for (Index k = 0; k < y.shape()[0]; ++k)
            slice(y, k) = matmul(x, transpose(slice(weights, k))) * scale;
        return Results{flatten(y)};
    });
}

// Single layers

/// Times the expression that `layer` builds or, with the first option, its gradients by the `targets`.
template <std::size_t Rank, class... Targets>
void time_layer(const Model& model, const std::function<Expr<float, Rank>()>& layer,
                const Targets&... targets) {
    if (model.problem.flag(0)) {
        const auto upstream = model.input<Rank>("upstream");
        return model.time([&] { return results_of(vjp(layer(), upstream, targets...)); });
    }
    Array<float, Rank> y(layer().shape());
    y = 0;  // so that its pages do not count as the layer's memory
    model.time([&] { return Results{flatten(y = layer())}; });
}

void causal_attention(const Model& model) {
    const auto q = model.input<3>("q"), k = model.input<3>("k"), v = model.input<3>("v");
    time_layer<3>(
        model, [&] { return attention(q, k, v, {.causal = true}); }, q, k, v);
}

void convolution(const Model& model) {
    const Problem& p = model.problem;
    const auto x = model.input<4>("x"), w = model.input<4>("w");
    const ConvOptions options{.stride = p.options.at(2),
                              .padding = p.options.at(1) / 2,
                              .groups = p.sizes.at(3) / w.shape()[1],
                              .layout = p.kind == "m_conv_nchw" ? Layout::nchw : Layout::nhwc};
    const auto layer = [&] { return conv(x, w, options); };
    p.sizes.at(3) == 3 ? time_layer<4>(model, layer, w) : time_layer<4>(model, layer, x, w);
}

void depthwise_as_sum(const Model& model) {
    const auto x = model.input<4>("x"), w = model.input<4>("w");
    const auto layer = [&] {
        const auto padded = pad(x, {{0, 0}, {1, 1}, {1, 1}, {0, 0}});
        return sum<4, 5>(sliding_window<1, 2>(padded, {3, 3}) * slice(w, all, 0));
    };
    time_layer<4>(model, layer, x, w);
}

Images pooled(const Images& x) { return max_pool(x, 3, {.stride = 2, .padding = 1, .layout = Layout::nhwc}); }

void pooling(const Model& model) {
    const auto x = model.input<4>("x");
    time_layer<4>(
        model, [&] { return pooled(x); }, x);
}

struct Normalised {
    Images value;
    Expr<float, 1> centre, variance;
};

Normalised batch_norm(const Images& x, ArrayView<const float, 1> gain, ArrayView<const float, 1> bias) {
    const auto centre = mean<0, 1, 2>(x);
    const auto variance = mean<0, 1, 2>(square(x - centre));
    return {(x - centre) * cache(rsqrt(variance + 1e-5F) * gain) + bias, centre, variance};
}

void normalisation(const Model& model) {
    const auto x = model.input<4>("x");
    const Vector gain = model.input<1>("gain"), bias = model.input<1>("bias");
    time_layer<4>(
        model, [&] { return batch_norm(x, gain, bias).value; }, x, gain, bias);
}

// Training

/// A step of Adam as one statement, which may have further destinations.
class Adam {
public:
    Parameters<float> parameters;
    Tensor<Index> steps;

    Expr<float, 1> also(const ArrayView<float, 1>& destination, const Expr<float, 1>& value) {
        destinations_.push_back(destination);
        return values_.emplace_back(value);
    }

    void descend(const Results& gradients) {
        const Parameters<float> m = zeros_like(parameters), v = zeros_like(parameters);
        const auto time = cast<float>(steps + 1);
        const Expr<float, 0> rate = 1e-4F / (1 - pow(0.9F, time)), unbias = rsqrt(1 - pow(0.999F, time));
        for (Index k = 0; k < parameters.size(); ++k) {
            const auto next_m = also(m[k], 0.9F * m[k] + 0.1F * gradients[k]);
            const auto next_v = also(v[k], 0.999F * v[k] + 0.001F * square(gradients[k]));
            also(parameters[k], parameters[k] - rate * next_m / (sqrt(next_v) * unbias + 1e-8F));
        }
        schedule_.add(into(destinations_, steps), values_, steps + 1);
        moments_ = {m[0], m[m.size() - 1]};
    }

    /// Returns the first moments of the first and the last parameter.
    Results step() {
        schedule_.run();
        return moments_;
    }

private:
    std::vector<ArrayView<float, 1>> destinations_;
    Results values_, moments_;
    Schedule schedule_;
};

void cnn(const Model& model) {
    Adam adam;
    const auto unit = [&](const std::string& name, const Images& x, Index stride = 1) {
        const auto w = model.parameter<4>(name + ".w", adam.parameters);
        const auto gain = model.parameter<1>(name + ".gain", adam.parameters);
        const auto bias = model.parameter<1>(name + ".bias", adam.parameters);
        const ConvOptions options{.stride = stride,
                                  .padding = w.shape()[2] / 2,
                                  .groups = x.shape()[3] / w.shape()[1],
                                  .layout = Layout::nhwc};
        const auto [y, centre, variance] = batch_norm(conv(x, w, options), gain, bias);
        for (const Expr<float, 1>& statistic : {centre, variance}) {
            Vector running(gain.shape());
            adam.also(running, 0.9F * running + 0.1F * statistic);
        }
        return y;
    };
    const Images stem = pooled(relu(unit("stem", model.input<4>("x"))));
    const Images inner = unit("second", relu(unit("first", stem, 2)));
    const Images residual = relu(inner + unit("skip", stem, 2));
    const Images wide = clip(unit("depthwise", clip(unit("expand", residual), 0, 6)), 0, 6);
    const auto features = mean<1, 2>(residual + unit("project", wide));
    const auto head = model.parameter<2>("head", adam.parameters);
    const auto logits = matmul(features, transpose(head)) + model.parameter<1>("head.bias", adam.parameters);
    adam.descend(lazy_grad(cross_entropy(logits, model.input<1, Index>("labels")), adam.parameters));
    model.time([&] { return adam.step(); });
}

void set_up_deep(const Model& model, double dropout_rate, Adam& adam) {
    const Index depth = model.problem.sizes.at(0);
    Expr<float, 2> h = model.input<2>("x");
    for (Index k = 0; k < depth; ++k) {
        const std::string at = std::to_string(k) + ".";
        const auto up = model.parameter<2>(at + "up", adam.parameters);
        const auto down = model.parameter<2>(at + "down", adam.parameters);
        const auto gain = model.parameter<1>(at + "gain", adam.parameters);
        const auto bias = model.parameter<1>(at + "bias", adam.parameters);
        const auto y = matmul(gelu(matmul(layer_norm(h, gain, bias), transpose(up))), transpose(down));
        h = h + dropout(y, dropout_rate, adam.steps * depth + k);
    }
    const auto logits = matmul(h, transpose(model.parameter<2>("head", adam.parameters)));
    Results gradients = lazy_grad(cross_entropy(logits, model.input<1, Index>("labels")), adam.parameters);
    Expr<float, 0> squares = zeros<float>(shape());
    for (const Expr<float, 1>& gradient : gradients) squares += sum(square(gradient));
    const Expr<float, 0> clipping = minimum(1 / (sqrt(squares) + 1e-6F), 1);
    for (Expr<float, 1>& gradient : gradients) gradient *= clipping;
    adam.descend(gradients);
}

void deep(const Model& model) {
    Adam checked, timed;  // each library has its own masks, so the step that is checked drops nothing
    set_up_deep(model, 0, checked);
    set_up_deep(model, 0.1, timed);
    const Results moments = checked.step();
    model.time([&]() -> Results {
        timed.step();
        return {moments.begin(), moments.end()};
    });
}

void lstm(const Model& model) {
    Parameters<float> parameters;
    const auto matrix = [&](const char* name) { return model.parameter<2>(name, parameters); };
    const auto embeddings = matrix("embeddings"), of_input = matrix("of_input"),
               of_state = matrix("of_state"), bias = matrix("bias"), head = matrix("head");
    const auto tokens = model.input<2, Index>("tokens");
    const Expr<float, 3> inputs =
        matmul(take<0>(embeddings, slice(tokens, range(0, -1))), transpose(of_input)) + bias;
    Expr<float, 2> h = Matrix(shape(tokens.shape()[1], of_state.shape()[1])), c = h;
    std::vector<Expr<float, 2>> outputs;
    for (Index t = 0; t < inputs.shape()[0]; ++t) {
        const auto [in, forget, fresh, out] =
            split<1, 4>(cache(slice(inputs, t) + matmul(h, transpose(of_state))));
        c = sigmoid(forget) * c + sigmoid(in) * tanh(fresh);
        h = sigmoid(out) * tanh(c);
        outputs.push_back(h);
    }
    const auto loss = cross_entropy(matmul(stack(outputs), transpose(head)), slice(tokens, range(1, none)));
    const Parameters<float> gradients = zeros_like(parameters);
    Schedule schedule;
    schedule.add(into(gradients), lazy_grad(loss, parameters));
    model.time([&] {
        schedule.run();
        return Results{gradients[0], gradients[1], gradients[2], gradients[3], gradients[4]};
    });
}

auto with_model(void (*solver)(const Model&)) {
    return [solver](Problem& p) { solver(Model(p)); };
}

const bool added = solve({
    {"m_decoder", with_model(decode)},
    {"m_bytes", with_model(bytes_product)},
    {"m_attention", with_model(causal_attention)},
    {"m_conv", with_model(convolution)},
    {"m_conv_nchw", with_model(convolution)},
    {"m_depthwise", with_model(convolution)},
    {"m_window_sum", with_model(depthwise_as_sum)},
    {"m_max_pool", with_model(pooling)},
    {"m_batch_norm", with_model(normalisation)},
    {"m_cnn", with_model(cnn)},
    {"m_deep", with_model(deep)},
    {"m_lstm", with_model(lstm)},
});

}  // namespace
}  // namespace bench
