// Tensors of a small static shape, whose elements are stored in the object.
#pragma once

#include <weft/arrays/element_access.hpp>
#include <weft/eval/assign.hpp>
#include <weft/inline/value.hpp>

namespace weft {

/// An expression copies it, as it does a scalar. Operations on these alone allocate nothing.
template <Element T, Index... Extents>
    requires detail::InlineShape<Shape<Extents...>>
class InlineTensor : public detail::ArrayBase<InlineTensor<T, Extents...>, T, Shape<Extents...>> {
    using S = Shape<Extents...>;
    static constexpr Index count = S().size();

public:
    using is_inline = void;

    /// Zeros.
    constexpr InlineTensor() : values_{} {}

    /// From one value, at rank 0. Throws `ValueError` for an integer that does not fit.
    template <Scalar X, class Build = detail::ThisBuild>
        requires(S::rank == 0 && detail::ConvertsWithoutCast<X, T>)
    constexpr InlineTensor(X value) : values_{detail::adapt<T>("tensor", value)} {}

    /// From nested braces. Throws `ShapeError` if they do not fit.
    constexpr InlineTensor(detail::NestedList<T, S::rank> values)
        requires(S::rank > 0)
        : values_{} {
        detail::copy_list<S::rank>(values, S(detail::extents_of_list<S::rank>(values)).extents().data(),
                                   data());
    }

    /// Evaluates `e`. Throws `ShapeError` if its shape differs.
    template <Expression E, class Build = detail::ThisBuild>
        requires(E::rank == S::rank && detail::ConvertsWithoutCast<E, T>)
    constexpr InlineTensor(const E& e) {
        *this = e;
    }

    /// An expression of equal rank must have this shape; a lower rank or a scalar broadcasts.
    template <detail::Assignable<T, S::rank> X, class Build = detail::ThisBuild>
    constexpr InlineTensor& operator=(const X& x) & {
        using From = detail::ShapeOf<X>;
        if constexpr (From::rank == S::rank) {
            detail::check_same_shape<From, S>();
            if (detail::shape_of(x) != S())
                detail::fail_static_extents(detail::shape_of(x).extents(), S::static_extents);
        } else {
            detail::check_broadcasts_to<From, S>();
        }
        if constexpr (Scalar<X>) {
            values_.fill(detail::adapt<T>("assignment", x));
        } else if constexpr (detail::Inline<X>) {
#pragma GCC unroll 16
            for (Index i = 0; i < count; ++i)
                data()[i] = detail::convert<T>(detail::broadcast_element<S>(x, i));
        } else {
            detail::assign_row_major(data(), S(), x);
        }
        return *this;
    }

    static constexpr S shape() { return {}; }
    /// In elements.
    static constexpr std::array<Index, S::rank> strides() {
        return detail::row_major_strides(S::static_extents);
    }

    constexpr T* data() { return values_.data(); }
    constexpr const T* data() const { return values_.data(); }
    constexpr T* begin() { return data(); }
    constexpr T* end() { return data() + count; }
    constexpr const T* begin() const { return data(); }
    constexpr const T* end() const { return data() + count; }

private:
    std::array<T, static_cast<std::size_t>(count)> values_;
};

namespace detail {

template <class T, Index... Extents>
InlineTensor<T, Extents...> inline_tensor_of(Shape<Extents...>);

template <class T, class S>
using InlineTensorOf = decltype(inline_tensor_of<T>(S()));

template <class X>
concept AnyInlineTensor = Inline<X> && requires(X& x) { x.strides(); };

}  // namespace detail
}  // namespace weft
