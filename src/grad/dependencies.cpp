// The stages of an expression in order, and the paths from its result to the targets.
#include "grad/dependencies.hpp"

#include <weft/engine/memory.hpp>

#include "grad/derivatives.hpp"
#include "grad/rules.hpp"

namespace weft::detail {

namespace {

std::vector<Paths> paths_to_inputs(const Stage& stage) {
    if (!stage.has_formula()) return std::vector<Paths>(stage.inputs.size(), Passage{});
    std::vector<Paths> paths = paths_through_formula(stage);
    if (const auto* const attention = std::get_if<op::Attention>(&stage.operation)) {
        paths[attention->keys] = paths[attention->queries];
        std::fill(paths.begin() + static_cast<Index>(attention->values()), paths.end(), Passage{});
    }
    return paths;
}

}  // namespace

Dependencies::Dependencies(const GradientRequest& request) : request_(request) {
    for (const Operand& target : request.targets) {
        if (overlaps_itself(target.source, target.extents, target.strides.begin())) {
            fail<ValueError>(request.operation, ": target ", vertices.size(), " of shape ", target.extents,
                             " overlaps itself, as a broadcast or a sliding window does");
        }
        vertices.push_back({.source = target.source, .live = true});
    }
    targets_.assign(request.targets.size(), [&](std::size_t k) {
        const Operand& target = request.targets[k];
        return target.extents.contains(0)
                   ? Interval()
                   : interval_of(target.source, target.extents, target.strides.begin());
    });
    find_stages(request.expression.source);
    for (Vertex& vertex : std::span(vertices).subspan(request.targets.size())) link(vertex);
    check_paths();
    mark_recomputed();
}

void Dependencies::find_stages(const Source& root) {
    const std::size_t first = vertices.size();
    const auto note = [&](Source source) {
        source.offset = 0;
        if (source.stage() && numbers_.try_emplace(source.stage()).second)
            vertices.push_back({std::move(source)});
    };
    if (root.kind == Source::Kind::stage && !root.owner) fail_moved_from();
    note(root);
    for (std::size_t next = first; next < vertices.size(); ++next) {
        const Stage& stage = *vertices[next].source.stage();
        for (const Input& input : stage.inputs) note(input.source);
        for (const Input& input : stage.as_defined().inputs) note(input.source);
        for (const Source& source : stage.also_reads) note(source);
        next_generation_ = std::max(next_generation_, stage.generation + 1);
    }
    std::ranges::stable_sort(std::span(vertices).subspan(first), {},
                             [](const Vertex& vertex) { return vertex.source.stage()->serial; });
    for (std::size_t k = first; k < vertices.size(); ++k) numbers_[vertices[k].source.stage()] = k;
}

std::vector<std::size_t> Dependencies::vertices_of(const Source& source, std::span<const Index> extents,
                                                   const Index* strides) const {
    if (source.stage()) return {numbers_.at(source.stage())};
    // By address, since a view may have been made from a pointer. An empty one counts as its first element.
    Footprint read = footprint_of(source, extents, strides);
    if (read.first == read.end) read = footprint_of(source, {}, nullptr);
    std::vector<std::size_t> found;
    targets_.for_each_meeting(read, [&](std::size_t k) {
        const Operand& target = request_.targets[k];
        if (source.type == target.source.type && may_overlap(read, footprint_of(target))) found.push_back(k);
    });
    return found;
}

void Dependencies::link(Vertex& vertex) {
    const Stage& stage = vertex.source.stage()->as_defined();
    const std::vector<Paths> inner = paths_to_inputs(stage);
    for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
        const Input& input = stage.inputs[k];
        Paths paths;
        paths.add(passage_of(stage, k), inner[k]);
        for (const std::size_t read :
             vertices_of(input.source, stage.read_extents(k), input.strides.begin())) {
            vertex.live =
                carries_gradient(vertex.links.emplace_back(Vertex::Link{k, read, paths})) || vertex.live;
        }
    }
    for (const Source& source : stage.also_reads) {
        for (const std::size_t read : vertices_of(source, {}, nullptr)) {
            vertex.links.push_back({stage.inputs.size(), read, Passage{Passage::stopped}});
        }
    }
}

void Dependencies::check_paths() const {
    std::vector<Paths> from_result(vertices.size());
    const Operand& e = request_.expression;
    for (const std::size_t root : vertices_of(e.source, e.extents, e.strides.begin()))
        from_result[root] = Passage{};
    for (std::size_t k = vertices.size(); k-- > 0;) {
        for (const Vertex::Link& link : vertices[k].links)
            from_result[link.vertex].add(from_result[k], link.paths);
    }
    for (std::size_t k = 0; k < request_.targets.size(); ++k) {
        const PerAxis& extents = request_.targets[k].extents;
        const auto& [open, blocked, cut, stopped] = from_result[k].names;
        const auto refuse = [&](const auto&... reason) {
            fail<ValueError>(request_.operation, ": target ", k, " of shape ", extents, " is ", reason...);
        };
        if (blocked) refuse("read through ", blocked, ", which has no derivative; stop_gradient cuts a path");
        if (open || stopped || request_.allows_unread || extents.contains(0)) continue;
        if (cut) refuse("read only through ", cut, ", which has no derivative");
        refuse("not read by the expression; a copy of it, or the result of an eval, is another tensor");
    }
}

void Dependencies::mark_recomputed() {
    enum class Readers : std::uint8_t { none, beneath_checkpoints, others };
    std::vector<Readers> readers(vertices.size());
    for (std::size_t k = vertices.size(); k-- > request_.targets.size();) {
        Vertex& vertex = vertices[k];
        const Stage& stage = *vertex.source.stage();
        const bool is_checkpoint = stage.role == Role::checkpoint;
        vertex.recomputed = !is_checkpoint && readers[k] == Readers::beneath_checkpoints;
        for (const Vertex::Link& link : vertex.links) {
            if (link.input == stage.inputs.size()) continue;
            readers[link.vertex] =
                std::max(readers[link.vertex],
                         is_checkpoint || vertex.recomputed ? Readers::beneath_checkpoints : Readers::others);
        }
    }
}

// A twin is built when the backward pass first wants it. Stages run in the order of building, so it is
// computed then, and not kept from the forward pass.
Source Dependencies::for_backward_pass(const Source& source) {
    const auto is_recomputed = [&](const Source& read) {
        return read.stage() && vertices[numbers_.at(read.stage())].recomputed;
    };
    if (!is_recomputed(source)) return source;

    std::vector<const Stage*> missing;
    const auto want = [&](const Source& read) {
        if (is_recomputed(read) && twins_.try_emplace(read.stage()).second) missing.push_back(read.stage());
    };
    want(source);
    for (std::size_t next = 0; next < missing.size(); ++next) {
        for (const Input& input : missing[next]->inputs) want(input.source);
    }
    std::ranges::sort(missing, {}, [&](const Stage* stage) { return numbers_.at(stage); });
    for (const Stage* const original : missing) {
        const std::shared_ptr<Stage> twin = new_stage(*original);
        twin->generation = next_generation_;
        for (Input& input : twin->inputs) {
            if (is_recomputed(input.source)) input.source.owner = twins_.at(input.source.stage());
        }
        twins_[original] = twin;
    }
    Source result = source;
    result.owner = twins_.at(source.stage());
    return result;
}

}  // namespace weft::detail
