// Chooses the blocks of a map: their rows, their extents, and which operands are packed or fetched.
#include "cpu/sweep/map_blocks.hpp"

#include <functional>
#include <numeric>

#include "cpu/kernels/kernels.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// A transposition reads and writes runs this long. The prefetcher needs several lines to start.
constexpr Index run_bytes = 512;
/// From memory, longer ones are faster still, up to a page.
constexpr Index longest_run_bytes = 4096;

/// Scattered rows that are shorter are fetched a block ahead wherever they come from.
constexpr Index timely_row_bytes = 256;

/// The copying kernels start a row in less time than an Eval loop, which matters if it is shorter than this.
constexpr Index short_copied_row_bytes = 256;

/// The buffers of a block take at most this part of the L1 cache, and a scattered block this of the L2.
constexpr Index l1_divisor = 3;
constexpr Index l2_divisor = 16;
/// Unaligned rows are joined in the caches only if together they take less than this part of the L2.
constexpr Index joined_l2_divisor = 8;
/// Runs are cut as if elements had at least this size, and at multiples of so many, which fill a vector.
constexpr Index narrowest_element = 4;
constexpr Index run_multiple = 16;
/// Rows of this many elements fill whole vectors of any type.
constexpr Index full_row = 64;
constexpr Index widest_lane = 8;
// In cycles.
constexpr double per_instruction = 0.5;
constexpr double per_vector = 2;
constexpr double per_row = 7;
constexpr double per_constant = 6;  // an operand with one value for each row
constexpr double per_partial_vector = 8;
constexpr double per_packed_row = 1.5;
constexpr double per_packed_vector = 1.3;
constexpr double per_packed_partial_vector = 4;
constexpr double per_awaited_vector = 2;  // since packing from afar overlaps with nothing
/// Packing once for so many rows costs nothing to speak of.
constexpr Index many_rows = 256;

/// Rows under the first size are stacked up to the second, if that gives so many stacks.
constexpr Index longest_stacked_row_bytes = 1024;
constexpr Index stacked_row_bytes = 3072;
constexpr Index least_stacks = 4;
/// Fewer rows do not pay for buffers that no later tile uses.
constexpr Index least_rows_stacked_once = 128;

double cycles_to_pack_row(const Track& track, Index columns, bool is_distant) {
    const Index bytes = columns * track.size, vector = machine().vector_bytes;
    const double vectors = as_double(ceil_div(bytes, vector));
    const double cycles = per_packed_row + per_packed_vector * vectors;
    // Shorter rows are shuffled together, and a constant one needs only one load.
    if (2 * bytes <= 3 * vector || track.byte_strides[0] == 0) return cycles;
    return cycles + (bytes % vector != 0 ? per_packed_partial_vector : 0) +
           (is_distant ? per_awaited_vector * vectors : 0);
}

}  // namespace

