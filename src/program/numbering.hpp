// Turns the stages of some assignments into a key, and into the arguments that a program of that key takes.
#pragma once

#include "program/hashing.hpp"
#include "program/overlap.hpp"
#include "program/program.hpp"

namespace weft::detail {

/// A map over the extents of its destination, which no other stage reads.
struct Write {
    const Stage* value;
    OperandRef destination;
};

/// It keeps its lists from one use to the next, so a repeated statement allocates nothing.
class Numbering {
public:
    /// Merges equal stages. Throws `ValueError` if destinations overlap. `writes` are not empty, and must
    /// live while `program` may be called.
    void take(std::span<const Write> writes);

    /// All that `program` depends on: structure, extents, strides, overlap, and the `KnownConstant`s.
    std::span<const Word> key() const { return {key_.data(), key_size_}; }
    Arguments arguments() const { return {slots_, constants_}; }
    Program program() const;

    /// The stages that were found, before any were merged.
    std::size_t stage_count() const { return found_.size(); }

private:
    /// A stage. Its inputs' entries in `edges_` begin at `first_edge`.
    struct Found {
        const Stage* stage;
        std::size_t first_edge;
        std::int32_t node;
    };
    /// An input whose stage is still to be found.
    struct Pending {
        std::uint64_t serial;
        const Stage* stage;
        std::size_t edge;
        auto operator<=>(const Pending&) const = default;
    };
    /// A stage that equals no earlier one. Its words in the key, from `first_key` on, say what it computes.
    struct Distinct {
        const Found* found;
        std::size_t first_key, key_size;
        std::size_t first_word;
    };

    void find_stages();
    void add_found(const Stage& stage);
    void number(Found& found, bool may_merge);
    std::int32_t slot_of(const Source& source);
    void note_constants();
    std::size_t first_equal_to(std::size_t word, ElementType type);
    void note_overlaps();
    void note_neighbours();
    Word* extend_key(std::size_t most_words);
    Footprint footprint_of_write(std::size_t k) const;

    std::span<const Write> writes_;
    std::vector<Found> found_;  // the latest first
    std::vector<Pending> heap_;
    std::vector<std::int32_t> edges_;  // for each input: its place in `found_`, and later its node or slot
    std::vector<Distinct> nodes_;
    std::vector<std::int32_t> destination_slots_;
    std::vector<std::pair<std::int32_t, std::int32_t>> overlaps_;    // a slot that is read, and one written
    std::vector<std::pair<Interval, std::int32_t>> large_reads_;     // and their slots
    std::vector<std::pair<std::int32_t, std::int32_t>> neighbours_;  // a slot, and the lowest in its array
    std::vector<Source::Kind> slot_kinds_;
    std::vector<Index> slots_;
    std::vector<Word> constants_;
    std::vector<KnownConstant> known_constants_;
    std::vector<Word> key_;
    std::size_t key_size_ = 0;
    NumberTable node_table_, slot_table_, constant_table_;
    IntervalIndex destinations_;
};

}  // namespace weft::detail
