// Turns the stages of some assignments into a key, and into the arguments that a program of that key takes.
#include "program/numbering.hpp"

#include <cstring>
#include <weft/core/errors.hpp>

#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// Whether input `k`, which is a stage's result, needs none of it.
bool reads_nothing(const Stage& stage, std::size_t k) {
    const Input& input = stage.inputs[k];
    const AxisList& extents = stage.read_extents(k);
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] == 0 && input.strides[axis] != 0) return true;
    }
    return input.source.stage()->result_count() == 0;
}

/// Views of this size are neighbours if one is the other shifted by at most this part of itself. Only then
/// does it matter to the caches, and a slice that moves further should not need a new plan.
constexpr Index least_neighbour_bytes = 1 << 20;
constexpr Index shifts_in_array = 8;

/// On the GPU, how an array is aligned decides how it is read.
Index residue_of(const Source& source) {
    const bool matters = source.place == Place::device && source.kind == Source::Kind::memory;
    return matters ? first_address(source) & (widest_alignment - 1) : 0;
}

int small_exponent_in(const Word& word, ElementType type) {
    const auto* const bytes = reinterpret_cast<const std::byte*>(&word);
    const double value = type == ElementType::float32 ? read<float>(bytes) : read<double>(bytes);
    return value == 2 || value == 3 ? static_cast<int>(value) : 0;
}

/// Writes words one after the other, where there is known to be room.
struct KeyWriter {
    Word* next;

    void put(std::integral auto value) { *next++ = static_cast<Word>(value); }
    void put(std::span<const Index> values) {
        for (const Index value : values) put(value);
    }
    /// Several fields in one word, of which only the last may be wider than a byte.
    void put_small(auto... fields) {
        Word word = 0;
        int shift = 0;
        ((word |= static_cast<Word>(fields) << shift, shift += 8), ...);
        put(word);
    }

    template <class Op>
    void put_settings(const Op& settings) {
        if constexpr (!std::is_empty_v<Op>) {
            static_assert(std::has_unique_object_representations_v<Op> && sizeof(Op) % sizeof(Word) == 0,
                          "an operation must be whole words, with no padding and no floating member");
            std::memcpy(next, &settings, sizeof settings);
            next += sizeof settings / sizeof(Word);
        }
    }
};

/// No stage takes more words than this.
std::size_t most_key_words(const Stage& stage) {
    constexpr std::size_t header_words = 8 + sizeof(Operation) / sizeof(Word);
    const auto axes = static_cast<std::size_t>(stage.extents.size());
    return header_words + axes + stage.formula.code.size() + stage.inputs.size() * (2 + 3 * axes);
}

}  // namespace

void Numbering::take(std::span<const Write> writes) {
    writes_ = writes;
    find_stages();

    nodes_.clear();
    slots_.clear();
    slot_kinds_.clear();
    constants_.clear();
    key_size_ = 0;
    node_table_.reset(found_.size());
    slot_table_.reset(edges_.size() + writes.size());
    for (std::size_t k = found_.size(); k-- > 0;) number(found_[k], k >= writes.size());

    destination_slots_.clear();
    for (const auto& [value, destination] : writes) {
        destination_slots_.push_back(slot_of(*destination.source));
        KeyWriter key{extend_key(max_axes + 1)};
        key.put_small(destination.source->place, residue_of(*destination.source), destination_slots_.back());
        key.put({destination.strides, destination.strides + value->rank});
        key_size_ = static_cast<std::size_t>(key.next - key_.data());
    }
    note_constants();
    note_overlaps();
    note_neighbours();
    KeyWriter key{extend_key(overlaps_.size() + neighbours_.size() + 3)};
    for (const auto& [read, written] : overlaps_) key.put(std::int64_t{read} << 32 | written);
    for (const auto& [slot, lowest] : neighbours_) key.put(std::int64_t{slot} << 32 | lowest);
    key.put(neighbours_.size());
    key.put(nodes_.size());
    key.put(writes.size());
    key_size_ = static_cast<std::size_t>(key.next - key_.data());
}

// Taking the latest first brings all the reads of one stage together, and needs no recursion.
void Numbering::find_stages() {
    found_.clear();
    heap_.clear();
    edges_.clear();
    for (std::size_t k = writes_.size(); k-- > 0;) add_found(*writes_[k].value);
    while (!heap_.empty()) {
        std::ranges::pop_heap(heap_);
        const Pending next = heap_.back();
        heap_.pop_back();
        if (next.stage != found_.back().stage) add_found(*next.stage);
        edges_[next.edge] = static_cast<std::int32_t>(found_.size() - 1);
    }
}

