// Weft's side of the reductions and the fused chains.
#include "arrays.hpp"

namespace bench {
namespace {

void row_softmax(Problem& p) {
    const auto x = input<2>(p, 0);
    time_assignment(p, [&] { return softmax<-1>(x); });
}

void row_norm(Problem& p) {
    const auto x = input<2>(p, 0);
    const auto gain = input<1>(p, 1), bias = input<1>(p, 2);
    time_assignment(p, [&] { return layer_norm(x, gain, bias, 1e-5); });
}

void attention(Problem& p) {
    const auto q = input<3>(p, 0), k = input<3>(p, 1), v = input<3>(p, 2);
    time_assignment(p, [&] { return matmul(softmax<-1>(matmul(q, matrix_transpose(k)) / 8), v); });
}

template <Index... Axes>
void total(Problem& p) {
    const auto x = input<2>(p, 0);
    time_assignment(p, [&] { return sum<Axes...>(x); });
}

void nearest(Problem& p) {
    const auto x = input<2>(p, 0), c = input<2>(p, 1);
    time_assignment(p, [&] { return argmin<1>(sum<2>(square(slice(x, all, newaxis) - c))); });
}

const bool added = solve({
    {"softmax", row_softmax},
    {"layernorm", row_norm},
    {"attention", attention},
    {"sum_all", total<>},
    {"sum_rows", total<1>},
    {"sum_cols", total<0>},
    {"nearest", nearest},
});

}  // namespace
}  // namespace bench
