// Cuts a product over any axes into blocks that fit the caches, and packs them for the kernel.
#pragma once

#include "cpu/kernels/kernels.hpp"
#include "cpu/sweep/work.hpp"

namespace weft::detail {

/// The operands are the left and the right factor. The axes before `rank` are the result's, of which
/// `column` is contiguous and does not move the left factor. The others are the depth.
struct Product {
    ProductKernel kernel;
    Index rank;
    Index column;
};

/// A packed right factor up to this size is kept for the next tile.
inline constexpr Index most_packed_bytes = Index{2} << 20;

/// With so few rows the right factor is read where it is, since packing it would cost as much as using it.
inline constexpr Index few_rows = 12;

/// Whether a step of so many bytes leaves most of each cache line unused.
constexpr bool is_far_step(Index bytes) { return bytes > 2 * cache_line || bytes < -2 * cache_line; }

/// The bytes of the right factor that one pass over the rows works on.
Index product_block_bytes();

Index product_workspace(const Product& product, const Work& work);
void run_product(const Product& product, const Work& work);

}  // namespace weft::detail