void Numbering::add_found(const Stage& stage) {
    found_.push_back({&stage, edges_.size(), no_node});
    for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
        const Stage* const producer = stage.inputs[k].source.stage();
        if (producer && !reads_nothing(stage, k)) {
            heap_.push_back({producer->serial, producer, edges_.size()});
            std::ranges::push_heap(heap_);
        }
        edges_.push_back(no_node);
    }
}

Word* Numbering::extend_key(std::size_t most_words) {
    if (key_.size() < key_size_ + most_words) key_.resize(2 * (key_size_ + most_words));
    return key_.data() + key_size_;
}

void Numbering::number(Found& found, bool may_merge) {
    const Stage& stage = *found.stage;
    Word* const first = extend_key(most_key_words(stage));
    KeyWriter key{first};
    key.put_small(stage.operation.index(), stage.type, stage.role, stage.repeatable, stage.rank,
                  stage.extents.size(), stage.formula.code.size());
    key.put(Word{stage.generation} << max_axes | stage.whole);
    key.put(stage.inputs.size() << 32 | stage.constants.size());
    std::visit([&](const auto& settings) { key.put_settings(settings); }, stage.operation);
    key.put(stage.extents);
    for (const Instruction& instruction : stage.formula.code) key.put(std::bit_cast<Word>(instruction));
    std::int32_t* edge = edges_.data() + found.first_edge;
    for (const auto& [source, strides] : stage.inputs) {
        if (source.kind != Source::Kind::stage) {
            *edge = slot_of(source);
        } else if (*edge != no_node) {
            *edge = found_[static_cast<std::size_t>(*edge)].node;
        }
        key.put_small(source.kind.value, source.type, source.place, residue_of(source), *edge++);
        if (source.kind == Source::Kind::stage) key.put(source.offset);
        key.put(strides);
    }
    for (const Box& domain : stage.domains) {
        key.put(domain.begin);
        key.put(domain.extents);
    }

    const std::span<const Word> words(first, key.next);
    const std::span<const Word> constants(stage.constants.data(), stage.constants.size());
    const auto is_equal = [&](std::size_t node) {
        const Distinct& other = nodes_[node];
        return std::ranges::equal(words, std::span(key_).subspan(other.first_key, other.key_size)) &&
               std::ranges::equal(constants, other.found->stage->constants);
    };
    found.node = may_merge
                     ? node_table_.find_or_add(hash_of(constants, hash_of(words)), nodes_.size(), is_equal)
                     : static_cast<std::int32_t>(nodes_.size());
    if (found.node != std::ssize(nodes_)) return;

    nodes_.push_back({&found, key_size_, words.size(), constants_.size()});
    for (const Word word : constants) constants_.push_back(word);
    // A plan points at these, which may be in a shared library that has since been unloaded.
    key.put(address_of(stage.name));
    key.put(address_of(stage.formula.loops));
    key_size_ = static_cast<std::size_t>(key.next - key_.data());
}

std::int32_t Numbering::slot_of(const Source& source) {
    const Index address = source.kind == Source::Kind::positions ? source.offset : first_address(source);
    const std::int32_t slot = slot_table_.find_or_add(
        static_cast<Word>(address) * hash_multiplier, slots_.size(),
        [&](std::size_t other) { return slots_[other] == address && slot_kinds_[other] == source.kind; });
    if (slot == std::ssize(slots_)) {
        slots_.push_back(address);
        slot_kinds_.push_back(source.kind);
    }
    return slot;
}

// A value that is used twice has brought its scalars twice. A GPU would compile anew whenever two scalars
// happened to meet.
void Numbering::note_constants() {
    known_constants_.resize(constants_.size());
    for (std::size_t word = 0; word < constants_.size(); ++word) known_constants_[word] = {word};
    if (constants_.empty() || writes_[0].destination.source->place == Place::device) return;
    constant_table_.reset(constants_.size());
    for (const Distinct& node : nodes_) {
        const Stage& stage = *node.found->stage;
        if (!may_share_values(stage)) continue;
        const std::span<const Instruction> code = stage.formula.code;
        KeyWriter key{extend_key(code.size())};
        for (const Instruction& step : code) {
            if (step.op == Opcode::constant) {
                const std::size_t word = node.first_word + step.index();
                key.put(known_constants_[word].first_equal = first_equal_to(word, step.type));
            } else if (is_power_by_constant(code, step)) {
                const std::size_t word = node.first_word + code[step.fields[1]].index();
                key.put(known_constants_[word].small_exponent =
                            small_exponent_in(constants_[word], step.type));
            }
        }
        key_size_ = static_cast<std::size_t>(key.next - key_.data());
    }
}

