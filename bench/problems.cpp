// What each kind of workload computes: its inputs, and each element of its result by plain loops in double.
#include <cmath>

#include "problem.hpp"

namespace bench {
namespace {

/// Takes only a few cycles, since the inputs have gigabytes. The high bits are the random ones.
std::uint64_t next(std::uint64_t& state) { return state = state * 6364136223846793005 + 1442695040888963407; }

template <class T, class F>
T* input(Problem& p, const Sizes& shape, F from_bits) {
    const long count = product(shape);
    const std::size_t bytes = sizeof(T) * static_cast<std::size_t>(count);
    p.inputs.push_back({shape, allocate(bytes)});
    p.input_bytes += static_cast<double>(bytes);
    std::uint64_t state = p.inputs.size() * 0x9e3779b97f4a7c15;
    T* const data = p.in<T>(p.inputs.size() - 1);
    std::generate_n(data, count,
                    [&] { return static_cast<T>(from_bits(static_cast<long>(next(state) >> 40))); });
    return data;
}

/// From `-scale` to `scale`, or over all values of an 8 or 16-bit type.
template <class T = float>
T* uniform(Problem& p, const Sizes& shape, double scale = 1) {
    if constexpr (std::is_integral_v<T>) return input<T>(p, shape, [](long bits) { return bits >> 8; });
    return input<T>(p, shape, [=](long bits) { return scale * (static_cast<double>(bits) * 0x1p-23 - 1); });
}

void expect(Problem& p, Sizes shape, std::function<double(long)> expected, double tolerance = 1e-5) {
    p.shape = std::move(shape);
    p.expected = std::move(expected);
    p.tolerance = tolerance;
}

template <class F>
double total(long count, F term) {
    double sum = 0;
    for (long i = 0; i < count; ++i) sum += term(i);
    return sum;
}

double gelu(double x) { return 0.5 * x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))); }
double relu(double x) { return std::max(x, 0.0); }

double laplacian(const float* at, long row) {
    return double{at[-row]} + at[row] + at[-1] + at[1] - 4.0 * *at;
}

Sizes permuted(const Sizes& values, const Sizes& axes) {
    Sizes result;
    for (const long axis : axes) result.push_back(values[axis]);
    return result;
}

Sizes unravel(long flat, const Sizes& shape) {
    Sizes index(shape.size());
    for (auto axis = shape.size(); axis--; flat /= shape[axis]) index[axis] = flat % shape[axis];
    return index;
}

long ravel(const Sizes& index, const Sizes& shape) {
    long flat = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + index[axis];
    return flat;
}

void add(Problem& p) {
    const float *a = uniform(p, p.sizes), *b = uniform(p, p.sizes);
    expect(p, p.sizes, [=](long i) { return double{a[i]} + b[i]; });
}

void chain(Problem& p) {
    std::array<const float*, 5> x{};
    for (auto& operand : x) operand = uniform(p, p.sizes);
    expect(p, p.sizes,
           [=](long i) { return double{x[0][i]} * x[1][i] + double{x[2][i]} * x[3][i] - x[4][i]; });
}

void activation(Problem& p) {
    expect(p, p.sizes, [x = uniform(p, p.sizes)](long i) { return gelu(x[i]); });
}

void normalise(Problem& p, const Sizes& channels, long inner) {
    const float *x = uniform(p, p.sizes), *mean = uniform(p, channels), *scale = uniform(p, channels);
    expect(p, p.sizes, [=](long i) {
        const long channel = i / inner % channels[0];
        return (double{x[i]} - mean[channel]) * scale[channel];
    });
}

template <class T>
void transposition(Problem& p) {
    const T* const x = uniform<T>(p, p.sizes);
    const Sizes shape = permuted(p.sizes, p.options);
    const auto element = [x, shape, from = p.sizes, axes = p.options](long i) {
        const Sizes index = unravel(i, shape);
        Sizes source(axes.size());
        for (std::size_t axis = 0; axis < axes.size(); ++axis) source[axes[axis]] = index[axis];
        return x[ravel(source, from)];
    };
    expect(p, shape, element, 0);
}

