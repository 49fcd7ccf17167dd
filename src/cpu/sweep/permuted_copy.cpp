// The short axes make one row, and a few rows a group. The permutations for one group then serve for all.
//
// Every other pixel of an image of three bytes a pixel has groups of 21 rows. One permutation takes their 63
// bytes from 123.
#include "cpu/sweep/permuted_copy.hpp"

#include <bit>
#include <cstring>

namespace weft::detail {
namespace {

constexpr Index width = Permutation::width;
/// Rows repeat along the first axis that is this long.
constexpr Index least_rows = 48;
/// A copy of fewer vectors does not pay for looking up its permutations.
constexpr Index least_vectors = 8;
constexpr Index most_elements = 64;  // of a group
constexpr Index most_permutations = 4;
constexpr std::size_t kept_recipes = 4;
/// A permutation must replace the moves of so many contiguous pieces. Several each pass over the same lines.
constexpr Index pieces_for_one = 3;
constexpr Index pieces_for_each_of_several = 8;
/// The other kernels pack a row whose elements are up to this far apart.
constexpr Index widest_packed_step = 4;
/// The permutations of a group take turns on this much of the result.
constexpr Index turn_bytes = 4096;

class Group {
public:
    Group(std::span<const CopyAxis> row, CopyAxis rows, Index size) : size_(size) {
        for_each_index(row, 0, 0, [&](Index to, Index from) { elements_[count_++] = {to, from}; });
        const Index length = count_;
        const auto rows_within = [&](Index bytes, Index CopyAxis::*stride) {
            for (const CopyAxis& axis : row) bytes -= (axis.extent - 1) * std::abs(axis.*stride);
            return (bytes - size) / std::max<Index>(std::abs(rows.*stride), 1) + 1;
        };
        rows_ = std::clamp<Index>(
            std::min(rows_within(width, &CopyAxis::to), rows_within(2 * width, &CopyAxis::from)), 1,
            std::min(most_elements / length, least_rows));
        for (; count_ < rows_ * length; ++count_)
            elements_[count_] = {elements_[count_ - length].to + rows.to,
                                 elements_[count_ - length].from + rows.from};
    }

    Index rows() const { return rows_; }

    /// Uses the elements up. Returns how many it made, or 0 if they need more than would pay.
    std::size_t take_permutations(std::span<Permutation> room) {
        const Index pieces = contiguous_pieces();
        if (pieces < pieces_for_one) return 0;
        const auto most = std::clamp<std::size_t>(
            static_cast<std::size_t>(pieces / pieces_for_each_of_several), 1, room.size());
        std::size_t used = 0;
        while (count_ > 0 && used < most) take_some(room[used++]);
        return count_ > 0 ? 0 : used;
    }

private:
    struct Element {
        Index to, from;
    };

    Index contiguous_pieces() const {
        Index pieces = 1;
        for (Index k = 1; k < count_; ++k)
            pieces += elements_[k].to != elements_[k - 1].to + size_ ||
                      elements_[k].from != elements_[k - 1].from + size_;
        return pieces;
    }

    /// Of the elements that are left, those of the first vector of the result that two vectors can supply.
    void take_some(Permutation& permutation) {
        const std::span left(elements_, static_cast<std::size_t>(count_));
        const Index to = std::ranges::min(left, {}, &Element::to).to;
        Index from = std::numeric_limits<Index>::max();
        for (const Element& element : left)
            from = element.to + size_ <= to + width ? std::min(from, element.from) : from;

        constexpr std::uint64_t ones = 0x0101'0101'0101'0101, counting = 0x0706'0504'0302'0100;
        const std::uint64_t bits = (std::uint64_t{1} << size_) - 1;
        std::uint8_t order[width + sizeof ones] = {};
        std::uint64_t stored = 0;
        __extension__ unsigned __int128 loaded = 0;
        count_ = 0;
        for (const Element element : left) {
            const Index place = element.to - to, source = element.from - from;
            if (place + size_ > width || source + size_ > 2 * width) {
                elements_[count_++] = element;
                continue;
            }
            // What spills is overwritten by the next element, or masked.
            const std::uint64_t sources = counting + ones * static_cast<std::uint64_t>(source);
            std::memcpy(order + place, &sources, sizeof sources);
            stored |= bits << place;
            loaded |= static_cast<decltype(loaded)>(bits) << source;
        }
        permutation = {{},
                       stored,
                       {static_cast<std::uint64_t>(loaded), static_cast<std::uint64_t>(loaded >> width)},
                       to,
                       from};
        std::copy_n(order, width, permutation.order);
    }

