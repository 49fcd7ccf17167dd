// Reduces the pieces of a join where they are, so that `max<0>(stack(a, b, c))` copies nothing.
//
// A map combines a value for each piece. That is the piece's own fold, or its element if it has only one to
// fold. A sum stays a fold of that one term, since it may have a divisor.
#include <weft/functions/folds.hpp>

#include "core/element_dispatch.hpp"
#include "program/coordinates.hpp"
#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// Each piece is a stream for the prefetcher, or a stage of the loop.
constexpr std::size_t most_pieces = 16;
/// Each piece may get a copy of the formula.
constexpr std::size_t longest_formula = 12;

/// A fold that reads nothing but one join, and reduces all along it.
struct JoinedFold {
    Index join;
    Index axis;  // of the fold, which runs along the join
    Coordinates map;
};

std::optional<JoinedFold> as_joined_fold(const Program& program, const Stage& fold) {
    if (!fold.is<op::Fold>() || fold.inputs.empty() || producer_of(fold.inputs[0]) == no_node ||
        fold.formula.code.size() > longest_formula || fold.extents.contains(0))
        return std::nullopt;
    const Input& first = fold.inputs[0];
    const Node& node = program[producer_of(first)];
    const Stage& join = node.stage;
    const auto is_like_first = [&](const Input& input) {
        return producer_of(input) == producer_of(first) && input.strides == first.strides &&
               input.source.offset == first.source.offset;
    };
    if (!join.is<op::Join>() || join.as<op::Join>().along == op::Join::no_axis ||
        join.inputs.size() > most_pieces || node.readers != std::ssize(fold.inputs) ||
        !std::ranges::all_of(fold.inputs, is_like_first))
        return std::nullopt;

    const Index along = join.as<op::Join>().along;
    Coordinates map = coordinates_of(first, fold.extents, join);
    const auto moves_along = [&](const PerAxis& step) { return step[along] != 0; };
    if (map.flat_from < join.rank || std::ranges::count_if(map.steps, moves_along) != 1) return std::nullopt;
    const auto step = std::ranges::find_if(map.steps, moves_along);
    const Index axis = step - map.steps.begin();
    if (axis < fold.rank || fold.extents[axis] != join.extents[along] ||
        *step != with_entry(PerAxis(join.rank, 0), along, 1))
        return std::nullopt;
    return JoinedFold{producer_of(first), axis, std::move(map)};
}

/// The same fold of piece `k` alone, with no divisor.
Node fold_of_piece(const Program& program, const Node& fold, const JoinedFold& found, std::size_t k) {
    const Stage& join = program[found.join].stage;
    Node piece{fold.stage, fold.first_word, {}};
    Stage& stage = piece.stage;
    stage.operation = op::Fold{stage.as<op::Fold>().kind};
    stage.extents[found.axis] = join.domains[k].extents[join.as<op::Join>().along];
    std::ranges::fill(stage.inputs, read_through(found.map, join, join.inputs[k]).value());
    return piece;
}

/// Turns the map `number` into that `sum` of its values alone. If it has a strided operand, which a fold
/// would gather element by element, the map stays a stage before it, and is appended to `order`.
void sum_as_one_term(Program& program, Index number, const op::Fold& sum, std::vector<Index>& order) {
    const auto is_strided = [](const Input& input) {
        return input.strides.size() > 0 && std::abs(input.strides.back()) > 1;
    };
    if (std::ranges::any_of(program[number].stage.inputs, is_strided)) {
        order.push_back(program.append({program[number].stage, 0, {}}));
        program[number].stage.formula = copying_formula(program[number].stage.type);
        program[number].stage.inputs = {whole_result(program, order.back())};
    }
    Stage& stage = program[number].stage;
    stage.operation = sum;
    stage.extents = joined(stage.extents, {1});
    for (Input& input : stage.inputs) input.strides = joined(input.strides, {0});
}

/// Appends to `order` the nodes that it adds.
void fold_pieces(Program& program, Index number, const JoinedFold& found, std::vector<Index>& order) {
    const Node fold = program[number];
    const Index rank = fold.stage.rank;
    Opcode combine{};
    with_element(fold.stage.type,
                 [&]<class T>(T) { combine = folding_function<T>(fold.stage.as<op::Fold>().kind); });
    FormulaBuilder builder;
    const auto load = [&](const Input& input) {
        return builder.read(Opcode::load, {input.source, input.strides.part(0, rank)});
    };
    Value total = 0;
    for (std::size_t k = 0; k < program[found.join].stage.inputs.size(); ++k) {
        Node piece = fold_of_piece(program, fold, found, k);
        Value value = 0;
        if (volume(piece.stage.extents) == volume(piece.stage.result_extents())) {
            const auto leaf = [&](const Instruction& step) {
                return step.op == Opcode::constant ? builder.add(program.constant_of(fold, step))
                                                   : load(piece.stage.inputs[0]);
            };
            value = builder.add_all(fold.stage.formula.code, leaf).back();
        } else {
            order.push_back(program.append(std::move(piece)));
            value = load(whole_result(program, order.back()));
        }
        total = k == 0 ? value : builder.add({combine, fold.stage.type, {total, value, Instruction::unused}});
    }
    auto [code, inputs] = builder.extract(total);
    Stage& map = program[number].stage;
    map.operation = op::Map{};
    map.extents = map.result_extents();
    map.set_code(std::move(code));
    map.inputs.assign(inputs.begin(), inputs.end());
    program[number].first_word = 0;
    if (const auto& sum = fold.stage.as<op::Fold>(); sum.kind == FoldKind::sum)
        sum_as_one_term(program, number, sum, order);
}

}  // namespace

void fold_joins_by_pieces(Program& program) {
    if (std::ranges::none_of(program.nodes, [](const Node& node) { return node.stage.is<op::Join>(); }))
        return;
    program.drop_unused();
    std::vector<Index> order;
    for (Index node = 0, count = program.size(); node < count; ++node) {
        if (const auto found = as_joined_fold(program, program[node].stage)) {
            fold_pieces(program, node, *found, order);
            program.note_rewrite("the pieces of a join are reduced where they are");
        }
        order.push_back(node);
    }
    program.arrange(order);
}

}  // namespace weft::detail