/// `y = 2 * transpose(x) + 4 * y`.
void update(Problem& p) {
    transposition<float>(p);
    p.input_bytes *= 2;
    expect(
        p, p.shape, [moved = p.expected](long i) { return 2 * moved(i) + 4 * unwritten; }, 1e-4);
}

/// `y = 2 * x[::a, ::b]`, where the sizes are those of `y` and the options are the steps.
void strided(Problem& p) {
    const auto [down, across] = first<2>(p.options);
    const long rows = p.sizes[0] * std::abs(down), columns = p.sizes[1] * std::abs(across);
    const float* x = uniform(p, {rows, columns});
    x += (down < 0 ? (rows - 1) * columns : 0) + (across < 0 ? columns - 1 : 0);
    expect(p, p.sizes, [x, row = down * columns, column = across, n = p.sizes[1]](long i) {
        return 2.0 * x[i / n * row + i % n * column];
    });
}

void symmetrise(Problem& p) {
    const long n = p.sizes[0];
    expect(p, {n, n},
           [n, a = uniform(p, {n, n})](long i) { return 0.5 * a[i] + 0.5 * a[i % n * n + i / n]; });
}

void image(Problem& p) {
    const long plane = p.sizes[1] * p.sizes[2];
    const std::uint8_t* const x = uniform<std::uint8_t>(p, p.sizes);
    const float* const mean = uniform(p, {3, 1, 1});
    float* const deviation = uniform(p, {3, 1, 1});
    for (int channel = 0; channel < 3; ++channel) deviation[channel] += 2;
    expect(p, permuted(p.sizes, {0, 3, 1, 2}), [=](long i) {
        const long channel = i / plane % 3, pixel = i / (3 * plane) * plane + i % plane;
        return (x[pixel * 3 + channel] / 255.0 - mean[channel]) / deviation[channel];
    });
}

/// The sizes are the number of positions, then the shape that they are in.
void indices(Problem& p) {
    const Sizes shape(p.sizes.begin() + 1, p.sizes.end());
    const auto* x =
        input<std::int64_t>(p, {p.sizes[0]}, [&](long bits) { return bits * product(shape) >> 24; });
    const auto element = [x, shape, axes = p.options](long i) {
        return static_cast<double>(ravel(permuted(unravel(x[i], shape), axes), permuted(shape, axes)));
    };
    expect(p, {p.sizes[0]}, element, 0);
}

void stencil(Problem& p) {
    expect(p, {p.sizes[0] - 2, p.sizes[1] - 2}, [u = uniform(p, p.sizes), n = p.sizes[1]](long i) {
        const float* const at = u + (i / (n - 2) + 1) * n + i % (n - 2) + 1;
        return *at + 0.1 * laplacian(at, n);
    });
}

void stencil3(Problem& p) {
    const long n = p.sizes[0], m = n - 2;
    expect(p, {m, m, m}, [=, u = uniform(p, {n, n, n})](long i) {
        const float* const at = u + ((i / m / m + 1) * n + i / m % m + 1) * n + i % m + 1;
        return *at + 0.1 * (laplacian(at, n) + at[-n * n] + at[n * n] - 2.0 * *at);
    });
}

/// One Gray-Scott step of two fields with a border, and then their difference.
void reaction(Problem& p) {
    const long n = p.sizes[1] + 2;
    const float *u = uniform(p, {p.sizes[0] + 2, n}), *v = uniform(p, {p.sizes[0] + 2, n});
    expect(p, p.sizes, [=](long i) {
        const long at = (i / (n - 2) + 1) * n + i % (n - 2) + 1;
        const double rate = double{u[at]} * v[at] * v[at];
        return (u[at] + 0.2 * laplacian(u + at, n) - rate + 0.03 * (1.0 - u[at])) -
               (v[at] + 0.1 * laplacian(v + at, n) + rate - 0.09 * v[at]);
    });
}

