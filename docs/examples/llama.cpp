// Generates token ids from a Llama checkpoint, as `transformers` saves it, with a cache of keys and values.
#include <charconv>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <weft/weft.hpp>

using namespace weft;

namespace {

using Json = nlohmann::json;
using Matrix = Expr<float, 2>;

void require(bool holds, const std::string& problem) {
    if (!holds) throw std::runtime_error(problem);
}

/// config.json, with the defaults of `transformers` for what it leaves out.
Json read_config(const std::filesystem::path& path) {
    std::ifstream file(path);
    require(file.is_open(), "cannot open " + path.string());
    Json config = Json::parse(R"({"rope_theta": 1e4, "rms_norm_eps": 1e-6, "tie_word_embeddings": false})");
    config.merge_patch(Json::parse(file));  // which drops the nulls
    for (const char* nested : {"rope_parameters", "rope_scaling"})
        config.update(config.value(nested, Json::object()));
    const Json supported = Json::parse(R"({"model_type": "llama", "hidden_act": "silu", "type": "default",
        "rope_type": "default", "partial_rotary_factor": 1, "attention_bias": false, "mlp_bias": false,
        "quantization_config": null})");
    for (const auto& [key, only] : supported.items()) {
        const Json given = config.value(key, only);
        require(given == only, "config.json: " + key + " = " + given.dump() + " is not implemented");
    }
    for (const std::string key : {"hidden_size", "num_attention_heads", "num_hidden_layers"})
        require(config.value(key, 0) > 0, "config.json: " + key + " must be a positive number");
    config.emplace("num_key_value_heads", config["num_attention_heads"]);
    config.emplace("head_dim", config.value("hidden_size", 0) / config.value("num_attention_heads", 0));
    return config;
}

/// The weights stay narrow in memory: a product with a few rows converts them as it reads them.
Matrix load_matrix(const SafetensorsFile& file, const std::string& name, bool as_int8) {
    if (as_int8) {
        const auto w = file.load<float, 2>(name);
        const Array<float, 2> scale = maximum(max<1>(abs(w), keepdims), 1e-30F) / 127;
        return dequantize(eval(quantize<std::int8_t>(w, scale)), scale);
    }
    const std::string type = file.info(name).dtype;
    if (type == "bfloat16") return cast<float>(file.load<bfloat16, 2>(name));
    if (type == "float16") return cast<float>(file.load<float16, 2>(name));
    return file.load<float, 2>(name);
}

Matrix linear(const Matrix& x, const Matrix& w) { return matmul(x, transpose(w)); }

/// Turns feature `i` of each head together with feature `i + width / 2`.
Expr<float, 3> rotated(const Expr<float, 3>& x, const Array<float, 2>& c, const Array<float, 2>& s) {
    const auto [low, high] = split<2, 2>(x);
    return concatenate<2>(low * c - high * s, high * c + low * s);
}

class Llama {
public:
    /// The cache has room for `capacity` tokens.
    Llama(const Json& config, const SafetensorsFile& file, bool as_int8, Index capacity)
        : head_width_(config.at("head_dim")), epsilon_(config.at("rms_norm_eps")) {
        const auto matrix = [&](const std::string& of) { return load_matrix(file, of + ".weight", as_int8); };
        const auto gain = [&](const std::string& of) { return file.load<float, 1>(of + ".weight"); };
        embeddings_ = matrix("model.embed_tokens");
        head_ = config.at("tie_word_embeddings") ? embeddings_ : matrix("lm_head");
        last_gain_ = gain("model.norm");
        const Array<float, 3> blank(
            shape(config.at("num_key_value_heads").get<Index>(), capacity, head_width_));
        for (int k = 0; k < config.at("num_hidden_layers"); ++k) {
            const std::string at = "model.layers." + std::to_string(k) + ".";
            layers_.push_back({gain(at + "input_layernorm"), gain(at + "post_attention_layernorm"),
                               matrix(at + "self_attn.q_proj"), matrix(at + "self_attn.k_proj"),
                               matrix(at + "self_attn.v_proj"), matrix(at + "self_attn.o_proj"),
                               matrix(at + "mlp.gate_proj"), matrix(at + "mlp.up_proj"),
                               matrix(at + "mlp.down_proj"), blank, blank});
        }
        rates_ = pow(config.at("rope_theta").get<double>(), arange<double>(0, head_width_, 2) / -head_width_);
    }

