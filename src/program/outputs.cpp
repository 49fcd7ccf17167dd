// Decides which stage writes each destination, and what must run before it.
//
// The nodes with destinations, the writers, come last. What reads a destination must see its old values.
// So a writer that reads its own, other than each element where it writes it, goes through a temporary; so
// does one of each cycle of writers that read each other's. Every other reader gets the writer as an
// overwriter, which the planner keeps after it.
#include <map>

#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// `destination` over the axes of `producer`, if `copy` reads each of its elements just once.
std::optional<Input> seen_from(const Stage& producer, const Node& copy) {
    Operand destination{copy.destination->source, copy.stage.extents, copy.destination->strides};
    Operand value{copy.stage.inputs[0].source, copy.stage.extents, copy.stage.inputs[0].strides};
    for (Index axis = 0; axis < value.rank(); ++axis) {
        if (value.strides[axis] >= 0) continue;
        const Index extent = value.extents[axis];
        for (Operand* array : {&destination, &value}) *array = narrowed(*array, axis, extent - 1, extent, -1);
    }
    PerAxis order = axes_by(value.extents, value.strides.begin());
    std::ranges::reverse(order);
    destination = permuted(destination, order);
    if (value.strides.pick(order) != dense_strides(destination.extents) ||
        destination.extents.product() != producer.result_count()) {
        return std::nullopt;
    }
    auto strides = reshaped_strides(destination, producer.result_extents());
    if (!strides) return std::nullopt;
    for (Index axis = 0; axis < producer.rank; ++axis) {
        if (producer.extents[axis] == 1) (*strides)[axis] = 0;
    }
    return Input{destination.source, *strides};
}

/// Only a map is fast at writing rows whose elements are not adjacent.
bool can_write(const Stage& stage, const Input& destination) {
    Index last = stage.rank - 1;
    while (last >= 0 && stage.extents[last] == 1) --last;
    const bool updates = stage.is<op::Scatter>() && stage.as<op::Scatter>().in_place;
    return stage.is<op::Map>() || updates || last < 0 || destination.strides[last] == 1;
}

bool is_same_place(const Input& a, const Input& b) {
    return a.source.number == b.source.number && a.source.offset == b.source.offset &&
           a.source.size == b.source.size && a.strides == b.strides;
}

Node copy_node(const Input& input, const PerAxis& extents) {
    Node node;
    node.stage.reset(op::Map{}, "copy", input.source.type, extents, extents.size());
    node.stage.formula = copying_formula(input.source.type);
    node.stage.inputs.push_back(input);
    return node;
}

class Placer {
public:
    explicit Placer(Program& program) : program_(program), is_read_(program.overlaps.size()) {
        for (Index node = 0; node < program.size(); ++node) {
            (program[node].destination ? writers_ : order_).push_back(node);
        }
        for (const std::vector<Index>& destinations : program.overlaps) {
            for (const Index slot : destinations) is_read_[static_cast<std::size_t>(slot)] = true;
        }
    }

    void run() {
        std::vector<Index> writers;
        for (Index writer : writers_) {
            if (is_read_[static_cast<std::size_t>(slot_of(writer))]) {
                writer = protect_from_itself(writer);
                program_[writer].destination_is_read = true;
            }
            if (const Index last = hand_to_producer(writer); last != no_node) writers.push_back(last);
        }
        writers_ = std::move(writers);
        order_writers();
        // A producer that has become a writer is in the order twice, and belongs in the later place.
        std::erase_if(order_, [&](Index node) { return program_[node].destination_is_read; });
        order_.insert(order_.end(), writers_.begin(), writers_.end());
        program_.arrange(order_);
        note_overwriters();
    }

private:
    Index slot_of(Index writer) const { return program_[writer].destination->source.number; }

    bool overlaps(const Input& input, Index slot) const {
        return std::ranges::binary_search(program_.overlapped_by(input), slot);
    }

    /// Whether `stage` may write `destination` while it reads `input`.
    bool is_safe(const Stage& stage, const Input& input, const Input& destination) const {
        return !overlaps(input, destination.source.number) ||
               (stage.is<op::Map>() && is_same_place(input, destination));
    }

    /// Parts computing from writing, so that `writer` reads nothing in memory. Returns what now writes.
    Index split(Index writer) {
        const Stage& stage = program_[writer].stage;
        if (stage.is_copy() && producer_of(stage.inputs[0]) != no_node) return writer;
        Node copy = copy_node(whole_result(program_, writer), stage.result_extents());
        copy.destination = std::exchange(program_[writer].destination, std::nullopt);
        copy.destination_is_read = std::exchange(program_[writer].destination_is_read, false);
        program_[writer].readers = 1;
        std::erase(order_, writer);
        order_.push_back(writer);
        return program_.append(std::move(copy));
    }

    Index through_temporary(Index writer) {
        const Index copy = split(writer);
        program_[producer_of(program_[copy].stage.inputs[0])].finishes_first = true;
        return copy;
    }

