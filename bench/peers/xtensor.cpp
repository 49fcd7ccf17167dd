// xtensor's side of the workloads, with xsimd, TBB and xtensor-blas.
#define HAVE_CBLAS 1  // without it, xtensor-blas uses its own triple loop
#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_TBB
#define XTENSOR_TBB_THRESHOLD 32768  // the default forks for every assignment

#include <xtensor-blas/xlinalg.hpp>
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xsort.hpp>
#include <xtensor/views/xview.hpp>

#include "../problem.hpp"

namespace bench {
namespace {

using xt::noalias;
using Matrix = xt::xtensor<float, 2>;
constexpr auto immediate = xt::evaluation_strategy::immediate;
const auto keep = xt::keep_dims | immediate;

template <std::size_t Rank, class T = float>
auto empty(const Sizes& shape) {
    return xt::xtensor<T, Rank>::from_shape(first<Rank, std::size_t>(shape));
}

template <std::size_t Rank, class T = float>
auto input(const Problem& p, std::size_t i) {
    auto array = empty<Rank, T>(p.inputs[i].shape);
    std::copy_n(p.in<T>(i), array.size(), array.data());
    return array;
}

template <std::size_t Rank, class T = float, class F>
void time_into(const Problem& p, F write) {
    auto y = empty<Rank, T>(p.shape);
    p.time("expressions", y.data(), [&] { write(y); });
}

template <class X>
auto gelu(const X& x) {
    return 0.5f * x * (1.0f + xt::tanh(0.7978845608f * (x + 0.044715f * x * x * x)));
}

void softmax(const Matrix& x, Matrix& y) {
    const Matrix peak = xt::amax(x, {1}, keep);
    noalias(y) = x - peak;
    noalias(y) = xt::exp(y);  // alone, so that the assignment is contiguous
    const Matrix scale = 1.0f / xt::sum(y, {1}, keep);
    noalias(y) = y * scale;
}

void chain(Problem& p) {
    const auto a = input<1>(p, 0), b = input<1>(p, 1), c = input<1>(p, 2), d = input<1>(p, 3),
               e = input<1>(p, 4);
    time_into<1>(p, [&](auto& y) { noalias(y) = a * b + c * d - e; });
}

void activation(Problem& p) {
    time_into<1>(p, [x = input<1>(p, 0)](auto& y) { noalias(y) = gelu(x); });
}

template <std::size_t ChannelRank>
void normalise(Problem& p) {
    const auto m = input<ChannelRank>(p, 1), s = input<ChannelRank>(p, 2);
    time_into<4>(p, [&, x = input<4>(p, 0)](auto& y) { noalias(y) = (x - m) * s; });
}

template <std::size_t Rank>
void transposition(Problem& p) {
    const auto axes = first<Rank, std::size_t>(p.options);
    time_into<Rank>(p, [&, x = input<Rank>(p, 0)](auto& y) { noalias(y) = xt::transpose(x, axes); });
}

void any_transposition(Problem& p) {
    (p.sizes.size() == 2 ? transposition<2> : p.sizes.size() == 4 ? transposition<4> : transposition<6>)(p);
}

void symmetrise(Problem& p) {
    time_into<2>(p, [a = input<2>(p, 0)](auto& y) { noalias(y) = 0.5f * (a + xt::transpose(a)); });
}

void image(Problem& p) {
    const auto m = input<3>(p, 1), s = input<3>(p, 2);
    time_into<4>(p, [&, x = input<4, std::uint8_t>(p, 0)](auto& y) {
        noalias(y) = (xt::cast<float>(xt::transpose(x, {0, 3, 1, 2})) / 255.0f - m) / s;
    });
}

void indices(Problem& p) {
    const long channels = p.sizes[2], plane = p.sizes[3] * p.sizes[4];
    time_into<1, std::int64_t>(p, [&, x = input<1, std::int64_t>(p, 0)](auto& y) {
        noalias(y) = (x / (channels * plane) * plane + x % plane) * channels + x / plane % channels;
    });
}

void stencil(Problem& p) {
    const auto u = input<2>(p, 0);
    const auto at = [&](long i, long j) {
        return xt::view(u, xt::range(i, i + p.shape[0]), xt::range(j, j + p.shape[1]));
    };
    time_into<2>(p, [&](auto& y) {
        noalias(y) = at(1, 1) + 0.1f * (at(0, 1) + at(2, 1) + at(1, 0) + at(1, 2) - 4.0f * at(1, 1));
    });
}

template <class T>
void gemm(Problem& p) {
    time_into<2, T>(p, [a = input<2, T>(p, 0), b = input<2, T>(p, 1)](auto& y) { xt::blas::gemm(a, b, y); });
}

void gemv(Problem& p) {
    time_into<1>(p, [a = input<2>(p, 0), x = input<1>(p, 1)](auto& y) { xt::blas::gemv(a, x, y); });
}

void batch(Problem& p) {
    time_into<3>(p, [&, a = input<3>(p, 0), b = input<3>(p, 1)](auto& y) {
        for (long i = 0; i < p.sizes[0]; ++i) {
            auto result = xt::view(y, i);
            xt::blas::gemm(xt::view(a, i), xt::view(b, i), result);
        }
    });
}

template <class F>
void linear(Problem& p, F finish) {
    time_into<2>(p, [&, x = input<2>(p, 0), w = input<2>(p, 1), bias = input<1>(p, 2)](auto& y) {
        xt::blas::gemm(x, w, y);
        noalias(y) = y + bias;
        noalias(y) = finish(y);
    });
}

void layer_norm(Problem& p) {
    const auto n = static_cast<float>(p.sizes[1]);
    Matrix squares = empty<2>(p.sizes);
    time_into<2>(p, [&, x = input<2>(p, 0), gain = input<1>(p, 1), bias = input<1>(p, 2)](auto& y) {
        const Matrix mean = xt::sum(x, {1}, keep) / n;
        noalias(y) = x - mean;
        noalias(squares) = y * y;
        const Matrix scale = 1.0f / xt::sqrt(xt::sum(squares, {1}, keep) / n + 1e-5f);
        noalias(y) = y * scale * gain + bias;
    });
}

void attention(Problem& p) {
    Matrix scores = empty<2>({p.sizes[1], p.sizes[1]});
    time_into<3>(p, [&, q = input<3>(p, 0), k = input<3>(p, 1), v = input<3>(p, 2)](auto& y) {
        for (long i = 0; i < p.sizes[0]; ++i) {
            auto result = xt::view(y, i);
            xt::blas::gemm(xt::view(q, i), xt::view(k, i), scores, false, true, 0.125f);
            softmax(scores, scores);
            xt::blas::gemm(scores, xt::view(v, i), result);
        }
    });
}

void sum_all(Problem& p) {
    p.time("expressions", p.out(), [y = p.out(), x = input<2>(p, 0)] { *y = xt::sum(x, immediate)(); });
}

template <std::size_t Axis>
void sum_along(Problem& p) {
    time_into<1>(p, [x = input<2>(p, 0)](auto& y) { noalias(y) = xt::sum(x, {Axis}, immediate); });
}

void nearest(Problem& p) {
    p.inputs[0].shape = {p.sizes[0], 1, p.sizes[1]};
    Matrix distances = empty<2>({p.sizes[0], p.sizes[2]});
    time_into<1, std::size_t>(p, [&, x = input<3>(p, 0), centres = input<2>(p, 1)](auto& y) {
        noalias(distances) = xt::sum(xt::square(x - centres), {2}, immediate);
        noalias(y) = xt::argmin(distances, 1);
    });
}

const bool added = solve({
    {"chain", chain},
    {"gelu", activation},
    {"norm_first", normalise<3>},
    {"norm_last", normalise<1>},
    {"transpose", any_transposition},
    {"symm", symmetrise},
    {"image", image},
    {"indices", indices},
    {"stencil", stencil},
    {"matmul", gemm<float>},
    {"matmul_f64", gemm<double>},
    {"gemv", gemv},
    {"bmm", batch},
    {"linear_gelu", [](Problem& p) { linear(p, [](const auto& x) { return gelu(x); }); }},
    {"linear_relu", [](Problem& p) { linear(p, [](const auto& x) { return xt::maximum(x, 0.0f); }); }},
    {"softmax", [](Problem& p) { time_into<2>(p, [x = input<2>(p, 0)](auto& y) { softmax(x, y); }); }},
    {"layernorm", layer_norm},
    {"attention", attention},
    {"sum_all", sum_all},
    {"sum_rows", sum_along<1>},
    {"sum_cols", sum_along<0>},
    {"nearest", nearest},
});

}  // namespace
}  // namespace bench
