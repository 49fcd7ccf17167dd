// The manual's way to pass a view to BLAS.
#include <cblas.h>

#include <weft/arrays/eval.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/transpose.hpp>

#include "support/catch.hpp"

using namespace weft;

namespace {

Array<float, 1> blas_product(const ArrayView<const float, 2>& a, const Array<float, 1>& x) {
    const Index rows = a.shape()[0];
    const Index columns = a.shape()[1];
    if (x.size() != columns) throw ShapeError("x needs one element for each column");
    if (a.size() == 0) return Array<float, 1>(shape(rows));
    const bool by_rows = a.strides()[1] == 1 && a.strides()[0] >= columns;
    const bool by_columns = a.strides()[0] == 1 && a.strides()[1] >= rows;
    if (!by_rows && !by_columns) return blas_product(eval(a), x);

    Array<float, 1> y(shape(rows));
    cblas_sgemv(by_rows ? CblasRowMajor : CblasColMajor, CblasNoTrans, static_cast<int>(rows),
                static_cast<int>(columns), 1, a.data(), static_cast<int>(a.strides()[by_rows ? 0 : 1]),
                x.data(), 1, 0, y.data(), 1);
    return y;
}

}  // namespace

TEST_CASE("BLAS multiplies blocks, transpositions and strided slices") {
    const Array<float, 2> m{{1, 2, 3}, {4, 5, 6}};
    const Array<float, 1> x{1, 10};
    CHECK(std::ranges::equal(blas_product(slice(m, all, range(1, 3)), x), std::vector{32.0F, 65.0F}));
    CHECK(std::ranges::equal(blas_product(transpose(m), x), std::vector{41.0F, 52.0F, 63.0F}));
    CHECK(std::ranges::equal(blas_product(slice(m, all, range(0, 3, 2)), x), std::vector{31.0F, 64.0F}));
}
