// Cuts a product over any axes into blocks that fit the caches, and chooses which are packed.
#pragma once

#include "cpu/sweep/product_sweep.hpp"

namespace weft::detail {

/// The rows of the left factor that are packed at a time: a multiple of the kernel's, and of a vector.
inline constexpr Index packed_rows = 48;

/// How the kernel gets the right factor.
enum class RightFactor {
    in_place,  // it is compact, so it stays in the cache as it is
    streamed,  // in place too, a few of its rows at a time: there are too few left rows to repay packing
    packed_together,  // with those of the next batches, since it is tiny
    packed_whole,     // once, for as long as the tiles have the same columns
    packed_by_block,
};

class ProductBlocks {
protected:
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
            const bool merges = size() > 0 && a.back() == a_stride * extent &&
                                b.back() == b_stride * extent && c.back() == c_stride * extent;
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

    /// Returns the bytes that it uses, which are at most `capacity`.
    Index prepare(const Product& product, const Work& work, Bump memory, Index capacity);

    bool has_groups() const { return group_.extent > 1; }
    bool has_short_group() const { return last_group_ < group_.extent; }
    bool packs_b() const { return right_ != RightFactor::in_place && right_ != RightFactor::streamed; }
    Index a_pitch(Index depth) const { return round_up(depth * element_, cache_line) | cache_line; }

    Axes batches_;     // the outer axes that move the right factor
    Axes same_right_;  // and those that do not
    Axes depth_;
    Axes::One rows_, columns_;
    Axes::One group_;   // the elements in one step of the depth
    Index last_group_;  // how many the last step has
    Index element_;
    PerAxis chunks_;  // of the depth
    Index width_;
    Index together_;  // small matrices of a batch that one call of the kernel loops over
    RightFactor right_;
    bool packs_a_;
    bool keeps_a_ = false;  // all its rows, from the first block of columns on
    std::byte* a_ = nullptr;
    std::byte* b_ = nullptr;

private:
    Index matrices_together() const;
    bool has_near_left_rows() const;
    RightFactor choose_right_factor(const Product& product) const;
    bool needs_left_packed() const;
    Index lay_out(Index strip, Index budget, Bump memory);
    void sort_axes(const Product& product, const Work& work);
    void group_depth(Index count);
    void choose_blocks(Index strip, Index budget);
};

}  // namespace weft::detail