    Element elements_[most_elements];  // by rising place in the result
    Index count_ = 0;
    Index rows_;
    Index size_;
};

/// How to copy rows of one layout.
struct Recipe {
    static constexpr std::size_t most_axes = std::bit_width(std::size_t{most_elements});

    CopyAxis axes[most_axes];  // the short ones, and that of the rows with an extent of 0
    Index size;
    Index together;     // rows
    std::size_t count;  // of the permutations; 0 if they would not pay
    Permutation permutations[most_permutations];
};

/// A sweep copies block after block alike, each in about the time that a recipe takes to make.
const Recipe& recipe_for(std::span<const CopyAxis> row, CopyAxis rows, Index size) {
    static thread_local Recipe kept[kept_recipes];
    static thread_local std::size_t made = 0;
    rows.extent = 0;
    for (const Recipe& recipe : kept) {
        if (recipe.size == size && recipe.axes[row.size()] == rows &&
            std::equal(row.begin(), row.end(), recipe.axes))
            return recipe;
    }
    Recipe& recipe = kept[made++ % kept_recipes];
    Group group(row, rows, size);
    *std::ranges::copy(row, recipe.axes).out = rows;
    recipe.size = size;
    recipe.together = group.rows();
    recipe.count = group.take_permutations(recipe.permutations);
    return recipe;
}

/// Whether the kernels of a plane take whole vectors of one that has these axes, or of its transpose.
bool suits_vectors(std::span<const CopyAxis> axes, Index size) {
    const bool transposes = std::ranges::count(axes, size, &CopyAxis::from) > 0;
    return axes[0].to == size &&
           (transposes || (axes[0].from >= -size && axes[0].from <= widest_packed_step * size));
}

}  // namespace

bool copy_by_permuting(PermuteKernel permute, std::span<const CopyAxis> axes, Index to, Index from,
                       Index size) {
    std::size_t short_axes = 0;
    Index length = 1, reach = size;
    for (;; ++short_axes) {
        // `Group` needs the places in the result to rise.
        if (short_axes == axes.size() || axes[short_axes].to < reach) return false;
        const CopyAxis& axis = axes[short_axes];
        if (axis.extent >= least_rows) break;
        if (length *= axis.extent; length > most_elements) return false;
        reach += (axis.extent - 1) * axis.to;
    }
    if (size > Index{sizeof(std::uint64_t)} || (short_axes == 0 && suits_vectors(axes, size))) return false;

    const CopyAxis rows = axes[short_axes];
    const std::span planes = axes.subspan(short_axes + 1);
    Index all_rows = rows.extent;
    for (const CopyAxis& axis : planes) all_rows *= axis.extent;
    if (all_rows * rows.to < least_vectors * width) return false;
    const Recipe& recipe = recipe_for(axes.first(short_axes), rows, size);
    const std::span permutations(recipe.permutations, recipe.count);
    if (permutations.empty()) return false;

    const Index together = recipe.together, groups = rows.extent / together;
    const Index turn = permutations.size() == 1 ? groups : ceil_div(turn_bytes, together * rows.to);
    for_each_index(planes, to, from, [&](Index out, Index in) {
        const auto copy = [&](Index row, Index count) {
            for (const Permutation& permutation : permutations) {
                permute(permutation, {pointer_to(out + row * rows.to), together * rows.to, 0},
                        {pointer_to(in + row * rows.from), together * rows.from, 0}, count);
            }
        };
        for (Index done = 0; done < groups; done += turn)
            copy(done * together, std::min(turn, groups - done));
        // The last group overlaps the one before.
        if (groups * together < rows.extent) copy(rows.extent - together, 1);
    });
    return true;
}

}  // namespace weft::detail