    /// The bytes that would be written out in full, because their stages must finish before `writer` starts.
    Index bytes_before(Index writer) const {
        const Node& last = program_[writer];
        Index bytes = 0;
        for (const Index node : order_) {
            const Stage& stage = program_[node].stage;
            const auto is_out_of_step = [&](const Input& input) {
                return overlaps(input, slot_of(writer)) &&
                       !(stage.has_formula() && volume(stage.extents) == volume(last.stage.extents) &&
                         matching_axes(input, stage.extents, *last.destination, last.stage.extents));
            };
            if (std::ranges::any_of(stage.inputs, is_out_of_step)) bytes += stage.result_bytes();
        }
        return bytes;
    }

    /// Copies the operands that `writer` would overwrite too soon, or else its result: whichever is less.
    Index protect_from_itself(Index writer) {
        Index bytes = writers_.size() == 1 ? bytes_before(writer) : 0;
        std::vector<std::pair<std::size_t, PerAxis>> unsafe;
        const Stage& stage = program_[writer].stage;
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            if (is_safe(stage, input, *program_[writer].destination)) continue;
            PerAxis moving = stage.extents;
            for (Index axis = 0; axis < moving.size(); ++axis) {
                if (input.strides[axis] == 0) moving[axis] = 1;
            }
            bytes += moving.product() * input.source.size;
            unsafe.emplace_back(k, moving);
        }
        if (bytes >= stage.result_bytes()) return through_temporary(writer);
        if (!unsafe.empty())
            program_.note_rewrite("a small operand is copied, and not the result that overlaps it");
        for (const auto& [k, moving] : unsafe) {
            const Index copy = program_.append(copy_node(program_[writer].stage.inputs[k], moving));
            program_[copy].finishes_first = true;
            program_[copy].readers = 1;
            order_.push_back(copy);
            program_[writer].stage.inputs[k] = whole_result(program_, copy);
        }
        return writer;
    }

    /// If `writer` only copies a result, lets that be written in its place. Returns the node that must be
    /// among the last, if any.
    Index hand_to_producer(Index writer) {
        Node& copy = program_[writer];
        if (!copy.stage.is_copy() || producer_of(copy.stage.inputs[0]) == no_node) return writer;
        const Index producer = producer_of(copy.stage.inputs[0]);
        Node& node = program_[producer];
        const std::optional<Input> direct = seen_from(node.stage, copy);
        if (!direct || node.destination || node.finishes_first || !can_write(node.stage, *direct))
            return writer;
        // Its other readers would read the destination, by the strides of the result.
        const bool is_dense = direct->strides == whole_result(program_, producer).strides;
        if (node.readers > 1 && (!is_dense || copy.destination_is_read)) return writer;
        const auto safe = [&](const Input& input) { return is_safe(node.stage, input, *direct); };
        if (!std::ranges::all_of(node.stage.inputs, safe)) return writer;
        node.destination = direct;
        node.destination_is_read = std::exchange(copy.destination_is_read, false);
        copy.destination.reset();
        return node.destination_is_read ? producer : no_node;
    }

    /// Each goes before those whose destinations it reads.
    void order_writers() {
        std::vector<Index> readers(program_.overlaps.size());  // of each destination, among the writers left
        std::map<Index, std::size_t> places;                   // of the writers left, by their slots
        const auto for_each_read = [&](Index writer, const auto& visit) {
            for (const Input& input : program_[writer].stage.inputs) {
                for (const Index slot : program_.overlapped_by(input)) {
                    if (slot != slot_of(writer)) visit(readers[static_cast<std::size_t>(slot)], slot);
                }
            }
        };
        for (const Index writer : writers_) {
            places.emplace(slot_of(writer), places.size());
            for_each_read(writer, [](Index& count, Index) { ++count; });
        }

        std::vector<Index> ordered;
        std::vector<std::size_t> ready;
        const auto release_reads = [&](Index writer) {
            for_each_read(writer, [&](Index& count, Index slot) {
                if (--count == 0 && places.contains(slot)) ready.push_back(places[slot]);
            });
        };
        for (std::size_t k = writers_.size(); k-- > 0;) {
            if (readers[static_cast<std::size_t>(slot_of(writers_[k]))] == 0) ready.push_back(k);
        }
        for (std::size_t breaker = 0; !places.empty();) {
            if (!ready.empty()) {
                ordered.push_back(writers_[ready.back()]);
                ready.pop_back();
                places.erase(slot_of(ordered.back()));
                release_reads(ordered.back());
            } else if (Index& writer = writers_[breaker++]; places.contains(slot_of(writer))) {
                release_reads(writer);
                writer = split(writer);
            }
        }
        writers_ = std::move(ordered);
    }

    void note_overwriters() {
        std::map<Index, Index> writers;  // by slot
        for (Index node = 0; node < program_.size(); ++node) {
            if (program_[node].destination) writers[slot_of(node)] = node;
        }
        for (Index node = 0; node < program_.size(); ++node) {
            std::vector<Index>& overwriters = program_[node].overwriters;
            for (const Input& input : program_[node].stage.inputs) {
                for (const Index slot : program_.overlapped_by(input)) {
                    const Index writer = writers.at(slot);
                    if (writer != node && std::ranges::count(overwriters, writer) == 0)
                        overwriters.push_back(writer);
                }
            }
        }
    }

    Program& program_;
    std::vector<bool> is_read_;  // for each slot that is a destination's
    std::vector<Index> order_;   // of the nodes that come before the writers
    std::vector<Index> writers_;
};

}  // namespace

void place_outputs(Program& program) { Placer(program).run(); }

}  // namespace weft::detail
