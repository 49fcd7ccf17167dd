// The stages of an expression in order, and the paths from its result to the targets.
#include "grad/graph.hpp"

#include "stages/fold.hpp"
#include "stages/map.hpp"
#include "stages/scan.hpp"
#include "stages/walk.hpp"

namespace weft::detail::backward {
namespace {

/// The passage along `outer` and then `inner`. Of two obstacles, the nearer to the target is the cause.
Passage through(Passage outer, Passage inner) { return inner.kind >= outer.kind ? inner : outer; }

/// The stage's formula, unless it only loads or is a product's.
const Arithmetic* arithmetic_of(const Stage& stage) {
    if (stage.kind == Stage::Kind::map) {
        const Arithmetic& arithmetic = static_cast<const MapStage&>(stage).arithmetic;
        return arithmetic.kernel.copies ? nullptr : &arithmetic;
    }
    if (stage.kind != Stage::Kind::fold) return nullptr;
    const auto& arithmetic = static_cast<const FoldStage&>(stage).arithmetic;
    return arithmetic && &arithmetic->kernel != sum_kernel(stage.type).kernel ? &*arithmetic : nullptr;
}

/// The passage from a stage's result to its formula or, with none, to its inputs.
Passage passage_of(const Stage& stage) {
    if (stage.kind == Stage::Kind::order) return {Passage::cut, stage.name};
    if (stage.kind == Stage::Kind::scan &&
        static_cast<const ScanStage&>(stage).kernel.kind == FoldKind::other) {
        return {Passage::blocked, stage.name};
    }
    if (stage.kind != Stage::Kind::fold) return {};
    const auto& fold = static_cast<const FoldStage&>(stage);
    if (fold.fold != FoldKind::other) return {};
    return {fold.folder()->numbered ? Passage::cut : Passage::blocked, stage.name};
}

void add_passages(const Term& term, Passage outer, Vertex::Link*& next) {
    if (term.loads) next++->passage = outer;
    for (std::size_t k = 0; k < term.arguments.size(); ++k) {
        add_passages(term.arguments[k], through(outer, term.partials[k].passage), next);
    }
}

}  // namespace

Graph::Graph(const Request& request, std::span<const Target> targets) : target_count_(targets.size()) {
    for (const Target& target : targets) vertices.push_back({target.tensor, {}, {}, true});
    const auto is_new = [&](const Stage& stage, std::size_t k) {
        return !stages_.contains(stage.inputs[k].source.stage());
    };
    if (request.expression.source.stage()) {
        walk_stages(request.expression.source, is_new,
                    [&](const Source& source) { add(source, request.formulas); });
    }
    check_paths(request);
}

std::optional<std::size_t> Graph::vertex_of(const Source& source) const {
    if (const Stage* const stage = source.stage()) return stages_.at(stage);
    for (std::size_t k = 0; source.kind == Source::Kind::memory && k < target_count_; ++k) {
        const Operand& tensor = vertices[k].whole;
        // By address, since a view may have been made from a pointer into the tensor.
        const Index distance = address_of(source.base) - first_address(tensor.source);
        const bool inside = distance >= 0 && distance < tensor.extents.product() * source.size;
        if (inside && source.type == tensor.source.type) return k;
    }
    return std::nullopt;
}

void Graph::add(const Source& source, std::span<const KnownFormula> formulas) {
    const Stage* const stage = source.stage();
    Vertex vertex{result_of({source.owner, stage}), {}, {}};
    Passage passage = passage_of(*stage);
    if (const Arithmetic* const arithmetic = arithmetic_of(*stage)) {
        const ClosureType& closure = arithmetic->kernel.closure;
        const auto known = std::ranges::find(formulas, closure.formula_id, &KnownFormula::formula_id);
        if (known != formulas.end()) {
            vertex.formula = known->describe(closure.formula(arithmetic->closure));
        } else {
            passage =
                through(passage, {Passage::blocked, "a formula that was compiled into another library"});
        }
    }
    for (const Input& input : stage->inputs) vertex.links.push_back({vertex_of(input.source), passage});
    if (Vertex::Link* next = vertex.links.data(); vertex.formula)
        add_passages(*vertex.formula, passage, next);
    if (stage->kind == Stage::Kind::gather) vertex.links[1].passage = {Passage::cut, "indices"};
    if (stage->kind == Stage::Kind::scatter) vertex.links[0].passage = {Passage::cut, "indices"};
    for (Vertex::Link& link : vertex.links) {
        link.live = link.vertex && link.passage.kind == Passage::open && vertices[*link.vertex].live;
        vertex.live = vertex.live || link.live;
    }
    stages_.emplace(stage, vertices.size());
    vertices.push_back(std::move(vertex));
}

void Graph::check_paths(const Request& request) const {
    // For each vertex and each kind of passage, the name of one such path from the result.
    std::vector<std::array<const char*, 4>> paths(vertices.size());
    if (const auto root = vertex_of(request.expression.source)) paths[*root][Passage::open] = "";
    for (std::size_t k = vertices.size(); k-- > target_count_;) {
        for (const Vertex::Link& link : vertices[k].links) {
            for (const auto kind : {Passage::open, Passage::blocked, Passage::cut, Passage::stopped}) {
                if (!link.vertex || !paths[k][kind]) continue;
                const Passage path = through({kind, paths[k][kind]}, link.passage);
                paths[*link.vertex][path.kind] = path.name;
            }
        }
    }
    for (std::size_t k = 0; k < target_count_; ++k) {
        const Operand& tensor = vertices[k].whole;
        if (tensor.extents.contains(0)) continue;
        const auto& [open, blocked, cut, stopped] = paths[*vertex_of(tensor.source)];
        const auto refuse = [&](const auto&... reason) {
            fail<ValueError>(request.operation, ": target ", k, " of shape ", tensor.extents, " is ",
                             reason...);
        };
        if (blocked) refuse("read through ", blocked, ", which has no derivative; stop_gradient cuts a path");
        if (open || stopped) continue;
        if (cut) refuse("read only through ", cut, ", which has no derivative");
        refuse("not read by the expression; a copy of it, or the result of an eval, is another tensor");
    }
}

}  // namespace weft::detail::backward
