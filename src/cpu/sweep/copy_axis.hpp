// The axes of a copy, and a walk over them.
#pragma once

#include "core/axes.hpp"

namespace weft::detail {

/// Strides are in bytes.
struct CopyAxis {
    Index extent, to, from;

    bool operator==(const CopyAxis&) const = default;
};

/// Calls `visit` with both addresses at each index of `axes`.
template <class Visit>
void for_each_index(std::span<const CopyAxis> axes, Index to, Index from, const Visit& visit) {
    Index index[max_axes];
    for (std::size_t k = 0; k < axes.size(); ++k) index[k] = 0;
    for (;;) {
        visit(to, from);
        std::size_t k = 0;
        for (; k < axes.size() && ++index[k] == axes[k].extent; ++k) {
            to -= (axes[k].extent - 1) * axes[k].to;
            from -= (axes[k].extent - 1) * axes[k].from;
            index[k] = 0;
        }
        if (k == axes.size()) return;
        to += axes[k].to;
        from += axes[k].from;
    }
}

}  // namespace weft::detail
