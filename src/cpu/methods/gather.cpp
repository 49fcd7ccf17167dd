// Reads a table at the positions that another operand holds.
#include <cstring>

#include "core/element_dispatch.hpp"
#include "cpu/methods/lookahead.hpp"
#include "cpu/methods/method.hpp"
#include "ops/index_rules.hpp"

namespace weft::detail {
namespace {

/// Shorter rows of single elements are better walked down.
constexpr Index shortest_row = 4;
constexpr double cycles_per_index = 4;
constexpr double cycles_per_copied_row = 12;
constexpr double cycles_per_copied_byte = 0.1;

/// A table of up to so many L2 caches is not far.
constexpr Index near_l2_caches = 4;
/// A longer row is worth a call of `memcpy`, and the processor's own prefetcher follows it.
constexpr Index longest_short_row = 256;

/// Addresses, or the steps between them.
struct Places {
    Index out, table, indices;

    bool operator==(const Places&) const = default;
    Places operator*(Index count) const { return {out * count, table * count, indices * count}; }
    void operator+=(const Places& step) {
        *this = {out + step.out, table + step.table, indices + step.indices};
    }
};

/// `bytes` must be at least `Piece`. The last piece may overlap the one before.
template <Index Piece>
void copy_in_pieces(std::byte* to, const std::byte* from, Index bytes) {
    for (Index at = 0; at < bytes - Piece; at += Piece) std::memcpy(to + at, from + at, Piece);
    std::memcpy(to + bytes - Piece, from + bytes - Piece, Piece);
}

/// Goes through planes of two axes of the result, so that a short row has no start-up of its own.
template <Index Size>
class Gathering {
public:
    Gathering(const Stage& stage, const Work& work)
        : stage_(stage),
          work_(work),
          gather_(stage.as<op::Gather>()),
          outer_(work.extents.part(0, stage.rank)),
          extent_(static_cast<std::uint64_t>(stage.extents.back())),
          wrap_(gather_.fills || stage.inputs[1].source.type == ElementType::uint64 ? 0
                                                                                    : stage.extents.back()),
          pitch_(work.operands[0].byte_strides[stage.rank]) {
        std::tie(columns_, along_) = take_last_axis();
        std::tie(rows_, down_) = take_last_axis();
        std::tie(planes_, onward_) = take_last_axis();
        if (!copies_rows() && columns_ < shortest_row && rows_ > columns_) {
            std::swap(columns_, rows_);
            std::swap(along_, down_);
        }
    }

    void run() const {
        const Index bytes = columns_ * Size;
        if (work_.operands[1].size == 1) {
            for_each_plane([&](Places at) { pick_by_bytes(at); });
        } else if (!copies_rows()) {
            const bool fetches = fetches_elements();
            for_each_plane(
                [&](Places at) { fetches ? pick_far_elements(at) : pick_elements(at, rows_, columns_); });
        } else if (bytes > longest_short_row) {
            copy_rows<0>();
        } else if (bytes >= 16) {
            copy_rows<16>();
        } else {
            bytes >= 8 ? copy_rows<8>() : bytes >= 4 ? copy_rows<4>() : copy_rows<1>();
        }
    }

private:
    template <class Visit>
    [[gnu::always_inline]] void for_each_plane(const Visit& visit) const {
        const Places onward = onward_;
        PerAxis index(outer_.size(), 0);
        do {
            Places at{work_.result.at(index), work_.operands[0].at(index), work_.operands[1].at(index)};
            for (Index planes = planes_; planes > 0; --planes, at += onward) visit(at);
        } while (advance(index, outer_));
    }

    bool copies_rows() const { return along_.indices == 0 && along_.table == Size && along_.out == Size; }

    Index table_bytes() const { return stage_.extents.back() * std::abs(pitch_); }
    bool jumps_far() const { return cycles_per_jump(as_double(table_bytes())) > 0; }

    /// With the indices at hand, the processor itself overlaps enough reads of a table that is not far.
    bool fetches_elements() const {
        return jumps_far() &&
               (work_.operands[1].uncached || table_bytes() > near_l2_caches * machine().l2_bytes);
    }

