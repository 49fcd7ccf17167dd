// The stages of an expression in order, and the paths from its result to the targets.
#pragma once

#include <optional>
#include <unordered_map>
#include <weft/grad/backward.hpp>

#include "stages/stage.hpp"

namespace weft::detail::backward {

/// A target or a stage.
struct Vertex {
    struct Link {
        std::optional<std::size_t> vertex;  // none for data that is no target
        Passage passage;
        bool live = false;  // a gradient flows along it to a target
    };

    Operand whole;                // all of its elements, row-major
    std::optional<Term> formula;  // of a map or a fold, unless it only loads
    std::vector<Link> links;      // one for each input of a stage
    bool live = false;
};

class Graph {
public:
    /// Throws `ValueError` unless each target has a gradient.
    Graph(const Request& request, std::span<const Target> targets);

    /// The vertex that `source` reads. A tensor that is asked for twice is the first of the two.
    std::optional<std::size_t> vertex_of(const Source& source) const;

    std::vector<Vertex> vertices;  // the targets, and then each stage after its inputs

private:
    void add(const Source& source, std::span<const KnownFormula> formulas);
    void check_paths(const Request& request) const;

    std::size_t target_count_;
    std::unordered_map<const Stage*, std::size_t> stages_;
};

}  // namespace weft::detail::backward