/// The sizes are an optional batch, then rows, depth and columns.
template <class T>
void matmul(Problem& p) {
    const long m = p.sizes.end()[-3], k = p.sizes.end()[-2], n = p.sizes.end()[-1];
    const auto batch_of = [&](long rows, long columns, bool transposed) {
        Sizes shape(p.sizes.begin(), p.sizes.end() - 3);
        shape.push_back(transposed ? columns : rows);
        shape.push_back(transposed ? rows : columns);
        return shape;
    };
    const bool flip_a = p.flag(0), flip_b = p.flag(1);
    const T *a = uniform<T>(p, batch_of(m, k, flip_a)), *b = uniform<T>(p, batch_of(k, n, flip_b));
    const auto element = [=](long i) {
        const long batch = i / (m * n), row = i / n % m, column = i % n;
        return total(k, [&](long j) {
            return double{a[batch * m * k + (flip_a ? j * m + row : row * k + j)]} *
                   b[batch * k * n + (flip_b ? column * k + j : j * n + column)];
        });
    };
    p.flops = 2 * static_cast<double>(product(p.sizes));
    expect(p, batch_of(m, n, false), element, (sizeof(T) == 4 ? 1e-5 : 1e-13) * std::sqrt(k));
}

void gemv(Problem& p) {
    p.sizes.push_back(1);
    matmul<float>(p);
    p.inputs[1].shape.pop_back();
    p.shape.pop_back();
}

void linear(Problem& p, double (*finish)(double)) {
    matmul<float>(p);
    const long n = p.sizes[2];
    p.expected = [=, y = p.expected, bias = uniform(p, {n})](long i) { return finish(y(i) + bias[i % n]); };
}

void inline4(Problem& p) {
    p.sizes.insert(p.sizes.end(), {4, 4, 4});
    matmul<float>(p);
    p.expected = [y = p.expected, c = uniform(p, p.shape)](long i) { return y(i) + c[i]; };
}

/// The sizes are the order, the mean entries in a row, and the dense columns. The inputs are the row,
/// column and value of each entry, and the dense factor. Under the power law, indices have density 1/sqrt.
void sparse(Problem& p, bool banded) {
    const long n = p.sizes[0], band = p.sizes[1], width = p.sizes[2], count = n * band;
    const auto skewed = [&](long bits) { return (bits * bits >> 24) * n >> 24; };
    std::int64_t *rows = input<std::int64_t>(p, {count}, skewed),
                 *columns = input<std::int64_t>(p, {count}, skewed);
    for (long k = 0; banded && k < count; ++k) {
        rows[k] = k / band;
        columns[k] = std::clamp(k / band - band / 2, 0L, n - band) + k % band;
    }
    const float *values = uniform(p, {count}), *x = uniform(p, {n, width});
    p.input_bytes -= 12 * static_cast<double>(count);  // compressed, an entry needs one 32-bit index
    if (p.flag(0)) std::swap(rows, columns);
    const auto element = [=](long i) {
        return total(count, [&, row = i / width, column = i % width](long k) {
            return rows[k] == row ? double{values[k]} * x[columns[k] * width + column] : 0;
        });
    };
    expect(p, {n, width}, element, 1e-3);
}

void softmax(Problem& p) {
    const auto element = [x = uniform(p, p.sizes), n = p.sizes[1]](long i) {
        return std::exp(double{x[i]}) / total(n, [&](long j) { return std::exp(double{x[i / n * n + j]}); });
    };
    expect(p, p.sizes, element, 1e-7);
}

void layer_norm(Problem& p) {
    const long n = p.sizes[1];
    const float *x = uniform(p, p.sizes), *gain = uniform(p, {n}), *bias = uniform(p, {n});
    expect(p, p.sizes, [=](long i) {
        const float* const row = x + i / n * n;
        const double mean = total(n, [&](long j) { return row[j]; }) / n;
        const double variance = total(n, [&](long j) { return std::pow(row[j] - mean, 2); }) / n;
        return (x[i] - mean) / std::sqrt(variance + 1e-5) * gain[i % n] + bias[i % n];
    });
}