Index MapBlocks::prepare(const Mapper& mapper, const Work& work, Bump memory, Index capacity) {
    take_axes(work, axes_by(work.extents, work.result.byte_strides), true, memory);
    if (rank == 0) {
        insert_axis(0);
        result().byte_strides[0] = result().size;
    }
    for (Index axis = 0; axis < rank; ++axis) chunks[axis] = extents[axis];
    in_result_ = nullptr;
    scattered_count_ = 0;
    copies_ = false;
    stacks_ = stack_rows(work, memory, capacity);
    if (stacks_) return memory.used();

    column_axes_ = 1;
    const bool copies_short_rows = mapper.copies && rank > 1 && !tracks[0].positions &&
                                   tracks[0].byte_strides[0] == result().size &&
                                   extents[0] * result().size < short_copied_row_bytes;
    while (!copies_short_rows && worth_lengthening_rows(mapper, work)) ++column_axes_;
    Index packed_bytes = 0;
    for (Track& track : tracks) {
        track.packed = !fits_rows(track, column_axes_);
        if (track.packed) packed_bytes += track.size;
    }
    copies_ = copies_short_rows || (mapper.copies && packed_bytes > 0 && !tracks[0].positions &&
                                    (!work.streaming || result().packed));
    for (std::size_t k = 0; k < work.operands.size() && scattered_count_ < most_scattered; ++k) {
        if (work.operands[k].distant && is_scattered(tracks[k]) && !comes_in_time(tracks[k], work))
            scattered_[scattered_count_++] = &tracks[k];
    }
    if (packed_bytes == 0 && scattered_count_ == 0) return memory.used();
    // An operand in order needs help too, once the blocks cut it into short runs.
    for (std::size_t k = 0; k < work.operands.size() && scattered_count_ == 1; ++k) {
        if (work.operands[k].distant && scattered_[0] != &tracks[k])
            scattered_[scattered_count_++] = &tracks[k];
    }

    find_twins(work);
    for (const Track& track : tracks) packed_bytes -= track.twin ? track.size : 0;
    const Index volume = block_volume();
    Index least = scattered_count_ == 0 && has_only_small_buffers()
                      ? volume
                      : machine().l1_bytes / l1_divisor / std::max(packed_bytes, result().size);
    Index side = run_bytes / std::max<Index>(result().size, narrowest_element);
    for (; volume > least && scattered_count_ > 0 && side * result().size < longest_run_bytes; side *= 2) {
        choose_chunks(2 * side, least);
        if (block_volume() * result().size > machine().l2_bytes / l2_divisor) break;
    }
    for (;; side /= 2, least /= 2) {
        if (volume > least) choose_chunks(side, least);
        if (column_axes_ == 1 && 2 * side >= mapper.least_columns) widen_rows(mapper.least_columns);
        Bump buffers = memory;
        for (Track& track : tracks) {
            if (track.packed && !copies_) give_buffer(track, 0, column_axes_, buffers);
        }
        if (buffers.used() <= capacity) {
            if (comes_by_itself(work)) scattered_count_ = 0;
            // After an error, the destination holds only old values and finished ones. A chain ends its rows
            // quickly only if it may compute some elements twice.
            if (!may_throw(mapper.code) && mapper.least_columns == 0) choose_operand_in_result(work);
            return buffers.used();
        }
        if (side <= 1 && least <= 1) shorten_rows(work);
    }
}

/// Whether the first `count` axes are one contiguous or constant row of `track`.
bool MapBlocks::fits_rows(const Track& track, Index count) const {
    Index expected = track.byte_strides[0] == 0 ? 0 : track.size;
    for (Index axis = 0; axis < count; expected *= extents[axis++]) {
        if (track.byte_strides[axis] != expected) return false;
    }
    return !track.positions;
}

Index MapBlocks::block_volume() const {
    return std::accumulate(chunks, chunks + rank, Index{1}, std::multiplies());
}

/// Whether all that is packed is repeated, as a row of positions is, and is best packed whole and once.
bool MapBlocks::has_only_small_buffers() const {
    Bump buffers;
    for (Track track : tracks) {
        if (!track.packed || track.twin) continue;
        if (std::count(track.byte_strides, track.byte_strides + rank, 0) == 0) return false;
        give_buffer(track, 0, column_axes_, buffers);
    }
    return !copies_ && buffers.used() <= machine().l2_bytes / l2_divisor;
}

/// Whether sweeping in the result's order would read `track` in short runs.
bool MapBlocks::is_scattered(const Track& track) const {
    Index run = track.size;
    for (Index axis = 0; axis < rank && run < long_row_bytes; ++axis) {
        const Index stride = std::abs(track.byte_strides[axis]);
        if (stride > run + cache_line) return true;
        run += stride * (extents[axis] - 1);
    }
    return false;
}

/// From the L3 cache, fetching blocks of rows that are read in place takes Zen 3 a quarter longer.
bool MapBlocks::comes_in_time(const Track& track, const Work& work) const {
    return machine().is_early_zen && work.result.distant && !work.beyond_caches && !track.packed &&
           extents[0] * track.byte_strides[0] >= timely_row_bytes;
}

