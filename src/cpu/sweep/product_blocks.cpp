// Cuts a product over any axes into blocks that fit the caches, and chooses which are packed.
//
// Take c[512, 3072] = a[512, 768] times b[768, 3072] in `float`, with AVX-512 and 1 MiB of L2 cache. The
// planner hands over a tile of, say, 256 rows by 384 columns.
//
//   - The kernel holds 6 rows by one strip, 64 columns, of c in registers while it runs down the depth.
//   - Rows of b are 12 KiB apart, so a strip of b would fall into a few cache sets. It is packed: the
//     768 x 64 values of each strip follow one another.
//   - A block of b takes half the L2 cache: 768 x 128, or two strips. All 256 rows of a pass over it, six at
//     a time from the L1 cache, before the next block. Rows of a are adjacent, and read where they are.
//   - All 768 x 384 packed values are under `most_packed_bytes`, so they stay for the next tile, which has
//     the same columns.
#include "cpu/sweep/product_blocks.hpp"

#include "cpu/machine.hpp"

namespace weft::detail {
namespace {

/// A left factor that is packed takes at most this much depth at a time, so that its rows fit the L1 cache.
constexpr Index deepest_packed_left = 512;
constexpr Index deepest_block = 2048;
/// Runs of the depth that are this long, as in the windows of a convolution, are read where they are.
constexpr Index shortest_run = 12;
/// Up to this many times a block of the right factor, the left one stays packed for the next columns.
constexpr Index blocks_of_kept_left = 4;
/// Streaming reads this many rows side by side, which the prefetcher can still follow.
constexpr Index streamed_rows = 16;
/// A block's depth is cut at multiples of this, which are whole cache lines of the left factor.
constexpr Index depth_multiple = 16;
/// Small matrices that go to the kernel together take at most this part of the L1 cache.
constexpr Index l1_divisor_together = 4;

}  // namespace

Index ProductBlocks::prepare(const Product& product, const Work& work, Bump memory, Index capacity) {
    sort_axes(product, work);
    group_depth(product.kernel.group);
    element_ = work.operands[0].size * group_.extent;
    right_ = choose_right_factor(product);
    packs_a_ = needs_left_packed();

    // If the buffers do not fit, first pack less of the right factor at a time, and then halve its block.
    Index budget = product_block_bytes();
    for (;;) {
        if (const Index bytes = lay_out(product.kernel.strip, budget, memory); bytes <= capacity)
            return bytes;
        if (right_ == RightFactor::packed_together || right_ == RightFactor::packed_whole) {
            right_ = RightFactor::packed_by_block;
        } else {
            budget /= 2;
        }
    }
}

/// How many matrices of the innermost batch axis fit a part of the L1 cache.
Index ProductBlocks::matrices_together() const {
    if (batches_.size() == 0) return 1;
    const Index bytes = (rows_.extent + columns_.extent) * depth_.extents.product() * element_;
    return std::clamp<Index>(machine().l1_bytes / l1_divisor_together / bytes, 1, batches_.extents.back());
}

bool ProductBlocks::has_near_left_rows() const {
    const Index step = std::abs(depth_.a.back());
    return !is_far_step(step) || step * depth_.extents.product() <= machine().l1_bytes / 2 ||
           rows_.extent <= 2;
}

RightFactor ProductBlocks::choose_right_factor(const Product& product) const {
    const Index strip = product.kernel.strip;
    const Index depth = depth_.extents.product();
    const Index rows = rows_.extent * same_right_.extents.product();
    const Index pitch = std::abs(depth_.b.back());
    const bool plain = depth_.size() == 1 && !has_groups();
    if (plain && (columns_.b == element_ || columns_.extent == 1)) {
        const bool compact = pitch <= strip * element_ || pitch * depth <= machine().usable_l1_bytes();
        const bool aligned = pitch % machine().vector_bytes == 0 || rows < packed_rows;
        if (compact && aligned) return RightFactor::in_place;
        if (!compact && rows <= few_rows) return RightFactor::streamed;
    }
    if (plain && has_near_left_rows() && columns_.extent <= strip && matrices_together() > 1) {
        return RightFactor::packed_together;
    }
    const bool fits = round_up(columns_.extent, strip) * depth * element_ <= most_packed_bytes;
    return fits ? RightFactor::packed_whole : RightFactor::packed_by_block;
}

bool ProductBlocks::needs_left_packed() const {
    if (has_groups()) return depth_.size() > 1 || depth_.a[0] != element_;
    if (depth_.size() > 1) return depth_.extents.back() < shortest_run || is_far_step(depth_.a.back());
    return right_ != RightFactor::streamed && !has_near_left_rows();
}

/// Chooses blocks of the right factor of at most `budget` bytes, and returns the bytes of all buffers.
Index ProductBlocks::lay_out(Index strip, Index budget, Bump memory) {
    const Index depth = depth_.extents.product();
    if (right_ == RightFactor::packed_together) {
        together_ = matrices_together();
        chunks_ = depth_.extents;
        width_ = columns_.extent;
        b_ = memory.take(together_ * depth * columns_.extent * element_);
        return memory.used();
    }
    const bool is_one_tile = batches_.size() > 0 && rows_.extent <= 2 && columns_.extent <= strip;
    together_ = packs_a_ || packs_b() ? 1 : is_one_tile ? batches_.extents.back() : matrices_together();
    choose_blocks(strip, budget);
    if (right_ == RightFactor::packed_whole)
        b_ = memory.take(round_up(columns_.extent, strip) * depth * element_);
    if (right_ == RightFactor::packed_by_block) b_ = memory.take(width_ * chunks_.product() * element_);
    const Index pitch = a_pitch(chunks_.product());
    keeps_a_ = packs_a_ && width_ < columns_.extent && same_right_.size() == 0 &&
               rows_.extent * pitch <= blocks_of_kept_left * budget;
    if (packs_a_)
        a_ = memory.take((keeps_a_ ? rows_.extent : std::min(packed_rows, rows_.extent)) * pitch);
    else if (has_short_group())
        a_ = memory.take(packed_rows * a_pitch(1));
    return memory.used();
}

void ProductBlocks::sort_axes(const Product& product, const Work& work) {
    const Index* const a = work.operands[0].byte_strides;
    const Index* const b = work.operands[1].byte_strides;
    const Index* const c = work.result.byte_strides;
    batches_ = same_right_ = depth_ = {};
    for (Index axis = 0; axis < work.extents.size(); ++axis) {
        if (work.extents[axis] == 1 && axis != product.column) continue;
        Axes& kind = axis >= product.rank                     ? depth_
                     : b[axis] == 0 && axis != product.column ? same_right_
                                                              : batches_;
        kind.append(work.extents[axis], a[axis], b[axis], axis < product.rank ? c[axis] : 0);
    }
    columns_ = batches_.take(batches_.size() - 1);
    const PerAxis& lengths = same_right_.extents;
    rows_ =
        lengths.empty() ? Axes::One{} : same_right_.take(std::ranges::max_element(lengths) - lengths.begin());
    if (depth_.size() == 0) depth_.append(1, 0, 0, 0);
}

/// Makes each step of the last axis of the depth a group of `count` elements.
void ProductBlocks::group_depth(Index count) {
    const auto [extent, a, b, c] = depth_.take(depth_.size() - 1);
    group_ = {count, a, b, c};
    last_group_ = (extent - 1) % count + 1;
    depth_.push({ceil_div(extent, count), a * count, b * count, c});
}

void ProductBlocks::choose_blocks(Index strip, Index budget) {
    const bool streams = right_ == RightFactor::streamed;
    const Index strips = columns_.extent > strip && budget >= deepest_block * strip * element_ ? 2 : 1;
    Index room =
        streams ? streamed_rows : std::clamp<Index>(budget / (strips * strip * element_), 1, deepest_block);
    if (packs_a_) room = std::min<Index>(room, deepest_packed_left);
    chunks_ = depth_.extents;
    for (Index axis = chunks_.size(); axis-- > 0;) {
        chunks_[axis] = std::min(chunks_[axis], even_piece(chunks_[axis], room, depth_multiple));
        // The kernel itself follows only two axes.
        room = packs_a_ || axis == chunks_.size() - 1 ? std::max<Index>(room / chunks_[axis], 1) : 1;
    }
    if (streams) budget = machine().l1_bytes / 2;
    const Index fitting = std::max<Index>(budget / (chunks_.product() * element_ * strip), 1) * strip;
    width_ = round_up(even_piece(columns_.extent, fitting), strip);
}

}  // namespace weft::detail