void attention(Problem& p) {
    const long n = p.sizes[1], d = p.sizes[2];
    const float *q = uniform(p, p.sizes), *k = uniform(p, p.sizes), *v = uniform(p, p.sizes);
    p.flops = 4 * static_cast<double>(product(p.sizes) * n);
    expect(p, p.sizes, [=](long i) {
        const long query = i / d * d, head = i / (n * d) * n * d;
        const auto weight = [&](long j) {
            return std::exp(total(d, [&](long f) { return double{q[query + f]} * k[head + j * d + f]; }) / 8);
        };
        return total(n, [&](long j) { return weight(j) * v[head + j * d + i % d]; }) / total(n, weight);
    });
}

/// Output `i` adds `count` elements, `step` apart, from element `i * stride`.
void sum(Problem& p, Sizes shape, long stride, long count, long step) {
    const auto element = [=, x = uniform(p, p.sizes)](long i) {
        return total(count, [&](long j) { return x[i * stride + j * step]; });
    };
    // A sum of n values of either sign is about sqrt(n), and a running sum's error about n roundings.
    expect(p, std::move(shape), element, 1e-5 + 1e-7 * static_cast<double>(count));
}

void nearest(Problem& p) {
    const long n = p.sizes[0], d = p.sizes[1], k = p.sizes[2];
    const float *x = uniform(p, {n, d}), *centres = uniform(p, {k, d});
    const auto element = [=](long i) {
        std::vector<double> distances(k);
        for (long j = 0; j < k * d; ++j)
            distances[j / d] += std::pow(double{x[i * d + j % d]} - centres[j], 2);
        return static_cast<double>(std::min_element(distances.begin(), distances.end()) - distances.begin());
    };
    p.flops = 2 * static_cast<double>(n * d * k);
    expect(p, {n}, element, 0);
}

/// Writes the gradient of one sample's cross-entropy by the sums of the first layer.
void backpropagate(const Problem& p, long sample, double* share) {
    const std::size_t layers = p.sizes.size() - 2;
    const float* const x = p.in(0) + sample * p.sizes[1];
    std::vector<std::vector<double>> values{{x, x + p.sizes[1]}};
    for (std::size_t layer = 0; layer < layers; ++layer) {
        const long from = p.sizes[layer + 1], to = p.sizes[layer + 2];
        const float *w = p.in(2 + 2 * layer), *bias = p.in(3 + 2 * layer);
        std::vector<double> sums(bias, bias + to);
        for (long i = 0; i < from; ++i) {
            for (long j = 0; j < to; ++j) sums[j] += values.back()[i] * w[i * to + j];
        }
        if (layer + 1 < layers) std::transform(sums.begin(), sums.end(), sums.begin(), relu);
        values.push_back(std::move(sums));
    }
    std::vector<double> slope = values.back();
    const long classes = p.sizes.back();
    const double scale = total(classes, [&](long j) { return std::exp(slope[j]); });
    for (long j = 0; j < classes; ++j) slope[j] = std::exp(slope[j]) / scale - p.in(1)[sample * classes + j];
    for (std::size_t layer = layers - 1; layer > 0; --layer) {
        const long to = p.sizes[layer + 2];
        const float* const w = p.in(2 + 2 * layer);
        for (long i = 0; i < p.sizes[layer + 1]; ++i) {
            if (values[layer][i] > 0)
                values[layer][i] = total(to, [&](long j) { return slope[j] * w[i * to + j]; });
        }
        slope = values[layer];
    }
    std::copy(slope.begin(), slope.end(), share);
}

/// The sizes are the batch, then the widths of a ReLU network. The inputs are the samples, their one-hot
/// labels, and each layer's weights and bias. The result is the summed loss's gradient by the first weights.
void gradient(Problem& p) {
    const long batch = p.sizes[0], features = p.sizes[1], hidden = p.sizes[2], classes = p.sizes.back();
    const float* const x = uniform(p, {batch, features});
    float* const labels = uniform(p, {batch, classes}, 0);
    for (long i = 0; i < batch; ++i) labels[i * classes + i % classes] = 1;
    for (std::size_t layer = 1; layer + 1 < p.sizes.size(); ++layer) {
        const long from = p.sizes[layer], to = p.sizes[layer + 1];
        uniform(p, {from, to}, std::sqrt(6 / static_cast<double>(from)));
        uniform(p, {to}, 0.1);
        p.flops += (layer == 1 ? 4 : 6) * static_cast<double>(batch * from * to);
    }
    std::vector<double> slopes(batch * hidden);
    for (long i = 0; i < batch; ++i) backpropagate(p, i, &slopes[i * hidden]);
    const auto element = [=](long i) {
        return total(batch,
                     [&](long j) { return x[j * features + i / hidden] * slopes[j * hidden + i % hidden]; });
    };
    // Elements are about 0.3. Rounding can tip one unit of one sample across the kink of ReLU.
    expect(p, {features, hidden}, element, 3e-3);
}

