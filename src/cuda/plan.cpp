// Turns a program into steps for the GPU. It needs no device.
#include "cuda/plan.hpp"

#include <map>
#include <weft/functions/functions.hpp>

#include "cuda/back_end.hpp"
#include "program/formulas.hpp"
#include "program/overlap.hpp"

namespace weft::detail::cuda {
namespace {

/// Makes a fold of a product that is not for cuBLAS. It then fuses as any other does.
void fold_product(Stage& stage) {
    std::vector<Instruction> code;
    Instruction product{opcode_of<fn::Multiply>, stage.type};
    for (const std::size_t k : {0U, 1U}) {
        const auto last = [&] { return static_cast<Value>(code.size() - 1); };
        code.push_back(Instruction::leaf(Opcode::load, stage.inputs[k].source.type, k));
        if (code.back().type != stage.type)
            code.push_back(
                {conversion_to(stage.type), stage.type, {last(), Instruction::unused, Instruction::unused}});
        product.fields[k] = last();
    }
    code.push_back(product);
    stage.operation = op::Fold{FoldKind::sum};
    stage.set_code(std::move(code));
}

class Planner {
public:
    explicit Planner(Plan& plan)
        : program_(plan.program), steps_(plan.steps), results_(program_.nodes.size()) {
        for (const Group& group : plan.groups) {
            for (const Member& member : group.members) {
                for (const Input& input : member.inputs) {
                    if (producer_of(input) != no_node)
                        result_of(producer_of(input)).last_reader = group.root();
                }
            }
        }
    }

    void add(const Group& group) {
        const Node& node = program_[group.root()];
        const Stage& stage = node.stage;
        Result& result = result_of(group.root());
        steps_.begin_node(group.root());
        if (node.destination) {
            result.array = array_in_slot(*node.destination);
        } else {
            result.array = steps_.temporary(stage.type, stage.result_extents());
            result.part = steps_.keep();
        }
        is_fusable(stage) ? add_fused(group, result.array) : add_alone(stage, result.array);
        steps_.end_node();
        for (const Member& member : group.members) {
            for (const Input& input : member.inputs) {
                if (producer_of(input) == no_node) continue;
                Result& read = result_of(producer_of(input));
                if (read.last_reader == group.root() && read.part.bytes > 0)
                    steps_.give_back(std::exchange(read.part, {}));
            }
        }
    }

private:
    struct Result {
        Array array;
        Space::Part part;  // if it is a temporary
        Index last_reader = no_node;
    };

    Result& result_of(Index node) { return results_[static_cast<std::size_t>(node)]; }

    static Array array_in_slot(const Input& input) {
        const Source& source = input.source;
        const Array array{
            source.kind == Source::Kind::positions ? Array::Kind::positions : Array::Kind::memory,
            source.type,
            {.base = Address::Base::slot, .slot = source.number, .residue = address_of(source.base)},
            {}};
        return array.from(source.offset, input.strides);
    }

    /// Input `k` of `stage`, as it is `seen` over other axes.
    Array array_of(const Stage& stage, std::size_t k, const Input& seen) {
        const Input& own = stage.inputs[k];
        // The indices are read even if the table is empty.
        const PerAxis extents =
            stage.is<op::Gather>() && k == 1 ? stage.result_extents() : PerAxis(stage.read_extents(k));
        if (extents.contains(0) || (own.source.kind == Source::Kind::stage && producer_of(own) == no_node))
            return {Array::Kind::scalar, own.source.type, {}, PerAxis(seen.strides.size(), 0)};
        if (producer_of(own) != no_node)
            return result_of(producer_of(own)).array.from(seen.source.offset, seen.strides);

        Array array = array_in_slot(seen);
        if (array.kind == Array::Kind::positions || own.source.place == Place::device) return array;
        const auto [first, end] = interval_of(own.source, extents, own.strides.begin());
        if (end - first == own.source.size) {
            array.kind = Array::Kind::scalar;
            return array;
        }
        if (own.source.place == Place::host) {
            fail<DeviceError>(stage.name == std::string_view("map") ? "an expression" : stage.name,
                              " mixes the GPU with an array on the host; bring that over with to_device");
        }
        const Address from{.base = Address::Base::slot, .slot = own.source.number, .offset = first};
        const Address to = steps_.temporary(ElementType::uint8, {end - first}).first;
        steps_.add(Upload{to, from, end - first});
        array.first = {.base = Address::Base::arena, .offset = to.offset + array.first.offset - first};
        return array;
    }

    void add_fused(const Group& group, const Array& result) {
        Formula formula(
            result.from(0, joined(result.strides, PerAxis(group.extents.size() - result.strides.size(), 0))),
            steps_.checks);
        std::map<Index, Term> terms;  // of the members
        for (auto member = group.members.rbegin(); member != group.members.rend(); ++member) {
            const Node& node = program_[member->node];
            const Stage& stage = node.stage;
            const auto input = [&](std::size_t k) {
                const auto joined = terms.find(producer_of(member->inputs[k]));
                return joined != terms.end() ? joined->second
                                             : formula.load(array_of(stage, k, member->inputs[k]));
            };
            std::vector<Term> values;
            if (const auto* const gather = std::get_if<op::Gather>(&stage.operation)) {
                const Term entry = formula.checked_index(input(1), stage.name, gather->axis,
                                                         stage.extents.back(), gather->fills);
                values.push_back(formula.look_up(array_of(stage, 0, member->inputs[0]),
                                                 stage.inputs[0].strides.back(), entry, gather->fill[0]));
            } else if (stage.has_formula()) {
                values.push_back(formula.add_code(node, input));
            } else {
                for (std::size_t k = 0; k < stage.inputs.size(); ++k) values.push_back(input(k));
            }
            terms[member->node] = is_fold(stage) ? formula.fold(stage, values) : values[0];
        }
        steps_.add(map_kernel(formula, terms[group.root()], group.extents, group.folded, group.per_row));
    }

    void add_alone(const Stage& stage, const Array& result) {
        if (stage.is<op::Fold>() || (stage.is<op::Scan>() && stage.as<op::Scan>().user))
            fail_on_device(text_of(stage.name, " with a lambda"));
        const auto add_steps = stage.is<op::Product>()      ? add_product
                               : stage.is<op::Join>()       ? add_join
                               : stage.is<op::Accumulate>() ? add_accumulation
                               : stage.is<op::Scatter>()    ? add_scatter
                               : stage.is<op::Scan>()       ? add_scan
                                                            : nullptr;
        if (!add_steps) {
            fail_on_device(text_of(stage.name, stage.is<op::Sort>()
                                                   ? ", as also in median, quantile, unique and isin,"
                                               : stage.is<op::Search>() ? ", as also in histogram and interp,"
                                                                        : ""));
        }
        std::vector<Array> inputs;
        for (const Input& input : stage.inputs) inputs.push_back(array_of(stage, inputs.size(), input));
        add_steps(steps_, stage, inputs, result);
    }

    const Program& program_;
    Steps& steps_;
    std::vector<Result> results_;
};

}  // namespace

Plan make_plan(Program program, bool fuses) {
    Plan plan{std::move(program), {}, {}};
    for (Node& node : plan.program.nodes) {
        if (node.stage.is<op::Product>() && !suits_blas(node.stage)) fold_product(node.stage);
    }
    plan.groups = group_nodes(plan.program, fuses);
    Planner planner(plan);
    for (const Group& group : plan.groups) planner.add(group);
    return plan;
}

}  // namespace weft::detail::cuda
