// Eigen's side of the element-wise workloads and the transpositions.
#include "eigen.hpp"

namespace bench {
namespace {

/// `formula` is given a function from the number of an input to its elements.
template <class F>
void flat(Problem& p, F formula) {
    const Index n = p.size();
    float* const y = p.out();
    std::array<float*, 5> x{};
    for (std::size_t i = 0; i < p.inputs.size(); ++i) x[i] = p.in(i);
    const auto core = [&](Index begin, Index length) {
        row(y + begin, length) = formula([&](int i) { return row(x[i] + begin, length); });
    };
    p.time("core", y, [&] { core(0, n); });
    p.time("core+omp", y, [&] { share(n, core); });
}

void chain(Problem& p) {
    flat(p, [](auto x) { return x(0) * x(1) + x(2) * x(3) - x(4); });
    const Index n = p.size();
    auto y = tensor(p.out(), n);
    const auto a = tensor(p.in(0), n), b = tensor(p.in(1), n), c = tensor(p.in(2), n), d = tensor(p.in(3), n),
               e = tensor(p.in(4), n);
    p.time("tensor", y.data(), [&] { y.device(pool()) = a * b + c * d - e; });
}

void activation(Problem& p) {
    flat(p, [](auto x) { return gelu(x(0)); });
    auto x = tensor(p.in(0), p.size()), y = tensor(p.out(), p.size());
    p.time("tensor", y.data(), [&] { y.device(pool()) = gelu(x); });
}

void normalise_first(Problem& p) {
    const Index batch = p.sizes[0], channels = p.sizes[1], plane = p.sizes[2] * p.sizes[3];
    float *x = p.in(0), *m = p.in(1), *s = p.in(2), *y = p.out();
    const auto means = tensor(m, 1, channels, 1), scales = tensor(s, 1, channels, 1);
    const auto copies = list(batch, fixed<1>, plane);
    p.time("tensor", y, [&] {
        tensor(y, batch, channels, plane).device(pool()) =
            (tensor(x, batch, channels, plane) - means.broadcast(copies)) * scales.broadcast(copies);
    });
    p.time("core+omp", y, [&] {
        parallel(batch * channels, [&](Index i) {
            row(y + i * plane, plane) = (row(x + i * plane, plane) - m[i % channels]) * s[i % channels];
        });
    });
}

void normalise_last(Problem& p) {
    using Pixels = Eigen::Map<Eigen::Array<float, 3, Dynamic>>;
    const Index pixels = p.size() / 3;
    float *x = p.in(0), *y = p.out();
    p.time("core+omp", y, [&] {
        share(pixels, [&](Index begin, Index length) {
            const Eigen::Array3f m(p.in(1)), s(p.in(2));
            Pixels(y + 3 * begin, 3, length) = (Pixels(x + 3 * begin, 3, length).colwise() - m).colwise() * s;
        });
    });
}

template <std::size_t Rank>
void shuffle(Problem& p) {
    using Map = Eigen::TensorMap<Eigen::Tensor<float, Rank, Eigen::RowMajor>, Eigen::Aligned>;
    Map x(p.in(0), first<Rank>(p.sizes)), y(p.out(), first<Rank>(p.shape));
    p.time("tensor", y.data(), [&, axes = first<Rank>(p.options)] { y.device(pool()) = x.shuffle(axes); });
}

void transposition(Problem& p) {
    (p.sizes.size() == 2 ? shuffle<2> : p.sizes.size() == 4 ? shuffle<4> : shuffle<6>)(p);
}

void symmetrise(Problem& p) {
    const Index n = p.sizes[0];
    auto a = tensor(p.in(0), n, n), y = tensor(p.out(), n, n);
    const auto m = matrix(a.data(), n, n);
    p.time("tensor", y.data(), [&] { y.device(pool()) = (a + a.shuffle(std::array{1, 0})) * 0.5f; });
    p.time("core", y.data(), [&] { matrix(y.data(), n, n) = 0.5f * (m + m.transpose()); });
}

void image(Problem& p) {
    using Channel = Eigen::Map<Eigen::Array<std::uint8_t, 1, Dynamic>, 0, Eigen::InnerStride<3>>;
    const Index plane = p.sizes[1] * p.sizes[2];
    float* const y = p.out();
    p.time("core+omp", y, [&] {
        parallel(p.sizes[0] * 3, [&](Index i) {
            const Channel channel(p.in<std::uint8_t>(0) + i / 3 * plane * 3 + i % 3, plane);
            row(y + i * plane, plane) = (channel.cast<float>() / 255.0f - p.in(1)[i % 3]) / p.in(2)[i % 3];
        });
    });
}

void indices(Problem& p) {
    constexpr Index block = 512;  // five of them stay in L1
    const Index n = p.size();
    const auto extents = first<4>({p.sizes.begin() + 1, p.sizes.end()}), axes = first<4>(p.options);
    std::int64_t *x = p.in<std::int64_t>(0), *y = p.out<std::int64_t>();
    p.time("core+omp", y, [&] {
        parallel((n + block - 1) / block, [&](Index i) {
            const Index length = std::min(block, n - i * block);
            Eigen::Array<std::int64_t, 1, Dynamic, Eigen::RowMajor, 1, block> at[4], quotient;
            at[0] = row(x + i * block, length);
            for (int axis = 3; axis > 0; --axis) {
                quotient = at[0] / extents[axis];
                at[axis] = at[0] - quotient * extents[axis];
                at[0] = quotient;
            }
            const auto next = [&](const auto& flat, int k) { return flat * extents[axes[k]] + at[axes[k]]; };
            row(y + i * block, length) = next(next(next(at[axes[0]], 1), 2), 3);
        });
    });
}

void stencil(Problem& p) {
    const Index rows = p.shape[0], columns = p.shape[1];
    const auto u = matrix(p.in(0), rows + 2, columns + 2);
    float* const y = p.out();
    p.time("core+omp", y, [&] {
        share(rows, [&](Index begin, Index length) {
            const auto at = [&](Index i, Index j) { return u.block(begin + i, j, length, columns); };
            matrix(y + begin * columns, length, columns) =
                at(1, 1) + (at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2) - at(1, 1) * 4.0f) * 0.1f;
        });
    });
}

const bool added = solve({
    {"chain", chain},
    {"gelu", activation},
    {"norm_first", normalise_first},
    {"norm_last", normalise_last},
    {"transpose", transposition},
    {"symm", symmetrise},
    {"image", image},
    {"indices", indices},
    {"stencil", stencil},
});

}  // namespace
}  // namespace bench