    /// Whether each row has a table of its own, and picks from most of its lines, but in no order.
    bool fetches_next_table() const {
        return work_.operands[0].distant && down_.table != 0 && along_.table == 0 && pitch_ == Size &&
               table_bytes() > longest_short_row && table_bytes() <= columns_ * cache_line && !jumps_far();
    }

    /// The extent and the steps of the last axis that is longer than 1, with those before it that it runs
    /// on into. They leave `outer_`.
    std::pair<Index, Places> take_last_axis() {
        Index extent = 1;
        Places steps{};
        for (Index axis = outer_.size(); axis-- > 0;) {
            if (outer_[axis] == 1) continue;
            const Places own{work_.result.byte_strides[axis], work_.operands[0].byte_strides[axis],
                             work_.operands[1].byte_strides[axis]};
            if (extent == 1) {
                steps = own;
            } else if (own != steps * extent) {
                break;
            }
            extent *= std::exchange(outer_[axis], 1);
        }
        return {extent, steps};
    }

    [[gnu::noinline]] void fill_or_fail(const Places at) const {
        if (!gather_.fills) {
            fail_index(stage_.name, *pointer_to<Index>(at.indices), stage_.inputs[1].source.type,
                       gather_.axis, stage_.extents.back());
        }
        std::memcpy(pointer_to(at.out), gather_.fill.data(), Size);
    }

    // The members are copied, since a store of bytes might change them as far as the compiler knows.

    [[gnu::always_inline]] void pick(const Places at, Index wrap, std::uint64_t extent, Index pitch) const {
        if (const auto row = from_front(*pointer_to<Index>(at.indices), wrap); row < extent) [[likely]] {
            std::memcpy(pointer_to(at.out), pointer_to(at.table + static_cast<Index>(row) * pitch), Size);
        } else {
            fill_or_fail(at);
        }
    }

    /// By adjacent indices, to adjacent places. It stops at one that is negative or bad, and says where.
    [[gnu::always_inline]] static Index pick_line(const Places at, Index count, std::uint64_t extent,
                                                  Index pitch) {
        const auto* const indices = pointer_to<std::uint64_t>(at.indices);
        std::byte* const out = pointer_to(at.out);
        const std::byte* const table = pointer_to(at.table);
        Index done = 0;
#pragma GCC unroll 4
        for (; done < count; ++done) {
            if (indices[done] >= extent) break;
            std::memcpy(out + done * Size, table + static_cast<Index>(indices[done]) * pitch, Size);
        }
        return done;
    }

    [[gnu::noinline]] void pick_elements(Places first, Index rows, Index columns) const {
        const Places along = along_, down = down_;
        const Index pitch = pitch_, wrap = wrap_;
        const std::uint64_t extent = extent_;
        const bool is_usual = along.indices == sizeof(Index) && along.table == 0 && along.out == Size;
        const Index fetched_bytes = fetches_next_table() ? table_bytes() : 0;
        for (; rows > 0; --rows, first += down) {
            constexpr int into_l2 = 2;
            for (Index at = 0; at < fetched_bytes; at += cache_line)
                __builtin_prefetch(pointer_to(first.table + down.table + at), 0, into_l2);
            Index done = !is_usual       ? 0
                         : pitch == Size ? pick_line(first, columns, extent, Size)
                                         : pick_line(first, columns, extent, pitch);
            for (Places at{first.out + done * Size, first.table, first.indices + done * along.indices};
                 done < columns; ++done, at += along) {
                pick(at, wrap, extent, pitch);
            }
        }
    }