std::size_t Numbering::first_equal_to(std::size_t word, ElementType type) {
    known_constants_[word].type = type;
    const auto count = static_cast<std::size_t>(ceil_div(size_of(type), sizeof(Word)));
    const auto words_at = [&](std::size_t first) { return std::span(constants_).subspan(first, count); };
    const auto is_equal = [&](std::size_t other) {
        return known_constants_[other].type == type && std::ranges::equal(words_at(word), words_at(other));
    };
    return static_cast<std::size_t>(constant_table_.find_or_add(hash_of(words_at(word)), word, is_equal));
}

Footprint Numbering::footprint_of_write(std::size_t k) const {
    const auto& [value, destination] = writes_[k];
    return footprint_of(*destination.source, value->extents, destination.strides);
}

void Numbering::note_overlaps() {
    const auto interval_of_write = [&](std::size_t k) {
        const auto& [value, destination] = writes_[k];
        return interval_of(*destination.source, value->extents, destination.strides);
    };
    destinations_.assign(writes_.size(), interval_of_write);
    for (std::size_t k = 1; k < writes_.size(); ++k) {
        destinations_.for_each_meeting(interval_of_write(k), [&](std::size_t other) {
            if (other < k && may_overlap(footprint_of_write(other), footprint_of_write(k))) {
                fail<ValueError>("into: destinations ", other, " and ", k, " overlap");
            }
        });
    }

    overlaps_.clear();
    large_reads_.clear();
    for (const Distinct& node : nodes_) {
        const Stage& stage = *node.found->stage;
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            const AxisList& extents = stage.read_extents(k);
            const std::int32_t slot = edges_[node.found->first_edge + k];
            const Interval read = interval_of(input.source, extents, input.strides.begin());
            if (read.end - read.first >= least_neighbour_bytes) large_reads_.emplace_back(read, slot);
            destinations_.for_each_meeting(read, [&](std::size_t write) {
                if (slot == destination_slots_[write] ||
                    may_overlap(footprint_of(input.source, extents, input.strides.begin()),
                                footprint_of_write(write))) {
                    overlaps_.emplace_back(slot, destination_slots_[write]);
                }
            });
        }
    }
    std::ranges::sort(overlaps_);
    overlaps_.erase(std::unique(overlaps_.begin(), overlaps_.end()), overlaps_.end());
}

void Numbering::note_neighbours() {
    neighbours_.clear();
    std::ranges::sort(large_reads_, {},
                      [](const auto& read) { return std::pair(read.first.first, read.second); });
    for (auto lowest = large_reads_.begin(), read = lowest; read != large_reads_.end(); ++read) {
        const auto [first, end] = lowest->first;
        if (read->first.first - first > (end - first) / shifts_in_array) lowest = read;
        if (read->second != lowest->second) neighbours_.emplace_back(read->second, lowest->second);
    }
    std::ranges::sort(neighbours_);
}

Program Numbering::program() const {
    const auto numbered = [](const Source& source, std::int32_t number) {
        const Index offset = source.kind == Source::Kind::stage ? source.offset : 0;
        return Source{{},           pointer_to(residue_of(source)),
                      offset,       source.kind,
                      source.type,  source.size,
                      source.place, number};
    };
    Program program;
    program.nodes.reserve(nodes_.size());
    for (const Distinct& node : nodes_) {
        Stage& stage = program.nodes.emplace_back(Node{*node.found->stage, node.first_word, {}}).stage;
        const std::int32_t* edge = edges_.data() + node.found->first_edge;
        for (Input& input : stage.inputs) input.source = numbered(input.source, *edge++);
        stage.constants.clear();
        stage.also_reads.clear();
        stage.definition.reset();
        if (stage.has_formula() && !stage.own_code) {
            const FormulaRef typed = stage.formula;
            stage.set_code({typed.code.begin(), typed.code.end()});
            stage.formula.loops = typed.loops;
        }
    }
    for (std::size_t k = 0; k < writes_.size(); ++k) {
        const auto& [source, strides] = writes_[k].destination;
        Node& node = program.nodes[nodes_.size() - writes_.size() + k];
        node.destination = {numbered(*source, destination_slots_[k]),
                            PerAxis(std::span(strides, strides + node.stage.rank))};
        for (Index axis = 0; axis < node.stage.rank; ++axis) {
            if (node.stage.extents[axis] == 1) node.destination->strides[axis] = 0;
        }
    }
    program.constants = known_constants_;
    program.overlaps.resize(slots_.size());
    for (const auto& [read, written] : overlaps_) {
        program.overlaps[static_cast<std::size_t>(read)].push_back(written);
    }
    program.neighbours.insert(neighbours_.begin(), neighbours_.end());
    program.drop_unused();
    return program;
}

}  // namespace weft::detail
