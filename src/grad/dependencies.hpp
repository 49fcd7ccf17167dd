// The stages of an expression in order, and the paths from its result to the targets.
#pragma once

#include <unordered_map>
#include <weft/engine/gradients.hpp>

#include "grad/passage.hpp"
#include "program/overlap.hpp"
#include "program/stage.hpp"

namespace weft::detail {

/// A target or a stage.
struct Vertex {
    /// An input of a stage has one of these for its stage, or for each target that it overlaps.
    struct Link {
        std::size_t input;  // past the last input, for what only counts as read
        std::size_t vertex;
        Paths paths;
    };

    Source source;  // of all its elements
    std::vector<Link> links{};
    bool live = false;        // a gradient flows from it to a target
    bool recomputed = false;  // only `recompute` stands between it and the result
};

class Dependencies {
public:
    /// Throws `ValueError` unless each target has a gradient.
    explicit Dependencies(const GradientRequest& request);

    /// The vertices that an array belongs to.
    std::vector<std::size_t> vertices_of(const Source& source, std::span<const Index> extents,
                                         const Index* strides) const;

    bool carries_gradient(const Vertex::Link& link) const {
        return link.paths.has(Passage::open) && vertices[link.vertex].live;
    }

    /// What a gradient reads for the values of `source`: itself, or a stage that computes them again.
    Source for_backward_pass(const Source& source);

    std::vector<Vertex> vertices;  // the targets, and then each stage after its inputs

private:
    void find_stages(const Source& root);
    void link(Vertex& vertex);
    void check_paths() const;
    void mark_recomputed();

    const GradientRequest& request_;
    IntervalIndex targets_;
    std::unordered_map<const Stage*, std::size_t> numbers_;
    std::unordered_map<const Stage*, std::shared_ptr<const Stage>> twins_;  // of those that are recomputed
    std::uint32_t next_generation_ = 1;
};

}  // namespace weft::detail
