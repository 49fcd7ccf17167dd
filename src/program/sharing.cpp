// Computes once what the user has named and used several times.
//
// After `auto s = sigmoid(x)`, the tree of `s * (1 - s)` has two sigmoids, and its compiled loop cannot know
// that they read the same array. With its values numbered, the formula has one. A value that several
// formulas hold becomes a map of its own. Either way the interpreter takes over, so the saving must be clear.
#include <map>
#include <set>
#include <weft/functions/functions.hpp>

#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// What the interpreter adds to a formula's cost: once, and for each function that does not hide it. Those of
/// floating numbers hand their values on in registers, and others through a buffer.
constexpr int cost_of_starting = 4;
constexpr int cost_of_link = 2;
constexpr int cost_of_buffer = 4;
constexpr int least_hiding_cost = 20;
/// For a shared value's map. Its loop and its readers' no longer compute while they wait for memory.
constexpr int cost_of_panel = 14;
/// A cheaper formula, or value, has nothing to share.
constexpr int least_shared_cost = 10;
/// Over all its elements. Less does not pay for making the interpreter ready.
constexpr double least_total_cost = 1 << 16;
/// Numbering them takes time in the square of this.
constexpr std::size_t most_values = 512;

constexpr const char* rewrite_note = "a value that is used several times is computed once";

int interpreted_cost(std::span<const Instruction> code) {
    int cost = cost_of(code) + (code.size() > 1 ? cost_of_starting : 0);
    for (const Instruction& step : code) {
        if (step.is_leaf() || about(step.op).cost >= least_hiding_cost) continue;
        cost +=
            (type_bit(step.type) & (types::floats | types::booleans)) != 0 ? cost_of_link : cost_of_buffer;
    }
    return cost;
}

/// 2 or 3 if `step` of `node` is known to be that power, and otherwise 0.
int small_exponent_of(const Program& program, const Node& node, const Instruction& step) {
    const std::span<const Instruction> code = node.stage.formula.code;
    return is_power_by_constant(code, step) ? program.known(node, code[step.fields[1]]).small_exponent : 0;
}

int running_cost(const Program& program, const Node& node) {
    const FormulaRef& formula = node.stage.formula;
    if (!formula.loops) return interpreted_cost(formula.code);
    int cost = formula.cost;
    for (const Instruction& step : formula.code) {
        if (const int exponent = small_exponent_of(program, node, step))
            cost -= about(step.op).cost - exponent;
    }
    return cost;
}

/// Adds the formula of `node`, over its axes in `order`, and returns its result. Small powers become the
/// products that `pow` makes of them.
Value add_formula(FormulaBuilder& builder, const Program& program, const Node& node, const PerAxis& order) {
    std::vector<Value> values;
    for (Instruction step : node.stage.formula.code) {
        const int exponent = small_exponent_of(program, node, step);
        for (Value& argument : step.arguments()) argument = values[argument];
        const auto times_base = [&](Value factor) {
            return Instruction{
                opcode_of<fn::Multiply>, step.type, {step.fields[0], factor, Instruction::unused}};
        };
        if (exponent != 0) step = times_base(step.fields[0]);
        if (exponent == 3) step = times_base(builder.add(step));
        if (step.op == Opcode::load) {
            const Input& input = node.stage.inputs[step.index()];
            values.push_back(builder.read(step.op, {input.source, input.strides.pick(order)}));
        } else {
            values.push_back(
                builder.add(step.op == Opcode::constant ? program.constant_of(node, step) : step));
        }
    }
    return values.back();
}

/// The reverse of `add_formula`.
void set_formula(Node& node, FormulaBuilder::Extract formula, const PerAxis& order) {
    Stage& stage = node.stage;
    stage.set_code(std::move(formula.code));
    stage.inputs.clear();
    for (const Input& input : formula.inputs) {
        PerAxis strides(stage.extents.size(), 0);
        for (Index k = 0; k < order.size(); ++k) strides[order[k]] = input.strides[k];
        stage.inputs.push_back({input.source, strides});
    }
    node.first_word = 0;
}

/// The axes longer than 1, in the order of the first array that has them all. A fold has put its inner axes
/// last, which this undoes.
PerAxis usual_order(const Stage& stage) {
    std::optional<PerAxis> order;
    for (const Input& input : stage.inputs) {
        if (!order) order = order_in_memory({input.source, stage.extents, input.strides});
    }
    PerAxis axes;
    for (const Index axis : order.value_or(first_axes(stage.extents.size()))) {
        if (stage.extents[axis] > 1) axes.push_back(axis);
    }
    return axes;
}

/// The formulas of some nodes whose spaces have the same extents, in any order, with their values
/// numbered together.
class Pool {
public:
    bool has_room_for(const Stage& stage) const {
        return builder_.code().size() + stage.formula.code.size() <= most_values;
    }

    /// The nodes must come in order.
    void add(const Program& program, Index node) {
        const Stage& stage = program[node].stage;
        PerAxis order = usual_order(stage);
        if (members_.empty()) extents_ = stage.extents.pick(order);
        for (Index* place = order.begin(); const Index extent : extents_) {
            Index* const axis =
                std::ranges::find(place, order.end(), extent, [&](Index k) { return stage.extents[k]; });
            std::rotate(place++, axis, axis + 1);
        }
        members_.push_back({node, order, add_formula(builder_, program, program[node], order)});
    }