void six_steps(Problem& p) {
    std::array<const float*, 5> x{};
    for (auto& operand : x) operand = uniform(p, p.sizes);
    expect(p, p.sizes, [=](long i) {
        return (double{x[0][i]} * x[1][i] + double{x[2][i]} * x[3][i] - x[4][i]) * x[0][i] + x[1][i];
    });
}

/// The weights after the first step of Adam, from moments of 0.
void adam(Problem& p) {
    const float *w = uniform(p, p.sizes), *g = uniform(p, p.sizes);
    p.input_bytes *= 3;  // the moments are read and written too
    expect(p, p.sizes,
           [=](long i) { return w[i] - 0.001 * 0.1 * g[i] / (std::sqrt(0.001 * g[i] * g[i]) + 1e-8); });
}

/// The gradient of the sum of `x` added to itself so many times.
void deep(Problem& p) {
    uniform(p, {2});
    expect(
        p, {2}, [depth = p.sizes[0]](long) { return static_cast<double>(depth + 1); }, 0);
}

/// One buffer for the machine's rates, whose benchmarks state their own results.
void machine(Problem& p) { uniform(p, p.sizes); }

const Solvers definitions{
    {"add", add},
    {"chain", chain},
    {"gelu", activation},
    {"norm_first",
     [](Problem& p) {
         normalise(p, {p.sizes[1], 1, 1}, p.sizes[2] * p.sizes[3]);
     }},
    {"norm_last", [](Problem& p) { normalise(p, {p.sizes[3]}, 1); }},
    {"transpose", transposition<float>},
    {"transpose_u8", transposition<std::uint8_t>},
    {"transpose_i16", transposition<std::int16_t>},
    {"transpose_f64", transposition<double>},
    {"update", update},
    {"strided", strided},
    {"symm", symmetrise},
    {"image", image},
    {"indices", indices},
    {"stencil", stencil},
    {"stencil3", stencil3},
    {"reaction", reaction},
    {"matmul", matmul<float>},
    {"matmul_f64", matmul<double>},
    {"bmm", matmul<float>},
    {"gemv", gemv},
    {"linear_gelu", [](Problem& p) { linear(p, gelu); }},
    {"linear_relu", [](Problem& p) { linear(p, relu); }},
    {"inline4", inline4},
    {"banded", [](Problem& p) { sparse(p, true); }},
    {"power_law", [](Problem& p) { sparse(p, false); }},
    {"softmax", softmax},
    {"layernorm", layer_norm},
    {"attention", attention},
    {"sum_all", [](Problem& p) { sum(p, {}, 0, product(p.sizes), 1); }},
    {"sum_rows", [](Problem& p) { sum(p, {p.sizes[0]}, p.sizes[1], p.sizes[1], 1); }},
    {"sum_cols", [](Problem& p) { sum(p, {p.sizes[1]}, 1, p.sizes[0], p.sizes[1]); }},
    {"nearest", nearest},
    {"gradient", gradient},
    {"six_steps", six_steps},
    {"adam", adam},
    {"eager_stencil", stencil},
    {"deep", deep},
    {"stream", machine},
    {"fma", machine},
    {"fma_f64", machine},
};

}  // namespace

Problem::Problem(const Workload& workload) : Workload(workload) {
    // A small statement is checked against its own loop, and a model against PyTorch's results.
    if (!kind.starts_with("s_") && !kind.starts_with("m_")) definitions.at(kind)(*this);
}

}  // namespace bench
