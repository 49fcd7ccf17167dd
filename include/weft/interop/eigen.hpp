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
/// is. Throws `ValueError` for a temporary view that is the last owner of its data.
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
        return Eigen::Map<Mapped, Eigen::Unaligned, Stride>(x.data(), x.size(), Stride(x.strides()[0]));
    } else {
        using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
        return Eigen::Map<Mapped, Eigen::Unaligned, Stride>(x.data(), x.shape()[0], x.shape()[1],
                                                            Stride(x.strides()[0], x.strides()[1]));
    }
}

}  // namespace weft