    /// Each element fetches for a later one: of its own row, or of a later row if they are short.
    [[gnu::noinline]] void pick_far_elements(Places first) const {
        const Places along = along_, down = down_;
        const Index pitch = pitch_, wrap = wrap_;
        const std::uint64_t extent = extent_;
        const bool is_long = columns_ > 2 * elements_ahead;
        const Index late_rows = is_long ? 0 : std::min(ceil_div(elements_ahead, columns_), rows_);
        const Index late_columns = is_long ? elements_ahead : 0, columns = columns_ - late_columns;
        const Places lead = is_long ? along * late_columns : down * late_rows;
        for (Index rows = rows_ - late_rows; rows > 0; --rows, first += down) {
            Places at = first;
            for (Index done = 0; done < columns; ++done, at += along) {
                __builtin_prefetch(pointer_to(at.indices + indices_ahead * along.indices));
                __builtin_prefetch(
                    entry_at(at.table + lead.table, *pointer_to<Index>(at.indices + lead.indices), pitch));
                pick(at, wrap, extent, pitch);
            }
            if (is_long) pick_elements(at, 1, late_columns);
        }
        pick_elements(first, late_rows, columns);
    }

    /// For indices that are bytes, which `read_bytes_unconverted` only gives to a table that they cannot
    /// miss.
    [[gnu::noinline]] void pick_by_bytes(Places first) const {
        const Places along = along_, down = down_;
        const Index columns = columns_, pitch = pitch_;
        const auto pick_row = [columns](Places at, const Places step, Index apart) {
#pragma GCC unroll 8
            for (Index k = 0; k < columns; ++k, at += step)
                std::memcpy(pointer_to(at.out),
                            pointer_to(at.table + *pointer_to<std::uint8_t>(at.indices) * apart), Size);
        };
        constexpr Places adjacent{Size, 0, 1};
        const bool is_usual = along == adjacent && pitch == Size;
        for (Index rows = rows_; rows > 0; --rows, first += down)
            is_usual ? pick_row(first, adjacent, Size) : pick_row(first, along, pitch);
    }

    /// With a `Piece` of 0, each row is one call.
    template <Index Piece>
    [[gnu::noinline]] void copy_rows() const {
        const Places down = down_;
        const Index bytes = columns_ * Size, pitch = pitch_, wrap = wrap_;
        const std::uint64_t extent = extent_;
        const bool fetches = Piece != 0 && jumps_far();
        for_each_plane([=, this, height = rows_](Places at) {
            for (Index rows = height; rows > 0; --rows, at += down) {
                if (fetches && rows > rows_ahead) {
                    const Index later = *pointer_to<Index>(at.indices + rows_ahead * down.indices);
                    const Index table = at.table + rows_ahead * down.table;
                    __builtin_prefetch(entry_at(table, later, pitch));
                    __builtin_prefetch(entry_at(table + bytes - 1, later, pitch));
                }
                const auto row = from_front(*pointer_to<Index>(at.indices), wrap);
                if (row >= extent) [[unlikely]] {
                    for (Index done = 0; done < bytes; done += Size)
                        fill_or_fail({at.out + done, at.table, at.indices});
                    continue;
                }
                const std::byte* const from = pointer_to(at.table + static_cast<Index>(row) * pitch);
                if constexpr (Piece == 0) {
                    std::copy_n(from, bytes, pointer_to(at.out));
                } else {
                    copy_in_pieces<Piece>(pointer_to(at.out), from, bytes);
                }
            }
        });
    }

    const Stage& stage_;
    const Work& work_;
    const op::Gather& gather_;
    PerAxis outer_;  // the extents of the result, but for the three below
    std::uint64_t extent_;
    Index wrap_, pitch_;
    Index columns_, rows_, planes_;
    Places along_, down_, onward_;
};

void run(const Stage& stage, const Work& work) {
    with_size(stage.size, [&](auto element) { Gathering<element.value>(stage, work).run(); });
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const double count = volume(box.part(0, stage.rank));
    if (stage.rank == 0 || stage.inputs[1].strides[stage.rank - 1] != 0) return {count * cycles_per_index};
    return {count * (cycles_per_copied_byte * as_double(stage.size) +
                     cycles_per_copied_row / as_double(box[stage.rank - 1]))};
}

}  // namespace

template <>
Method method_for<op::Gather>() {
    return {.run = run, .cost = cost, .looks_up = true};
}

}  // namespace weft::detail
