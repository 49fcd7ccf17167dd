// Evaluates an expression to a new tensor, to one value, or to text.
#pragma once

#include <weft/arrays/view.hpp>
#include <weft/eval/explain.hpp>

namespace weft {
inline namespace WEFT_BUILD {

/// A new `Tensor` with the values of `e`; an `InlineTensor` if `e` is made of those alone.
template <Expression E>
[[nodiscard]] constexpr auto eval(const E& e) {
    if constexpr (detail::Inline<E>) {
        return detail::InlineTensorOf<detail::ValueOf<E>, detail::ShapeOf<E>>(e);
    } else {
        return detail::TensorOf<detail::ValueOf<E>, detail::ShapeOf<E>>(e);
    }
}

/// The value of an expression of one element. Throws `ShapeError` for any other size.
template <Expression E>
[[nodiscard]] detail::ValueOf<E> item(const E& e) {
    detail::check_same_shape<detail::ShapeOf<E>, detail::ShapeFrom<detail::filled<E::rank>(1)>>();
    if (e.size() != 1)
        detail::fail<ShapeError>("item: shape ", e.shape().extents(), " has ", e.size(), " elements, not 1");
    if constexpr (detail::Inline<E>) {
        return *e.data();
    } else {
        detail::ValueOf<E> value{};
        if (detail::place_of(e) == detail::Place::device) {
            detail::fetch_element(&value, detail::lent_as<detail::ValueOf<E>>(detail::lazy(e)));
        } else if constexpr (detail::Stored<E>) {
            value = *e.data();
        } else {
            detail::assign_row_major(&value, e.shape(), e);
        }
        return value;
    }
}

}  // namespace WEFT_BUILD

namespace detail::inline WEFT_BUILD {

/// The elements of `e` in memory: its own if it is stored, and otherwise evaluated.
template <Expression E>
Operand in_memory(const E& e) {
    if constexpr (Stored<E>) {
        return stored_operand(e);
    } else {
        return stored_operand(TensorOf<ValueOf<E>, ShapeOf<E>>(e));
    }
}

/// The elements of `e` in row-major order, copied only if they are not stored so.
template <Expression E>
Operand in_row_major(const E& e) {
    if constexpr (Stored<E>) {
        if (e.strides() == row_major_strides(e.shape().extents())) return stored_operand(e);
    }
    return stored_operand(TensorOf<ValueOf<E>, ShapeOf<E>>(e));
}

/// Takes over a row-major array that the library has made.
template <class T, std::size_t Rank>
Array<T, Rank> adopted(const Operand& array) {
    return {Unchecked{}, DynamicShape<Rank>(Unchecked{}, array.extents.to_array<Rank>()),
            std::const_pointer_cast<void>(array.source.owner)};
}

}  // namespace detail::inline WEFT_BUILD

inline namespace WEFT_BUILD {

/// Evaluates `e` and prints it in NumPy's layout.
template <Expression E>
std::ostream& operator<<(std::ostream& out, const E& e) {
    return detail::print_array(out, detail::on_host(detail::in_memory(e)));
}

}  // namespace WEFT_BUILD
}  // namespace weft
