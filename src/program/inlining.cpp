// Merges chains of maps into single formulas, which then run in the interpreter.
//
// Each `Expr` is a map of its own, so `h = h * a; h = h + b;` is two. Run one after the other they would
// pass every value through memory. A map joins its host, the map or the fold that reads it directly or
// through others that joined, if all those reads are of the same element and none is read twice.
#include <weft/functions/functions.hpp>

#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/overlap.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// Numbering the values of a formula takes time in the square of this.
constexpr std::size_t longest_formula = 192;
/// All that a formula reads must exist at once, and each array is a stream for the prefetcher.
constexpr std::size_t most_arrays = 24;

/// What reads a node, as far as it has been seen.
struct Reading {
    enum { unseen, once, variously } state = unseen;
    Index host = no_node;
    const Input* input = nullptr;  // over the host's axes
};

/// A stage, and the maps that have joined it.
struct Host {
    std::vector<Index> members;  // the latest first
    std::size_t length = 0;
    std::size_t arrays = 0;
};

class Inliner {
public:
    explicit Inliner(Program& program)
        : program_(program),
          readings_(program.nodes.size()),
          hosts_(program.nodes.size()),
          values_(program.nodes.size(), Instruction::unused) {}

    void run() {
        for (Index node = program_.size(); node-- > 0;) {
            const Index host = join_host(node) ? at(readings_, node).host : node;
            note_inputs(node, host);
        }
        for (Index node = 0; node < program_.size(); ++node) {
            if (at(hosts_, node).members.size() > 1) merge(program_[node], at(hosts_, node).members);
        }
    }

private:
    template <class T>
    static T& at(std::vector<T>& list, Index node) {
        return list[static_cast<std::size_t>(node)];
    }

    /// If it may, puts the inputs of `node` over the axes of its host.
    bool join_host(Index node) {
        Stage& stage = program_[node].stage;
        const Reading& reading = at(readings_, node);
        if (stage.role != Role::inlined || reading.state != Reading::once) return false;
        const Stage& host = program_[reading.host].stage;
        const Host& load = at(hosts_, reading.host);
        if (!(host.is<op::Map>() || may_join_fold(stage, host, load)) ||
            !is_nested(host.extents, reading.input->strides.begin()) ||
            load.length + stage.formula.code.size() > longest_formula ||
            load.arrays + stage.inputs.size() > most_arrays + 1) {
            return false;
        }
        const Coordinates map = coordinates_of(*reading.input, host.extents, stage);
        decltype(stage.inputs) inputs;
        for (const Input& inner : stage.inputs) {
            auto input = read_through(map, stage, inner);
            if (!input) return false;
            inputs.push_back(std::move(*input));
        }
        stage.inputs = std::move(inputs);
        --at(hosts_, reading.host).arrays;
        return true;
    }

    /// The compiled loops of neither would serve for the whole, so there must be none to lose.
    static bool may_join_fold(const Stage& map, const Stage& host, const Host& load) {
        if (!host.is<op::Fold>() || host.as<op::Fold>().user) return false;
        return load.members.size() > 1 ||
               (!map.formula.loops && (host.formula.copies() || !host.formula.loops));
    }

    void note_inputs(Index node, Index host) {
        const Stage& stage = program_[node].stage;
        Host& load = at(hosts_, host);
        load.members.push_back(node);
        load.length += stage.formula.code.size();
        for (const Input& input : stage.inputs) {
            if (producer_of(input) == no_node) {
                load.arrays += is_read_by_member(input, load) ? 0 : 1;
                continue;
            }
            Reading& reading = at(readings_, producer_of(input));
            const bool again = reading.host == host && reading.input->strides == input.strides &&
                               reading.input->source.offset == input.source.offset;
            if (again) continue;
            reading = {reading.state == Reading::unseen ? Reading::once : Reading::variously, host, &input};
            ++load.arrays;
        }
    }

    /// Whether a member before the newest reads the slot of `input`.
    bool is_read_by_member(const Input& input, const Host& load) const {
        return std::any_of(load.members.begin(), load.members.end() - 1, [&](Index member) {
            return std::ranges::any_of(program_[member].stage.inputs, [&](const Input& other) {
                return producer_of(other) == no_node && other.source.number == input.source.number;
            });
        });
    }

    void merge(Node& host, const std::vector<Index>& members) {
        Stage& stage = host.stage;
        if (stage.formula.copies() && members.size() == 2) {
            // Nothing is added to the member's formula, so its compiled loops still serve.
            Node& member = program_[members[1]];
            stage.formula = member.stage.formula;
            stage.own_code = member.stage.own_code;
            stage.inputs = member.stage.inputs;
            stage.repeatable = stage.repeatable && member.stage.repeatable;
            host.first_word = member.first_word;
            return;
        }
        FormulaBuilder builder;
        Value result = 0;
        for (auto member = members.rbegin(); member != members.rend(); ++member) {
            result = add_formula(program_[*member], builder);
            if (*member != members[0]) at(values_, *member) = result;
            stage.repeatable = stage.repeatable && program_[*member].stage.repeatable;
        }
        auto [code, inputs] = builder.extract(result);
        stage.set_code(std::move(code));
        stage.inputs.assign(inputs.begin(), inputs.end());
        host.first_word = 0;
    }

    Value add_formula(const Node& node, FormulaBuilder& builder) {
        const auto leaf = [&](const Instruction& instruction) {
            if (instruction.op == Opcode::constant)
                return builder.add(program_.constant_of(node, instruction));
            const Input& input = node.stage.inputs[instruction.index()];
            const bool joined =
                producer_of(input) != no_node && at(values_, producer_of(input)) != Instruction::unused;
            return joined ? at(values_, producer_of(input)) : builder.read(instruction.op, input);
        };
        return builder.add_all(node.stage.formula.code, leaf).back();
    }

    Program& program_;
    std::vector<Reading> readings_;
    std::vector<Host> hosts_;
    std::vector<Value> values_;  // of each node that has joined a host, in that host's formula
};

/// A formula can read what a copy reads, however many others read the copy.
void read_past_copies(Program& program) {
    for (Node& node : program.nodes) {
        if (!node.stage.has_formula()) continue;
        for (Input& input : node.stage.inputs) {
            if (producer_of(input) == no_node) continue;
            const Stage& copy = program[producer_of(input)].stage;
            if (copy.role != Role::inlined || !copy.is_copy()) continue;
            input = read_through(coordinates_of(input, node.stage.extents, copy), copy, copy.inputs[0])
                        .value_or(input);
        }
    }
}

/// `stop_gradient` has done its work, and would cost the interpreter a step.
void drop_stop_gradients(Stage& stage) {
    constexpr Opcode stop = opcode_of<fn::StopGradient>;
    if (stage.formula.loops || std::ranges::count(stage.formula.code, stop, &Instruction::op) == 0) return;
    std::vector<Instruction> code;
    std::vector<Value> values;
    for (Instruction instruction : stage.formula.code) {
        for (Value& argument : instruction.arguments()) argument = values[argument];
        values.push_back(instruction.op == stop ? instruction.fields[0] : static_cast<Value>(code.size()));
        if (instruction.op != stop) code.push_back(instruction);
    }
    stage.set_code(std::move(code));
}

}  // namespace

void inline_maps(Program& program) {
    if (std::ranges::none_of(program.nodes,
                             [](const Node& node) { return node.stage.role == Role::inlined; }))
        return;
    read_past_copies(program);
    program.drop_unused();
    Inliner(program).run();
    program.drop_unused();
    for (Node& node : program.nodes) drop_stop_gradients(node.stage);
}

}  // namespace weft::detail
