// Lends stored data to another library's view type, which cannot share its ownership.
#pragma once

#include <weft/arrays/view.hpp>

namespace weft::detail {

/// Anything with elements in memory but a temporary tensor.
template <class X>
concept Lendable = Viewable<X> && (std::is_lvalue_reference_v<X> || !AnyTensor<X>);

/// Throws `ValueError` if `x` is a temporary view that alone keeps its memory alive.
template <Lendable X>
void check_lendable(const char* operation, const std::remove_reference_t<X>& x) {
    // One count is that of the copy made here.
    if (!std::is_lvalue_reference_v<X> && access_of(x).source.owner.use_count() == 2) {
        fail<ValueError>(operation, ": this temporary view is the last owner of its data; give it a name");
    }
}

}  // namespace weft::detail
