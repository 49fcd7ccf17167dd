// Views Eigen's dense matrices as arrays, and arrays as Eigen maps, without a copy.
#pragma once

#include <Eigen/Core>
#include <weft/interop/lend.hpp>

namespace weft {
namespace detail {

static_assert(Eigen::Dynamic == dyn);

/// A `Ref` to const holds a copy when what it was made from has other strides.
template <class M>
inline constexpr bool eigen_may_own = std::derived_from<M, Eigen::PlainObjectBase<M>>;
template <class M, int Options, class Stride>
inline constexpr bool eigen_may_own<Eigen::Ref<const M, Options, Stride>> = true;

template <class M, class Plain = std::remove_cvref_t<M>>
concept BorrowableEigen = Element<typename Plain::Scalar> && ((Plain::Flags & Eigen::DirectAccessBit) != 0) &&
                          (std::is_lvalue_reference_v<M> || !eigen_may_own<Plain>);

template <class Matrix, class Stride>
using EigenMapOf = Eigen::Map<Matrix, Eigen::Unaligned, Stride>;

/// The map whose strides are all known at run time only.
template <class Matrix>
using StridedEigenMap =
    EigenMapOf<Matrix, std::conditional_t<Matrix::IsVectorAtCompileTime != 0, Eigen::InnerStride<>,
                                          Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>>;

/// The map whose inner stride is 1, which is what a plain `Ref` asks for.
template <class Matrix>
using DenseEigenMap = EigenMapOf<Matrix, Eigen::OuterStride<>>;

/// Whether a `Ref` can take a map of `Matrix`, if its strides turn out to fit.
template <class Ref, class Matrix>
concept EigenRefOf = std::constructible_from<Ref, StridedEigenMap<Matrix>> ||
                     (std::constructible_from<Ref, DenseEigenMap<Matrix>> &&
                      (Matrix::IsVectorAtCompileTime != 0 || Ref::IsVectorAtCompileTime == 0));

/// A strided map that looks at its strides on becoming a `Ref`. Eigen looks only at their type, so it
/// would copy or refuse contiguous data, and it takes a stride of 0 for the default stride.
template <class Matrix>
class EigenMap : public StridedEigenMap<Matrix> {
    using Strided = StridedEigenMap<Matrix>;

public:
    using Strided::Strided;
    using Strided::operator=;

    template <class M, int Options, class Stride>
        requires EigenRefOf<Eigen::Ref<const M, Options, Stride>, Matrix>
    operator Eigen::Ref<const M, Options, Stride>() const {
        using Ref = Eigen::Ref<const M, Options, Stride>;
        // A `Ref` copies an expression that has no address.
        if (repeats()) return Ref(this->template replicate<1, 1>());
        if (is_dense()) return Ref(dense());
        return Ref(strided());
    }

    template <class M, int Options, class Stride>
        requires(!std::is_const_v<M> && !std::is_const_v<Matrix> &&
                 EigenRefOf<Eigen::Ref<M, Options, Stride>, Matrix>)
    operator Eigen::Ref<M, Options, Stride>() const {
        using Ref = Eigen::Ref<M, Options, Stride>;
        if (repeats()) fail<ValueError>("to_eigen: a writable Eigen::Ref cannot hold a stride of 0");
        if constexpr (std::constructible_from<Ref, Strided>) {
            return Ref(strided());
        } else {
            if (!is_dense()) {
                fail<ValueError>("to_eigen: this Eigen::Ref needs a stride of 1 along the last axis, not ",
                                 this->innerStride());
            }
            return Ref(dense());
        }
    }

private:
    bool repeats() const {
        return this->size() > 0 &&
               ((this->rows() > 1 && this->rowStride() == 0) || (this->cols() > 1 && this->colStride() == 0));
    }
    bool is_dense() const { return this->innerStride() == 1 || this->innerSize() == 1 || this->size() == 0; }

    Strided strided() const { return *this; }
    DenseEigenMap<Matrix> dense() const {
        return {strided().data(), this->rows(), this->cols(), Eigen::OuterStride<>(this->outerStride())};
    }
};

}  // namespace detail

/// Borrows a matrix, array, map or block, with its static extents: rank 1 if its type is a vector,
/// and otherwise rank 2. Read-only if `m` is. A temporary that owns its data is refused.
template <detail::BorrowableEigen M>
auto from_eigen(M&& m) {
    using Plain = std::remove_cvref_t<M>;
    if constexpr (Plain::IsVectorAtCompileTime != 0) {
        return view(m.data(), Shape<Plain::SizeAtCompileTime>(std::array<Index, 1>{m.size()}),
                    {m.innerStride()});
    } else {
        using S = Shape<Plain::RowsAtCompileTime, Plain::ColsAtCompileTime>;
        return view(m.data(), S(std::array<Index, 2>{m.rows(), m.cols()}), {m.rowStride(), m.colStride()});
    }
}

/// An `Eigen::Map` that borrows `x`: a column vector at rank 1, a matrix at rank 2. Read-only if `x`
/// is. Throws `ValueError` for a temporary view that is the last owner of its data, and on becoming
/// a writable `Eigen::Ref` that cannot hold its strides.
template <detail::Lendable X>
    requires((detail::rank_of<X> == 1 || detail::rank_of<X> == 2) && !detail::HalfElement<detail::ValueOf<X>>)
auto to_eigen(X&& x) {
    detail::check_lendable<X>("to_eigen", x);
    using Matrix = std::conditional_t<
        detail::rank_of<X> == 1, Eigen::Matrix<detail::ValueOf<X>, Eigen::Dynamic, 1>,
        Eigen::Matrix<detail::ValueOf<X>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
    using Mapped = std::conditional_t<detail::Writable<X>, Matrix, const Matrix>;
    if constexpr (detail::rank_of<X> == 1) {
        using Stride = Eigen::InnerStride<>;
        return detail::EigenMap<Mapped>(x.data(), x.size(), Stride(x.strides()[0]));
    } else {
        using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
        return detail::EigenMap<Mapped>(x.data(), x.shape()[0], x.shape()[1],
                                        Stride(x.strides()[0], x.strides()[1]));
    }
}

}  // namespace weft
