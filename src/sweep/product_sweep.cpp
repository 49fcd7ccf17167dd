// Cuts a product over any axes into blocks that fit the caches, and packs them for the kernel.
#include "sweep/product_sweep.hpp"

#include "core/machine.hpp"
#include "sweep/copy_box.hpp"

namespace weft::detail {
namespace {

/// The rows of the left factor that are packed at a time: a multiple of the kernel's, and of a vector.
constexpr Index packed_rows = 48;

/// Some axes, outermost first, with their strides in the two factors and the result.
struct Axes {
    PerAxis extents, a, b, c;

    Index size() const { return extents.size(); }

    void append(Index extent, Index a_stride, Index b_stride, Index c_stride) {
        const bool merges = size() > 0 && a.back() == a_stride * extent && b.back() == b_stride * extent &&
                            c.back() == c_stride * extent;
        if (merges) extent *= take(size() - 1).extent;
        extents.push_back(extent);
        a.push_back(a_stride);
        b.push_back(b_stride);
        c.push_back(c_stride);
    }

    struct One {
        Index extent = 1, a = 0, b = 0, c = 0;
    };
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
    Index prepare(const Product& product, const Work& work, Arena arena, Index capacity) {
        sort_axes(product, work);
        element_ = work.operands[0].size * (product.pairs ? 2 : 1);
        const Index panel = product.kernel.panel;
        const Index depth = depth_.extents.product();
        const Index rows = rows_.extent * same_right_.extents.product();
        const bool plain = depth_.size() == 1 && !product.pairs;

        const Index pitch = std::abs(depth_.b.back());
        const bool compact = pitch <= panel * element_ || pitch * depth <= machine().l1_bytes * 2 / 3;
        const bool aligned = pitch % machine().vector_bytes == 0 || rows < packed_rows;
        const bool adjacent = plain && (columns_.b == element_ || columns_.extent == 1);
        streams_ = adjacent && !compact && rows <= few_rows;
        packs_b_ = !streams_ && !(adjacent && compact && aligned);

        const Index step = std::abs(depth_.a.back());
        const bool near = step <= 2 * cache_line || step * depth <= machine().l1_bytes / 2;
        packs_a_ = depth_.size() > 1 || (product.pairs ? pair_.a != work.operands[0].size
                                                       : !near && !streams_ && rows_.extent > 2);

        packed_from_ = 0;
        const Index matrix_bytes = (rows_.extent + columns_.extent) * depth * element_;
        together_ = batches_.size() == 0 ? 1
                                         : std::clamp<Index>(machine().l1_bytes / 4 / matrix_bytes, 1,
                                                             batches_.extents.back());
        if (packs_b_ && !packs_a_ && plain && columns_.extent <= panel && together_ > 1) {
            Arena buffers = arena;
            b_ = buffers.take(together_ * depth * columns_.extent * element_);
            chunks_ = depth_.extents;
            width_ = panel;
            keeps_b_ = false;
            if (buffers.used() <= capacity) return buffers.used();
        }
        if (packs_a_ || packs_b_) together_ = 1;
        if (!packs_a_ && !packs_b_ && batches_.size() > 0 && rows_.extent <= 2 && columns_.extent <= panel)
            together_ = batches_.extents.back();
        const Index padded = round_up(columns_.extent, panel);
        for (Index budget = product_block_bytes(), kept = most_kept_bytes;;
             budget /= kept == 0 ? 2 : 1, kept = 0) {
            choose_blocks(panel, budget);
            Arena buffers = arena;
            keeps_b_ = packs_b_ && padded * depth * element_ <= kept;
            b_ = buffers.take(
                !packs_b_ ? 0 : element_ * (keeps_b_ ? padded * depth : width_ * chunks_.product()));
            a_ =
                buffers.take(packs_a_ ? std::min(packed_rows, rows_.extent) * a_pitch(chunks_.product()) : 0);
            if (buffers.used() <= capacity) return buffers.used();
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
    void sort_axes(const Product& product, const Work& work) {
        const Index* const a = work.operands[0].strides;
        const Index* const b = work.operands[1].strides;
        const Index* const c = work.result.strides;
        batches_ = same_right_ = depth_ = {};
        Index end = work.extents.size();
        if (product.pairs) --end, pair_ = {2, a[end], b[end], 0};
        for (Index axis = 0; axis < end; ++axis) {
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

    void choose_blocks(Index panel, Index budget) {
        // Streaming reads this many rows side by side, which the prefetcher can still follow.
        constexpr Index streams = 16;
        const Index panels = columns_.extent > panel && budget >= 2048 * panel * element_ ? 2 : 1;
        Index room = streams_ ? streams : std::clamp<Index>(budget / (panels * panel * element_), 1, 2048);
        if (packs_a_) room = std::min<Index>(room, 512);
        chunks_ = depth_.extents;
        for (Index axis = chunks_.size(); axis-- > 0;) {
            chunks_[axis] = std::min(chunks_[axis], even_piece(chunks_[axis], room, 16));
            room = std::max<Index>(room / chunks_[axis], 1);
        }
        if (streams_) budget = machine().l1_bytes / 2;
        const Index fitting = std::max<Index>(budget / (chunks_.product() * element_ * panel), 1) * panel;
        width_ = round_up(even_piece(columns_.extent, fitting), panel);
    }

    Index a_pitch(Index depth) const { return round_up(depth * element_, cache_line) | cache_line; }

    /// Copies `count` rows or columns of a factor, and the depth `lengths` of each, into a buffer.
    void pack(const Product& product, Index count, const PerAxis& lengths, std::byte* to, Index to_stride,
              Index to_depth, Index from, Index from_stride, const PerAxis& from_depth,
              Index from_pair) const {
        const Index size = element_ / (product.pairs ? 2 : 1);
        const PerAxis to_strides = joined(dense_strides(lengths, to_depth), {to_stride, size});
        const PerAxis from_strides = joined(from_depth, {from_stride, from_pair});
        copy_box(joined(lengths, {count, product.pairs ? 2 : 1}), {address_of(to), to_strides.begin(), size},
                 {from, from_strides.begin(), size});
    }

    void pack_right(const Product& product, const ProductBlock& block, const PerAxis& lengths, std::byte* to,
                    Index from) const {
        const Index panel = product.kernel.panel;
        if (columns_.b == element_ && lengths.size() == 1 && !product.pairs) {
            return kernels().pack_panels({to, block.b_depth, block.b_panel},
                                         {pointer_to(from), depth_.b[0], panel * element_}, block.depth,
                                         block.columns * element_);
        }
        for (Index first = 0; first < block.columns; first += panel) {
            pack(product, std::min(panel, block.columns - first), lengths, to + first / panel * block.b_panel,
                 element_, block.b_depth, from + first * columns_.b, columns_.b, depth_.b, pair_.b);
        }
    }

    /// Each of the block's right factors is one panel, and a single copy packs them all.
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
        if (packs_b_ && together_ > 1) return multiply_packed_together(product, block, a, b, c);
        const Index panel = product.kernel.panel;
        const bool packed = keeps_b_ && packed_from_ == b;
        packed_from_ = b;
        std::byte* buffer = b_;
        PerAxis index(depth_.size(), 0);
        PerAxis lengths = chunks_;
        do {
            for (Index axis = 0; axis < index.size(); ++axis) {
                lengths[axis] = std::min(chunks_[axis], depth_.extents[axis] - index[axis]);
            }
            block.depth = lengths.product();
            for (Index first = 0; first < columns_.extent; first += width_) {
                block.columns = std::min(width_, columns_.extent - first);
                const Index from = b + offset_by(index, depth_.b.begin()) + first * columns_.b;
                block.b = packs_b_ ? buffer : pointer_to(from);
                block.b_depth =
                    packs_b_ ? std::min(panel, round_up(columns_.extent, product.kernel.lanes)) * element_
                             : depth_.b[0];
                block.b_panel = panel * element_ * (packs_b_ ? block.depth : 1);
                if (packs_b_ && !packed) pack_right(product, block, lengths, buffer, from);
                if (keeps_b_) buffer += ceil_div(block.columns, panel) * block.b_panel;
                multiply_rows(product, block, lengths, a + offset_by(index, depth_.a.begin()),
                              c + first * columns_.c);
            }
            block.accumulate = true;
        } while (advance(index, depth_.extents, chunks_.begin()));
    }

    void multiply_rows(const Product& product, ProductBlock& block, const PerAxis& lengths, Index a,
                       Index c) const {
        const Index height = packs_a_ ? packed_rows : rows_.extent;
        block.a_row = packs_a_ ? a_pitch(block.depth) : rows_.a;
        block.a_depth = packs_a_ ? element_ : depth_.a[0];
        PerAxis index(same_right_.size(), 0);
        do {
            for (Index first = 0; first < rows_.extent; first += height) {
                const Index from = a + offset_by(index, same_right_.a.begin()) + first * rows_.a;
                block.rows = std::min(height, rows_.extent - first);
                block.a = packs_a_ ? a_ : pointer_to(from);
                block.c = pointer_to(c + offset_by(index, same_right_.c.begin()) + first * rows_.c);
                if (packs_a_) {
                    pack(product, block.rows, lengths, a_, block.a_row, element_, from, rows_.a, depth_.a,
                         pair_.a);
                }
                product.kernel.multiply(block);
            }
        } while (advance(index, same_right_.extents));
    }

    Axes batches_;     // the outer axes that move the right factor
    Axes same_right_;  // and those that do not
    Axes depth_;
    Axes::One rows_, columns_, pair_;
    Index element_;
    PerAxis chunks_;  // of the depth
    Index width_;
    Index together_;  // small matrices of a batch that one call of the kernel loops over
    bool packs_a_, packs_b_, keeps_b_, streams_;
    std::byte* a_;
    std::byte* b_;
    Index packed_from_;
};

/// Enough for blocks one step deep.
constexpr Index least_workspace = Index{sizeof(ProductSweep)} + (packed_rows + 48) * cache_line;

}  // namespace

Index product_block_bytes() { return machine().l2_bytes / 2; }

Index product_workspace(const Product& product, const Work& work) {
    ProductSweep trial;
    Arena arena;
    arena.take<ProductSweep>(1);
    return std::max(least_workspace, trial.prepare(product, work, arena, 2 * most_kept_bytes));
}

void run_product(const Product& product, const Work& work) {
    Arena arena(work.workspace);
    auto* const sweep = arena.take<ProductSweep>(1);
    if (!work.same_extents) (new (sweep) ProductSweep)->prepare(product, work, arena, work.workspace_bytes);
    sweep->run(product, work);
}

}  // namespace weft::detail
