// What tensors and views share: finding an element, and filling from nested braces.
#pragma once

#include <weft/core/expression.hpp>
#include <weft/engine/memory.hpp>

namespace weft::detail {

template <std::size_t Rank>
constexpr Index offset_of(const Extents<Rank>& indices, const Extents<Rank>& strides) {
    Index offset = 0;
#pragma GCC unroll 16
    for (std::size_t axis = 0; axis != Rank; ++axis) offset += indices[axis] * strides[axis];
    return offset;
}

/// The members of an array that has `data()` and `strides()`.
template <class Derived, class T, class S>
class ArrayBase : public ExpressionBase<Derived, T, S> {
public:
    /// A reference to one element. Throws `IndexError` unless each index is in [0, extent).
    template <std::integral... Int>
        requires(sizeof...(Int) == S::rank)
    constexpr auto& operator()(Int... indices) {
        return self().data()[checked_offset({to_index(indices)...})];
    }
    template <std::integral... Int>
        requires(sizeof...(Int) == S::rank)
    constexpr auto& operator()(Int... indices) const {
        return self().data()[checked_offset({to_index(indices)...})];
    }

    /// A reference to one element. The indices must be in range.
    template <std::integral... Int>
        requires(sizeof...(Int) == S::rank)
    constexpr auto& unchecked(Int... indices) {
        return self().data()[offset_of<S::rank>({static_cast<Index>(indices)...}, self().strides())];
    }
    template <std::integral... Int>
        requires(sizeof...(Int) == S::rank)
    constexpr auto& unchecked(Int... indices) const {
        return self().data()[offset_of<S::rank>({static_cast<Index>(indices)...}, self().strides())];
    }

private:
    constexpr Derived& self() { return static_cast<Derived&>(*this); }
    constexpr const Derived& self() const { return static_cast<const Derived&>(*this); }

    constexpr Index checked_offset(const Extents<S::rank>& indices) const {
        const Extents<S::rank> extents = self().shape().extents();
#pragma GCC unroll 16
        for (std::size_t axis = 0; axis != S::rank; ++axis) {
            if (indices[axis] < 0 || indices[axis] >= extents[axis]) fail_element_index(indices, extents);
        }
        return offset_of(indices, self().strides());
    }
};

template <class T, std::size_t Rank>
struct Nesting {
    using type = std::initializer_list<typename Nesting<T, Rank - 1>::type>;
};
template <class T>
struct Nesting<T, 0> {
    using type = T;
};

/// `Rank` levels of braces around values of `T`.
template <class T, std::size_t Rank>
using NestedList = typename Nesting<T, Rank>::type;

/// The extents that the first entry of each level gives.
template <std::size_t Rank, class List>
constexpr void measure_list(const List& list, Index* extents) {
    if constexpr (Rank > 0) {
        *extents = std::ssize(list);
        if (list.size() > 0) measure_list<Rank - 1>(*list.begin(), extents + 1);
    }
}

template <std::size_t Rank, class List>
constexpr Extents<Rank> extents_of_list(const List& list) {
    Extents<Rank> extents{};
    measure_list<Rank>(list, extents.data());
    return extents;
}

/// Copies the values to `out`, and returns their end. Throws `ShapeError` if the list is ragged.
template <std::size_t Rank, class List, class T>
constexpr T* copy_list(const List& list, const Index* extents, T* out) {
    if constexpr (Rank == 0) {
        *out++ = list;
    } else {
        if (std::ssize(list) != *extents) {
            fail<ShapeError>("tensor: ragged braces: a list of ", list.size(), " beside one of ", *extents);
        }
        for (const auto& entry : list) out = copy_list<Rank - 1>(entry, extents + 1, out);
    }
    return out;
}

}  // namespace weft::detail