    /// Appends `tokens` to what it has read, and returns the logits of the token after them.
    Array<float, 2> read(const std::vector<Index>& tokens) {
        const Index count = std::ssize(tokens), first = std::exchange(length_, length_ + count);
        const auto fresh = range(first, length_), seen = range(0, length_);
        const Array<double, 2> angles = outer(arange<double>(first, length_), rates_);
        const Array<float, 2> c = cast<float>(cos(angles)), s = cast<float>(sin(angles));
        const auto heads = [&](const Matrix& y) -> Expr<float, 3> {
            return transpose<1, 0, 2>(reshape(y, count, -1, head_width_));
        };
        Array<float, 2> x(shape(count, embeddings_.shape()[1]));
        for (Index row = 0; const Index token : tokens) {
            require(token < embeddings_.shape()[0], "the vocabulary has no token " + std::to_string(token));
            slice(x, row++) = slice(embeddings_, token);
        }
        for (Layer& layer : layers_) {
            Array<float, 2> h = rms_norm(x, layer.attention_gain, epsilon_);
            slice(layer.keys, all, fresh) = rotated(heads(linear(h, layer.k)), c, s);
            slice(layer.values, all, fresh) = heads(linear(h, layer.v));
            const Array<float, 3> q = rotated(heads(linear(h, layer.q)), c, s);
            const Array<float, 3> mixed = transpose<1, 0, 2>(
                attention(q, slice(layer.keys, all, seen), slice(layer.values, all, seen), {.causal = true}));
            x += linear(reshape(mixed, count, -1), layer.out);
            h = rms_norm(x, layer.mlp_gain, epsilon_);
            x += linear(silu(linear(h, layer.gate)) * linear(h, layer.up), layer.down);
        }
        return linear(rms_norm(slice(x, range(-1, none)), last_gain_, epsilon_), head_);
    }

private:
    struct Layer {
        Array<float, 1> attention_gain, mlp_gain;
        Matrix q, k, v, out, gate, up, down;
        Array<float, 3> keys, values;  // (heads, positions, width)
    };

    Index head_width_, length_ = 0;
    double epsilon_;
    Matrix embeddings_, head_;
    Array<float, 1> last_gain_;
    Array<double, 1> rates_;  // of rotation, in radians per position
    std::vector<Layer> layers_;
};

Index number_from(std::string_view text) {
    int number = -1;
    const char* const end = std::from_chars(text.begin(), text.end(), number).ptr;
    require(end == text.end() && number >= 0, "expected a whole number from 0, not " + std::string(text));
    return number;
}

}  // namespace

int main(int argc, char** argv) try {
    require(argc > 1, "usage: llama FOLDER [--int8] [--steps=16] [--logits=FILE.npy] [TOKEN...]");
    const std::filesystem::path folder = argv[1];
    std::vector<Index> tokens;
    std::string logits_path;
    bool as_int8 = false;
    Index steps = 16;
    for (const std::string_view word : std::span(argv + 2, argv + argc)) {
        if (word == "--int8")
            as_int8 = true;
        else if (word.starts_with("--steps="))
            steps = number_from(word.substr(word.find('=') + 1));
        else if (word.starts_with("--logits="))
            logits_path = word.substr(word.find('=') + 1);
        else
            tokens.push_back(number_from(word));
    }
    require(steps > 0, "--steps must be at least 1");
    const Json config = read_config(folder / "config.json");
    if (tokens.empty()) tokens = {config.value("bos_token_id", 1)};

    Llama model(config, SafetensorsFile(folder / "model.safetensors"), as_int8, std::ssize(tokens) + steps);
    std::vector<Array<float, 2>> logits;
    for (Index step = 1; step <= steps; ++step) {
        if (logits_path.empty()) logits.clear();
        logits.push_back(model.read(tokens));
        tokens = {item(argmax(logits.back()))};
        std::cout << tokens[0] << (step < steps ? ' ' : '\n') << std::flush;
    }
    if (!logits_path.empty()) save_npy(logits_path, concatenate(logits));
} catch (const std::exception& error) {
    std::cerr << "llama: " << error.what() << '\n';
    return 2;
}