/// Where short rows follow one another, but for operands that repeat as a bias does, several run as one. The
/// buffers of those hold as many copies.
bool MapBlocks::stack_rows(const Work& work, Bump& memory, Index capacity) {
    Index axis = 1, row_bytes = extents[0] * std::ranges::max(tracks, {}, &Track::size).size;
    const auto allows = [&](const Track& track) {
        return fits_rows(track, axis + 1) || track.byte_strides[axis] == 0;
    };
    for (; axis < rank && !std::ranges::all_of(tracks, allows); ++axis) row_bytes *= extents[axis];
    if (axis == rank || row_bytes >= longest_stacked_row_bytes) return false;
    const Index fewest = ceil_div(stacked_row_bytes, row_bytes),
                aligning = cache_line / std::gcd(row_bytes, cache_line);
    const Index count = aligning <= fewest ? round_up(fewest, aligning) : fewest;
    if (extents[axis] < std::max(least_stacks * count, work.once ? least_rows_stacked_once : 0)) return false;

    Bump buffers = memory;
    for (Track& track : tracks) {
        track.packed = !fits_rows(track, axis + 1);
        if (track.packed)
            track.buffer =
                buffers.take(count * std::accumulate(extents, extents + axis, track.size, std::multiplies()));
    }
    if (buffers.used() > capacity) return false;
    column_axes_ = axis + 1;
    insert_axis(column_axes_);
    chunks[axis] = count;
    std::fill(chunks + column_axes_, chunks + rank, 1);
    for (Track& track : tracks) {
        track.byte_strides[column_axes_] = count * track.byte_strides[axis];
        if (track.packed) give_buffer(track, 0, column_axes_, memory);
    }
    return true;
}

/// Rows that end within a cache line are not streamed, and their stores straddle lines. They run as one if
/// that packs nothing more, and either streams the result or keeps an Eval loop's buffers near.
bool MapBlocks::joins_unaligned_rows(const Mapper& mapper, const Work& work, Index row_bytes) const {
    const auto packs_no_more = [&](const Track& track) {
        return fits_rows(track, column_axes_ + 1) ||
               (!fits_rows(track, column_axes_) && !track.positions && track.byte_strides[column_axes_] != 0);
    };
    const bool stays_near = row_bytes * extents[column_axes_] < machine().l2_bytes / joined_l2_divisor;
    return row_bytes % cache_line != 0 && row_bytes < long_row_bytes &&
           (work.streaming || (stays_near && !mapper.copies)) && fits_rows(result(), column_axes_ + 1) &&
           std::ranges::all_of(tracks, packs_no_more);
}

/// Short rows waste lanes. Taking in the next axis cures that, but more operands must be packed.
bool MapBlocks::worth_lengthening_rows(const Mapper& mapper, const Work& work) const {
    Index columns = 1;
    for (Index axis = 0; axis < column_axes_; ++axis) columns *= extents[axis];
    if (column_axes_ == rank) return false;
    if (joins_unaligned_rows(mapper, work, columns * result().size)) return true;
    if (columns >= std::max(full_row, mapper.least_columns)) return false;
    const Index lanes = machine().vector_bytes / std::min<Index>(result().size, widest_lane);
    const double step = per_instruction * mapper.cost + per_vector;  // in cycles for one row, as is the next
    // As in `map_loop`, whose whole steps are two vectors.
    const bool steps_back =
        machine().vector_bytes < 64 && work.apart && mapper.passes == 1 && columns >= 2 * lanes;
    const Index vectors = steps_back ? 2 * ceil_div(columns, 2 * lanes) : ceil_div(columns, lanes);
    const Index partial_vectors = steps_back ? 0 : ceil_div(columns % (2 * lanes), lanes);
    const Index constants = std::ranges::count_if(operands(), [&](const Track& track) {
        return track.byte_strides[0] == 0 && track.byte_strides[column_axes_] != 0;
    });
    // A row starts while the arithmetic of the one before is still going on.
    const double start =
        per_row + per_constant * as_double(constants) - per_instruction * mapper.cost * as_double(vectors);
    double saved = std::max(start, 0.0) + per_row * (mapper.passes - 1) +
                   per_partial_vector * mapper.passes * as_double(partial_vectors) +
                   step * (as_double(vectors) - as_double(columns) / as_double(lanes));
    for (std::size_t k = 0; k < tracks.size(); ++k) {
        const Track& track = tracks[k];
        if (!fits_rows(track, column_axes_) || fits_rows(track, column_axes_ + 1)) continue;
        // One that no other axis moves is packed only once.
        const bool moves = std::any_of(track.byte_strides + column_axes_, track.byte_strides + rank,
                                       [](Index stride) { return stride != 0; });
        if (moves || extents[column_axes_] < many_rows)
            saved -= cycles_to_pack_row(track, columns, k < work.operands.size() && work.operands[k].distant);
    }
    return saved > 0;
}

