// Cuts a product over any axes into blocks that fit the caches, and packs them for the kernel.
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
#include "cpu/sweep/product_sweep.hpp"

#include "cpu/machine.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {
namespace {

/// The rows of the left factor that are packed at a time: a multiple of the kernel's, and of a vector.
constexpr Index packed_rows = 48;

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
/// Strips with less depth are packed in one copy, since each takes less time than starting one.
constexpr Index shallow_strip = 64;
/// Small matrices that go to the kernel together take at most this part of the L1 cache.
constexpr Index l1_divisor_together = 4;

/// In a shallower product, starting the fetches takes longer than they save.
constexpr Index least_fetching_depth = 8;
/// The processor follows longer rows by itself.
constexpr Index longest_fetched_row = 2048;
/// As many as the kernel takes at a time.
constexpr Index rows_ahead = 6;

/// How the kernel gets the right factor.
enum class RightFactor {
    in_place,  // it is compact, so it stays in the cache as it is
    streamed,  // in place too, a few of its rows at a time: there are too few left rows to repay packing
    packed_together,  // with those of the next batches, since it is tiny
    packed_whole,     // once, for as long as the tiles have the same columns
    packed_by_block,
};

/// Some axes, outermost first, with their strides in the two factors and the result.
struct Axes {
    PerAxis extents, a, b, c;

    struct One {
        Index extent = 1, a = 0, b = 0, c = 0;
    };

    Index size() const { return extents.size(); }

    void push(const One& axis) {
        extents.push_back(axis.extent);
        a.push_back(axis.a);
        b.push_back(axis.b);
        c.push_back(axis.c);
    }

    void append(Index extent, Index a_stride, Index b_stride, Index c_stride) {
        const bool merges = size() > 0 && a.back() == a_stride * extent && b.back() == b_stride * extent &&
                            c.back() == c_stride * extent;
        if (merges) extent *= take(size() - 1).extent;
        push({extent, a_stride, b_stride, c_stride});
    }

