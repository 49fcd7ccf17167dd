// The program that the planner works on: the distinct stages of some assignments, and who reads whom.
#pragma once

#include <optional>

#include "stages/stage.hpp"

namespace weft::detail {

/// `value` has the destination's element type, and broadcasts to it.
struct Assignment {
    Operand destination;
    Operand value;
};

inline constexpr Index no_node = -1;

struct Node {
    const Stage* stage;
    std::vector<Index> producers;        // for each input, its node or `no_node`
    Index readers = 0;                   // the inputs of other nodes that it is the producer of
    std::optional<Operand> destination;  // over the axes of the stage's result
    bool precedes_writing = false;       // it depends on what the destination holds now
    bool in_place = false;               // it reads each element of the destination just before writing it
};

/// Each node comes after its producers.
struct Graph {
    std::vector<Node> nodes;
    std::vector<std::shared_ptr<const void>> owners;

    const Node& operator[](Index node) const { return nodes[static_cast<std::size_t>(node)]; }
    Node& operator[](Index node) { return nodes[static_cast<std::size_t>(node)]; }
    Index size() const { return std::ssize(nodes); }
};

/// With several assignments, no destination may overlap another one, or what another one reads.
Graph make_graph(std::span<const Assignment> assignments);

/// The extents that input `k` of `stage` is read over.
inline const PerAxis& read_extents(const Stage& stage, std::size_t k) {
    return stage.domains.empty() ? stage.extents : stage.domains[k].extents;
}

/// Folds `value` into a running hash.
constexpr void mix(std::uint64_t& hash, std::integral auto value) {
    hash = (hash ^ (hash >> 29) ^ static_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
}
inline void mix(std::uint64_t& hash, const PerAxis& values) {
    for (const Index value : values) mix(hash, value);
    mix(hash, values.size());
}

}  // namespace weft::detail