    /// If it pays, appends a map for each shared value, and lists it `before` the first node that needs it.
    void share(Program& program, std::vector<std::vector<Index>>& before) && {
        const std::vector<Shared> shared = find_shared();
        if (shared.empty()) return;
        const std::vector<Member> changed = members_that_hold(shared);

        const Index first_map = program.size();
        int saved = 0;
        for (const Shared& each : shared) {
            Node map;
            map.stage.reset(op::Map{}, "map", builder_.code()[each.value].type, extents_, extents_.size());
            set_formula(map, builder_.extract(each.value), first_axes(extents_.size()));
            saved -= interpreted_cost(map.stage.formula.code) + cost_of_panel;
            builder_.read_instead(each.value, whole_result(program, program.append(std::move(map))));
        }
        for (const Member& member : changed) {
            saved += running_cost(program, program[member.node]) -
                     interpreted_cost(builder_.extract(member.result).code);
        }
        if (saved <= 0) return program.nodes.resize(static_cast<std::size_t>(first_map));

        for (const Member& member : changed)
            set_formula(program[member.node], builder_.extract(member.result), member.order);
        for (Index map = first_map; const Shared& each : shared)
            before[static_cast<std::size_t>(each.first_node)].push_back(map++);
    }

private:
    struct Member {
        Index node;
        PerAxis order;
        Value result;
    };

    struct Shared {
        Value value;
        Index first_node;
    };

    /// The formulas that would compute a value, which are those of members and those of shared values.
    struct Holders {
        std::optional<std::size_t> one;
        bool are_several = false;
        Index first_node = std::numeric_limits<Index>::max();

        void add(const Holders& others) {
            if (!others.one) return;
            are_several = are_several || others.are_several || (one && one != others.one);
            one = others.one;
            first_node = std::min(first_node, others.first_node);
        }
    };

    /// Each comes after those that it reads. What a broadcast repeats is left to be hoisted.
    std::vector<Shared> find_shared() const {
        const std::span<const Instruction> code = builder_.code();
        const std::vector<AxisSet> axes = axes_of_values(code, builder_.inputs());
        std::vector<Holders> holders(code.size());
        std::size_t formulas = 0;
        for (const Member& member : members_) holders[member.result].add({formulas++, false, member.node});
        std::vector<Shared> shared;
        for (auto value = static_cast<Value>(code.size()); value-- > 0;) {
            Holders own = holders[value];
            if (own.are_several && axes[value] == axes_between(0, extents_.size()) &&
                cost_of(builder_.extract(value).code) >= least_shared_cost) {
                shared.insert(shared.begin(), {value, own.first_node});
                own = {formulas++, false, own.first_node};
            }
            for (const Value argument : code[value].arguments()) holders[argument].add(own);
        }
        return shared;
    }

    std::vector<Member> members_that_hold(std::span<const Shared> shared) const {
        std::vector<bool> holds(builder_.code().size());
        for (const Shared& each : shared) holds[each.value] = true;
        for (std::size_t value = 0; value < holds.size(); ++value) {
            for (const Value argument : builder_.code()[value].arguments())
                holds[value] = holds[value] || holds[argument];
        }
        std::vector<Member> found;
        std::ranges::copy_if(members_, std::back_inserter(found),
                             [&](const Member& member) { return holds[member.result]; });
        return found;
    }

    PerAxis extents_;
    FormulaBuilder builder_;
    std::vector<Member> members_;
};

}  // namespace

bool may_share_values(const Stage& stage) {
    return (stage.is<op::Map>() || stage.is<op::Fold>()) && stage.formula.cost >= least_shared_cost &&
           volume(stage.extents) * stage.formula.cost >= least_total_cost && !reads_object(stage);
}

void share_within_formulas(Program& program) {
    for (Node& node : program.nodes) {
        if (!may_share_values(node.stage)) continue;
        const PerAxis order = first_axes(node.stage.extents.size());
        FormulaBuilder builder;
        FormulaBuilder::Extract formula = builder.extract(add_formula(builder, program, node, order));
        if (interpreted_cost(formula.code) >= running_cost(program, node)) continue;
        set_formula(node, std::move(formula), order);
        program.note_rewrite(rewrite_note);
    }
}

std::optional<Program> with_shared_maps(const Program& original) {
    if (std::ranges::count_if(original.nodes, may_share_values, &Node::stage) < 2) return std::nullopt;
    Program program = original;
    const Index count = program.size();
    // A stage that a gradient computes again is meant to share nothing with the first.
    std::map<std::pair<std::uint32_t, std::multiset<Index>>, Pool> pools;
    std::vector<std::vector<Index>> before(program.nodes.size());
    for (Index node = 0; node < count; ++node) {
        const Stage& stage = program[node].stage;
        if (!may_share_values(stage)) continue;
        std::multiset<Index> extents(stage.extents.begin(), stage.extents.end());
        extents.erase(1);
        Pool& pool = pools[{stage.generation, std::move(extents)}];
        if (!pool.has_room_for(stage)) std::exchange(pool, {}).share(program, before);
        pool.add(program, node);
    }
    for (auto& [space, pool] : pools) std::move(pool).share(program, before);
    if (program.size() == count) return std::nullopt;

    std::vector<Index> order;
    for (Index node = 0; const std::vector<Index>& maps : before) {
        order.insert(order.end(), maps.begin(), maps.end());
        order.push_back(node++);
    }
    program.arrange(order);
    program.note_rewrite(rewrite_note);
    return program;
}

}  // namespace weft::detail
