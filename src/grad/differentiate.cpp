// The backward pass: walks the stages in reverse to build those of the gradients, and evaluates them
// together.
#include <weft/core/errors.hpp>

#include "exec/evaluate.hpp"
#include "grad/arithmetic.hpp"
#include "grad/rules.hpp"

namespace weft::detail::backward {
namespace {

Operand first_gradient(const Request& request) {
    const Operand& e = request.expression;
    if (request.upstream) return broadcast_operand(request.operation, *request.upstream, e.extents);
    if (e.extents.product() != 1) {
        fail<ShapeError>(request.operation, ": shape ", e.extents, " has ", e.extents.product(),
                         " elements, not 1; reduce it, or use vjp");
    }
    return filled_operand(e.source.type, 1, e.extents);
}

}  // namespace

void differentiate(const Request& request, std::span<const Target> targets) {
    const Operand& e = request.expression;
    const Operand first = first_gradient(request);
    const Graph graph(request, targets);
    Pass pass(graph);
    pass.add(e.source, e.strides, first);
    for (std::size_t k = graph.vertices.size(); k-- > targets.size();) {
        const Vertex& vertex = graph.vertices[k];
        if (pass.reads[k].empty() || vertex.whole.source.stage()->extents.contains(0)) continue;
        pull_back(vertex, total_gradient(pass.reads[k], vertex.whole.extents), pass);
    }

    std::vector<Assignment> outputs;
    for (const auto& [tensor, destination] : targets) {
        if (tensor.extents.contains(0)) continue;
        const std::vector<Read>& reads = pass.reads[*graph.vertex_of(tensor.source)];
        const ElementType type = tensor.source.type;
        outputs.push_back({destination, reads.empty()
                                            ? filled_operand(type, 0)
                                            : stored_as(type, total_gradient(reads, tensor.extents))});
    }
    if (request.value) {
        const Source value{{}, request.value, 0, Source::Kind::memory, e.source.type, e.source.size};
        outputs.push_back({{value, e.extents, dense_strides(e.extents)}, e});
    }
    evaluate(outputs);
}

}  // namespace weft::detail::backward
