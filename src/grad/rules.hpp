// The gradients of each kind of stage's inputs, from that of its result.
#pragma once

#include "grad/graph.hpp"
#include "grad/reads.hpp"

namespace weft::detail::backward {

/// The state of the walk from the result to the targets.
class Pass {
public:
    explicit Pass(const Graph& of) : graph(of), reads(of.vertices.size()) {}

    /// Notes the `gradient` of the elements that `source` gave by `strides`, if a vertex wants it.
    void add(const Source& source, const PerAxis& strides, const Operand& gradient);

    const Graph& graph;
    std::vector<std::vector<Read>> reads;  // for each vertex
    bool left_out = false;                 // a `where` may have left out some of what comes next
};

/// Adds to `pass` the gradients of the live inputs of the stage at `vertex`, which is not empty.
void pull_back(const Vertex& vertex, const Operand& gradient, Pass& pass);

}  // namespace weft::detail::backward
