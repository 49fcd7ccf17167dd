// The reverse of reading an array through strides: the gradient is added back through the same ones.
#pragma once

#include <span>
#include <vector>

#include "core/axes.hpp"

namespace weft::detail::backward {

/// The gradient of the elements that were read from `offset` on by `strides`, in a row-major array.
struct Read {
    Operand gradient;
    Index offset;
    PerAxis strides;
};

/// The axes along which `extents` is above 1 and `strides` is not 0, longest stride first.
PerAxis moving_axes(const PerAxis& extents, const PerAxis& strides);

/// The gradient of all of an array of `extents`, from its `reads`, of which there is at least one.
Operand total_gradient(std::span<const Read> reads, const PerAxis& extents);

}  // namespace weft::detail::backward
