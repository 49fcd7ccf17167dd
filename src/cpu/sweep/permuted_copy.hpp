// Copies short or strided rows by permuting bytes, with masks that leave the gaps alone.
#pragma once

#include "cpu/kernels/kernels.hpp"
#include "cpu/sweep/copy_axis.hpp"

namespace weft::detail {

/// `axes` are innermost in `to` first. False, with nothing copied, if the other kernels are faster.
bool copy_by_permuting(PermuteKernel permute, std::span<const CopyAxis> axes, Index to, Index from,
                       Index size);

}  // namespace weft::detail
