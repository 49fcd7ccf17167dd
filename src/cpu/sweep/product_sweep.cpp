// Packs the blocks of a product for the kernel, and runs that on each.
#include "cpu/sweep/product_sweep.hpp"

#include "cpu/machine.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "cpu/sweep/one_block.hpp"
#include "cpu/sweep/product_blocks.hpp"
#include "cpu/sweep/sweep.hpp"

namespace weft::detail {
namespace {

/// Strips with less depth are packed in one copy, since each takes less time than starting one.
constexpr Index shallow_strip = 64;

/// In a shallower product, starting the fetches takes longer than they save.
constexpr Index least_fetching_depth = 8;
/// The processor follows longer rows by itself.
constexpr Index longest_fetched_row = 2048;
/// As many as the kernel takes at a time.
constexpr Index rows_ahead = 6;

class ProductSweep : ProductBlocks {
public:
    using ProductBlocks::prepare;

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

    bool ends_short_ = false;  // the current block has the last step of the depth, and that is not full
    Index packed_from_ = 0;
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