void MapBlocks::shorten_rows(const Work& work) {
    column_axes_ = 1;
    for (Track& track : tracks) {
        track.packed = !fits_rows(track, 1);
        track.twin = nullptr;
    }
    find_twins(work);
}

/// Makes a block hold `wanted` elements in a row of `track`.
void MapBlocks::lengthen_runs(const Track& track, Index wanted) {
    PerAxis moving;
    for (Index axis = 0; axis < rank; ++axis)
        moving.push_back(track.byte_strides[axis] == 0 ? 1 : extents[axis]);
    for (const Index axis : axes_by(moving, track.byte_strides)) {
        chunks[axis] = std::max(chunks[axis], even_piece(extents[axis], wanted, run_multiple));
        chunks[axis] = std::min(chunks[axis], extents[axis]);
        wanted /= chunks[axis];
        if (wanted <= 1) return;
    }
}

void MapBlocks::choose_chunks(Index side, Index least) {
    for (Index axis = 0; axis < rank; ++axis) chunks[axis] = axis + 1 < column_axes_ ? extents[axis] : 1;
    for (const Track& track : tracks) {
        if (side > 1 && !track.positions && (track.packed || &track == &result())) lengthen_runs(track, side);
    }
    for (const Track* track : scattered()) lengthen_runs(*track, std::max<Index>(side, 1));
    Index volume = block_volume();
    for (Index axis = 0; axis < rank && 2 * volume <= least; ++axis) {
        volume /= chunks[axis];
        const Index allowed =
            least / volume >= full_row ? least / volume / full_row * full_row : least / volume;
        chunks[axis] = std::clamp(allowed, chunks[axis], extents[axis]);
        volume *= chunks[axis];
    }
}

void MapBlocks::widen_rows(Index least_columns) {
    if (chunks[0] >= least_columns) return;
    chunks[0] = ceil_div(extents[0], std::max<Index>(extents[0] / least_columns, 1));
}

/// From the L3 cache, Zen 5 transposes a third faster with only the kernel's own fetches.
bool MapBlocks::comes_by_itself(const Work& work) const {
    return machine().is_late_zen && !work.crowds_l3 && !work.fetches && scattered_count_ > 0 &&
           is_transposed(*scattered_[0]);
}

bool MapBlocks::is_transposed(const Track& track) const {
    return track.packed && !track.positions && std::abs(track.byte_strides[0]) > cache_line &&
           std::count(track.byte_strides, track.byte_strides + rank, track.size) > 0;
}

/// The transposition's stores then overlap its loads, and the loop finds the result in the nearest cache.
void MapBlocks::choose_operand_in_result(const Work& work) {
    const Track& out = result();
    if (copies_ || !work.apart || work.beyond_caches || work.streaming || out.packed ||
        out.size < narrowest_element || rank == column_axes_ || crowds_sets(out.byte_strides[column_axes_]))
        return;
    for (Track& track : operands()) {
        const bool is_shared = track.twin || std::ranges::count(tracks, &track, &Track::twin) > 0;
        if (!is_transposed(track) || is_shared || track.size != out.size ||
            std::count(track.byte_strides, track.byte_strides + rank, 0) > 0)
            continue;
        std::copy_n(out.byte_strides, rank, track.buffer_strides);
        in_result_ = &track;
        return;
    }
}

}  // namespace weft::detail
