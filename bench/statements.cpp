// Small statements, each beside the loop that a C++ programmer would write instead.
#include "arrays.hpp"

namespace bench {
namespace {

/// The slices move over so many places, and in some statements change their lengths.
constexpr Index places = 16;

struct Data {
    explicit Data(Index extent) : n(extent) {}

    double result(Index i) const { return i < n * n ? y.data()[i] : i < n * n + n ? r(i - n * n) : total; }

    Index n;
    Array<double, 2> m = random_uniform(shape(n, n), 1), w = random_uniform(shape(n, n), 2), y = m;
    Array<double, 1> p = random_uniform(shape(n), 3), q = random_uniform(shape(n), 4), r = p, spare = p;
    Array<Index, 1> at = flip(arange(n));
    double total = 0;
};

/// The same, as the loops see it.
struct Raw {
    explicit Raw(Data& d)
        : n(d.n),
          m(d.m.data()),
          w(d.w.data()),
          p(d.p.data()),
          q(d.q.data()),
          y(d.y.data()),
          r(d.r.data()),
          spare(d.spare.data()),
          at(d.at.data()),
          total(d.total) {}

    Index n;
    const double *m, *w, *p, *q;
    double *y, *r, *spare;
    const Index* at;
    double& total;
};

template <class Statement, class Loop>
std::function<void(Problem&)> beside(Statement statement, Loop loop) {
    return [=](Problem& p) {
        const Index n = p.sizes[0];
        Data expected(n), ours(n), theirs(n);
        loop(Raw(expected), 0);
        p.shape = {n * n + n + 1};
        p.expected = [&](long i) { return expected.result(i); };
        const auto time = [&](const char* variant, const Data& data, const auto& call) {
            const auto repeat = [&](long calls) {
                for (long i = 0; i < calls; ++i) {
                    call(i % places);
                    asm volatile("" : : "r"(&data) : "memory");
                }
            };
            p.measure(
                variant, repeat, [&](long i) { return data.result(i); }, 0);
        };
        time("weft", ours, [&](Index k) { statement(ours, k); });
        time("loop", theirs, [&, raw = Raw(theirs)](Index k) { loop(raw, k); });
    };
}

template <class Term>
double total_of(Index count, const Term& term) {
    double total = 0;
    for (Index i = 0; i < count; ++i) total += term(i);
    return total;
}

const bool added = solve({
    {"s_vector", beside([](Data& d, Index) { d.r = d.p * 2 + d.q; },
                        [](Raw d, Index) {
                            for (Index i = 0; i < d.n; ++i) d.r[i] = d.p[i] * 2 + d.q[i];
                        })},
    {"s_column", beside([](Data& d, Index k) { slice(d.y, all, k) = slice(d.y, all, k + 1) + d.q; },
                        [](Raw d, Index k) {
                            for (Index i = 0; i < d.n; ++i) d.y[i * d.n + k] = d.y[i * d.n + k + 1] + d.q[i];
                        })},
    {"s_transpose", beside(
                        [](Data& d, Index) {
                            const auto corner = range(0, 4);
                            slice(d.y, corner, corner) = transpose(slice(d.m, corner, corner));
                        },
                        [](Raw d, Index) {
                            for (Index i = 0; i < 4; ++i) {
                                for (Index j = 0; j < 4; ++j) d.y[i * d.n + j] = d.m[j * d.n + i];
                            }
                        })},
    {"s_sum", beside([](Data& d, Index) { d.total = item(sum(d.p)); },
                     [](Raw d, Index) { d.total = total_of(d.n, [&](Index i) { return d.p[i]; }); })},
    {"s_growing_dot",
     beside(
         [](Data& d, Index k) {
             d.total = item(matmul(slice(d.m, 3, range(0, k + 9)), slice(d.m, range(0, k + 9), 5)));
         },
         [](Raw d, Index k) {
             d.total = total_of(k + 9, [&](Index i) { return d.m[3 * d.n + i] * d.m[i * d.n + 5]; });
         })},
    {"s_gathered_dot",
     beside([](Data& d, Index) { d.total = item(matmul(d.p, take(d.q, d.at))); },
            [](Raw d, Index) { d.total = total_of(d.n, [&](Index i) { return d.p[i] * d.q[d.at[i]]; }); })},
    {"s_rank_one", beside(
                       [](Data& d, Index k) {
                           const auto below = range(k + 1, none);
                           slice(d.y, below) =
                               slice(d.m, below) - slice(d.m, below, k, newaxis) * slice(d.y, k);
                       },
                       [](Raw d, Index k) {
                           for (Index i = k + 1, n = d.n; i < n; ++i) {
                               for (Index j = 0; j < n; ++j)
                                   d.y[i * n + j] = d.m[i * n + j] - d.m[i * n + k] * d.y[k * n + j];
                           }
                       })},
    {"s_layer", beside([](Data& d, Index k) { d.r = relu(matmul(slice(d.m, k), d.w) + d.q); },
                       [](Raw d, Index k) {
                           std::copy_n(d.q, d.n, d.r);
                           for (Index i = 0; i < d.n; ++i) {
                               for (Index j = 0; j < d.n; ++j) d.r[j] += d.m[k * d.n + i] * d.w[i * d.n + j];
                           }
                           for (Index j = 0; j < d.n; ++j) d.r[j] = std::max(d.r[j], 0.0);
                       })},
    {"s_softmax", beside([](Data& d, Index k) { d.r = softmax(slice(d.m, k)); },
                         [](Raw d, Index k) {
                             const double* const row = d.m + k * d.n;
                             const double top = *std::max_element(row, row + d.n);
                             const double total =
                                 total_of(d.n, [&](Index i) { return d.r[i] = std::exp(row[i] - top); });
                             for (Index i = 0; i < d.n; ++i) d.r[i] /= total;
                         })},
    {"s_new_tensor", beside([](Data& d, Index) { d.total = eval(d.p + d.q)(0); },
                            [](Raw d, Index) {
                                for (Index i = 0; i < d.n; ++i) d.spare[i] = d.p[i] + d.q[i];
                                d.total = d.spare[0];
                            })},
});

}  // namespace
}  // namespace bench
