// The determinants of small matrices of `complex<float>`, by minors in `double`.
#include <bit>
#include <weft/functions/functions.hpp>

#include "cpu/kernels/kernels.hpp"
#include "cpu/methods/elimination.hpp"

namespace weft::detail {
namespace {

/// A determinant above this part of the bound on its terms has all the digits of a `float`, with some to
/// spare.
constexpr double least_share = 0x1p-22;

/// The determinant of a set of `Columns`, in as many of the first rows, from the terms of the columns in
/// `Left`. The compiler computes each smaller one once.
template <int Order, unsigned Columns, unsigned Left = Columns>
[[gnu::always_inline]] inline std::complex<double> minor_of(const std::complex<float>* matrix) {
    constexpr int row = std::popcount(Columns) - 1;
    constexpr unsigned last = std::bit_floor(Left);
    std::complex<double> term = matrix[row * Order + std::countr_zero(last)];
    if constexpr (row > 0) term = fn::Multiply::scalar(term, minor_of<Order, Columns ^ last>(matrix));
    if constexpr (Left != last) term -= minor_of<Order, Columns, Left ^ last>(matrix);
    return term;
}

template <int Order>
bool write_determinant(const std::complex<float>* matrix, std::complex<float>& result) {
    double bound = 1;
    WEFT_UNROLL
    for (int row = 0; row < Order; ++row) {
        double total = 0;
        WEFT_UNROLL
        for (int column = 0; column < Order; ++column)
            total += size_of_value<std::complex<double>>(matrix[row * Order + column]);
        bound *= total;
    }
    const std::complex<double> whole = minor_of<Order, (1U << Order) - 1>(matrix);
    result = static_cast<std::complex<float>>(whole +
                                              std::complex<double>());  // as from elimination, no part is -0
    return size_of_value(whole) > least_share * bound;
}

}  // namespace

bool apply_by_minors(const MatrixBatch& batch, Index number) {
    static constexpr std::array by_order{write_determinant<1>, write_determinant<2>, write_determinant<3>,
                                         write_determinant<4>};
    static_assert(by_order.size() == largest_closed_form);
    return by_order[static_cast<std::size_t>(batch.size - 1)](
        static_cast<const std::complex<float>*>(batch.matrices) + number * batch.size * batch.size,
        static_cast<std::complex<float>*>(batch.results)[number]);
}

}  // namespace weft::detail