    One take(Index axis) {
        const One taken{extents[axis], a[axis], b[axis], c[axis]};
        for (PerAxis* list : {&extents, &a, &b, &c}) {
            std::copy(list->begin() + axis + 1, list->end(), list->begin() + axis);
            list->pop_back();
        }
        return taken;
    }
};

class ProductSweep {
public:
    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Product& product, const Work& work, Bump memory, Index capacity) {
        sort_axes(product, work);
        group_depth(product.kernel.group);
        element_ = work.operands[0].size * group_.extent;
        packed_from_ = 0;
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

    void run(const Product& product, const Work& work) {
        if (!work.operands[1].stable) packed_from_ = 0;
        PerAxis index(batches_.size(), 0);
        PerAxis outer = batches_.extents;
        ProductBlock block{};
        if (together_ > 1) {
            const Index last = outer.size() - 1;
            block.batches = together_;
            block.a_batch = batches_.a[last];
            block.b_batch = batches_.b[last];
            block.c_batch = batches_.c[last];
        }
        const auto fetches = fetches_for(work);
        if (std::ranges::any_of(fetches, &ProductFetch::share)) block.fetches = fetches.data();
        PerAxis steps(outer.size(), 1);
        if (!outer.empty()) steps[outer.size() - 1] = block.batches;
        do {
            if (!outer.empty()) block.batches = std::min(steps.back(), outer.back() - index.back());
            multiply(product, block, work.operands[0].address + offset_by(index, batches_.a.begin()),
                     work.operands[1].address + offset_by(index, batches_.b.begin()),
                     work.result.address + offset_by(index, batches_.c.begin()));
        } while (advance(index, outer, steps.begin()));
    }

private:
    bool has_groups() const { return group_.extent > 1; }
    bool has_short_group() const { return last_group_ < group_.extent; }
    bool packs_b() const { return right_ != RightFactor::in_place && right_ != RightFactor::streamed; }

    /// The processor's own prefetcher loses short rows that are read side by side, and the kernel would then
    /// wait for memory between its bursts of arithmetic.
    std::array<ProductFetch, 3> fetches_for(const Work& work) const {
        std::array<ProductFetch, 3> fetches{};
        const Index depth = depth_.extents.product();
        if (!work.fetches || depth < least_fetching_depth || depth_.size() > 1 || chunks_[0] < depth)
            return fetches;
        const auto of_rows = [&](const Placed& array, Index stride, const PerAxis& batch_strides) {
            if (!array.distant || stride <= 0 || stride > longest_fetched_row) return ProductFetch{};
            return ProductFetch{together_ > 1 ? together_ * batch_strides.back()
                                              : std::max(fetching_lead, rows_ahead * stride),
                                stride};
        };
        if (!packs_a_ && depth_.a[0] == element_) fetches[0] = of_rows(work.operands[0], rows_.a, batches_.a);
        if (batches_.size() > 0 && work.operands[1].distant &&
            batches_.b.back() == depth * columns_.extent * element_)
            fetches[1] = {together_ * batches_.b.back(), ceil_div(batches_.b.back(), rows_.extent)};
        if (width_ >= columns_.extent) fetches[2] = of_rows(work.result, rows_.c, batches_.c);
        return fetches;
    }

    /// How many matrices of the innermost batch axis fit a part of the L1 cache.
    Index matrices_together() const {
        if (batches_.size() == 0) return 1;
        const Index bytes = (rows_.extent + columns_.extent) * depth_.extents.product() * element_;
        return std::clamp<Index>(machine().l1_bytes / l1_divisor_together / bytes, 1,
                                 batches_.extents.back());
    }

    bool has_near_left_rows() const {
        const Index step = std::abs(depth_.a.back());
        return !is_far_step(step) || step * depth_.extents.product() <= machine().l1_bytes / 2 ||
               rows_.extent <= 2;
    }

    RightFactor choose_right_factor(const Product& product) const {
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

    bool needs_left_packed() const {
        if (has_groups()) return depth_.size() > 1 || depth_.a[0] != element_;
        if (depth_.size() > 1) return depth_.extents.back() < shortest_run || is_far_step(depth_.a.back());
        return right_ != RightFactor::streamed && !has_near_left_rows();
    }

    /// Chooses blocks of the right factor of at most `budget` bytes, and returns the bytes of all buffers.
    Index lay_out(Index strip, Index budget, Bump memory) {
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

    void sort_axes(const Product& product, const Work& work) {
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
        rows_ = lengths.empty() ? Axes::One{}
                                : same_right_.take(std::ranges::max_element(lengths) - lengths.begin());
        if (depth_.size() == 0) depth_.append(1, 0, 0, 0);
    }

    /// Makes each step of the last axis of the depth a group of `count` elements.
    void group_depth(Index count) {
        const auto [extent, a, b, c] = depth_.take(depth_.size() - 1);
        group_ = {count, a, b, c};
        last_group_ = (extent - 1) % count + 1;
        depth_.push({ceil_div(extent, count), a * count, b * count, c});
    }

    void choose_blocks(Index strip, Index budget) {
        const bool streams = right_ == RightFactor::streamed;
        const Index strips = columns_.extent > strip && budget >= deepest_block * strip * element_ ? 2 : 1;
        Index room = streams ? streamed_rows
                             : std::clamp<Index>(budget / (strips * strip * element_), 1, deepest_block);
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

    Index a_pitch(Index depth) const { return round_up(depth * element_, cache_line) | cache_line; }

    /// Copies `count` rows or columns of a factor, and the depth `lengths` of each, into a buffer. Zeros fill
    /// up a last group.
    void pack(Index count, const PerAxis& lengths, std::byte* to, Index to_stride, Index to_depth, Index from,
              Index from_stride, const PerAxis& from_depth, Index from_group) const {
        const Index size = element_ / group_.extent, last = lengths.size() - 1;
        const PerAxis to_strides = joined(dense_strides(lengths, to_depth), {to_stride, size});
        const PerAxis from_strides = joined(from_depth, {from_stride, from_group});
        const auto copy = [&](Index first, Index groups, Index elements, Index source,
                              const PerAxis& strides) {
            copy_box(joined(with_entry(lengths, last, groups), {count, elements}),
                     {address_of(to) + first * to_depth, to_strides.begin(), size},
                     {source + first * strides[last], strides.begin(), size});
        };
        const Index whole = lengths[last] - (ends_short_ ? 1 : 0);
        if (whole > 0) copy(0, whole, group_.extent, from, from_strides);
        if (!ends_short_) return;
        const Index zero = 0;
        copy(whole, 1, group_.extent, address_of(&zero), PerAxis(from_strides.size(), 0));
        copy(whole, 1, last_group_, from, from_strides);
    }

    void pack_right(const Product& product, const ProductBlock& block, const PerAxis& lengths, std::byte* to,
                    Index from) const {
        const Index strip = product.kernel.strip;
        if (columns_.b == element_ && lengths.size() == 1 && !has_groups()) {
            return kernels().pack_strips({to, block.b_depth, block.b_strip},
                                         {pointer_to(from), depth_.b[0], strip * element_}, block.depth,
                                         block.columns * element_);
        }
        if (has_groups() && columns_.b * group_.extent == element_ && lengths.size() == 1) {
            const Index rows = block.depth * group_.extent - (ends_short_ ? group_.extent - last_group_ : 0);
            return product.kernel.pack_groups({to, block.b_depth, block.b_strip},
                                              {pointer_to(from), group_.b, columns_.b}, rows, block.columns);
        }
        Index first = 0;
        if (lengths.size() == 1 && !has_groups() && block.depth < shallow_strip) {
            const Index extents[] = {block.columns / strip, block.depth, strip};
            const Index to_strides[] = {block.b_strip, block.b_depth, element_};
            const Index from_strides[] = {strip * columns_.b, depth_.b[0], columns_.b};
            first = extents[0] * strip;
            if (first > 0)
                copy_box(extents, {address_of(to), to_strides, element_}, {from, from_strides, element_});
        }
        for (; first < block.columns; first += strip) {
            pack(std::min(strip, block.columns - first), lengths, to + first / strip * block.b_strip,
                 element_, block.b_depth, from + first * columns_.b, columns_.b, depth_.b, group_.b);
        }
    }

    /// Each of the block's right factors is one strip, and a single copy packs them all.
    void multiply_packed_together(const Product& product, ProductBlock& block, Index a, Index b,
                                  Index c) const {
        block.depth = chunks_[0];
        block.columns = columns_.extent;
        block.b = b_;
        block.b_depth = block.columns * element_;
        block.b_batch = block.depth * block.b_depth;
        const Index extents[] = {block.batches, block.depth, block.columns};
        const Index to[] = {block.b_batch, block.b_depth, element_};
        const Index from[] = {batches_.b.back(), depth_.b[0], columns_.b};
        copy_box(extents, {address_of(b_), to, element_}, {b, from, element_});
        multiply_rows(product, block, chunks_, a, c);
    }

    void multiply(const Product& product, ProductBlock& block, Index a, Index b, Index c) {
        block.accumulate = false;
        block.c_row = rows_.c;
        if (right_ == RightFactor::packed_together) return multiply_packed_together(product, block, a, b, c);
        const Index strip = product.kernel.strip;
        const bool packed = right_ == RightFactor::packed_whole && packed_from_ == b;
        packed_from_ = b;
        std::byte* buffer = b_;
        PerAxis index(depth_.size(), 0);
        PerAxis lengths = chunks_;
        do {
            for (Index axis = 0; axis < index.size(); ++axis) {
                lengths[axis] = std::min(chunks_[axis], depth_.extents[axis] - index[axis]);
            }
            ends_short_ = has_short_group() && index.back() + lengths.back() == depth_.extents.back();
            // A left factor that is read in place has no zeros to end with, so that step is a block by
            // itself.
            if (ends_short_ && !packs_a_ && lengths.back() > 1) {
                --lengths[0];
                ends_short_ = false;
            }
            const Index depth = lengths.product();
            const bool in_runs = !packs_a_ && lengths.size() > 1;
            block.depth = in_runs ? lengths.back() : depth;
            block.runs = in_runs ? lengths[lengths.size() - 2] : 1;
            block.a_run = in_runs ? depth_.a[lengths.size() - 2] : 0;
            for (Index first = 0; first < columns_.extent; first += width_) {
                block.columns = std::min(width_, columns_.extent - first);
                const Index from = b + offset_by(index, depth_.b.begin()) + first * columns_.b;
                block.b = packs_b() ? buffer : pointer_to(from);
                block.b_depth =
                    packs_b() ? std::min(strip, round_up(columns_.extent, product.kernel.lanes)) * element_
                              : depth_.b[0];
                block.b_strip = strip * element_ * (packs_b() ? depth : 1);
                if (packs_b() && !packed) pack_right(product, block, lengths, buffer, from);
                if (right_ == RightFactor::packed_whole)
                    buffer += ceil_div(block.columns, strip) * block.b_strip;
                multiply_rows(product, block, lengths, a + offset_by(index, depth_.a.begin()),
                              c + first * columns_.c, keeps_a_ && first > 0);
            }
            block.accumulate = true;
        } while (advance(index, depth_.extents, lengths.begin()));
    }

    void multiply_rows(const Product& product, ProductBlock& block, const PerAxis& lengths, Index a, Index c,
                       bool is_packed = false) const {
        const bool packs = packs_a_ || ends_short_;
        const Index height = packs ? packed_rows : rows_.extent;
        block.a_row = packs ? a_pitch(block.depth) : rows_.a;
        block.a_depth = packs ? element_ : depth_.a.back();
        PerAxis index(same_right_.size(), 0);
        do {
            for (Index first = 0; first < rows_.extent; first += height) {
                const Index from = a + offset_by(index, same_right_.a.begin()) + first * rows_.a;
                block.rows = std::min(height, rows_.extent - first);
                std::byte* const buffer = a_ + (keeps_a_ ? first * block.a_row : 0);
                block.a = packs ? buffer : pointer_to(from);
                block.c = pointer_to(c + offset_by(index, same_right_.c.begin()) + first * rows_.c);
                if (packs && !is_packed) {
                    pack(block.rows, lengths, buffer, block.a_row, element_, from, rows_.a, depth_.a,
                         group_.a);
                }
                product.kernel.multiply(block);
            }
        } while (advance(index, same_right_.extents));
    }

    Axes batches_;     // the outer axes that move the right factor
    Axes same_right_;  // and those that do not
    Axes depth_;
    Axes::One rows_, columns_;
    Axes::One group_;          // the elements in one step of the depth
    Index last_group_;         // how many the last step has
    bool ends_short_ = false;  // the current block has that step, and it is not full
    Index element_;
    PerAxis chunks_;  // of the depth
    Index width_;
    Index together_;  // small matrices of a batch that one call of the kernel loops over
    RightFactor right_;
    bool packs_a_;
    bool keeps_a_ = false;  // all its rows, from the first block of columns on
    std::byte* a_ = nullptr;
    std::byte* b_ = nullptr;
    Index packed_from_;
};

/// Enough for blocks one step deep.
constexpr Index least_workspace = Index{sizeof(ProductSweep)} + 2 * packed_rows * cache_line;

}  // namespace

Index product_block_bytes() { return machine().l2_bytes / 2; }

Index product_workspace(const Product& product, const Work& work) {
    ProductSweep trial;
    Bump memory;
    memory.take<ProductSweep>(1);
    return std::max(least_workspace, trial.prepare(product, work, memory, 2 * most_packed_bytes));
}

void run_product(const Product& product, const Work& work) {
    if (work.once && multiply_one_block(product, work)) return;
    Bump memory(work.workspace);
    auto* const sweep = memory.take<ProductSweep>(1);
    if (!work.same_extents) (new (sweep) ProductSweep)->prepare(product, work, memory, work.workspace_bytes);
    sweep->run(product, work);
}

}  // namespace weft::detail
