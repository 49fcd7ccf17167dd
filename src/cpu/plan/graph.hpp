// A program as the planner sees it, while it gives the nodes to loops from the last to the first.
#pragma once

#include "cpu/machine.hpp"
#include "program/program.hpp"

namespace weft::detail {

class Graph {
public:
    Graph(const Program& whole, const Machine& target);

    const Program& program;
    const Machine& machine;

    const Node& operator[](Index node) const { return program[node]; }

    /// Notes that `node` has its loop.
    void place(Index node);
    bool is_placed(Index node) const { return placed_[static_cast<std::size_t>(node)]; }
    /// The inputs that read `node`, of nodes that have no loop yet.
    Index readers_left(Index node) const { return readers_left_[static_cast<std::size_t>(node)]; }

    /// In order, the nodes that read or write `array` and take one step for each element, as maps and folds
    /// do.
    std::span<const Index> passes_over(const Input& array) const;

private:
    std::optional<std::size_t> number_of(const Input& array) const;

    std::vector<bool> placed_;
    std::vector<Index> readers_left_;
    std::vector<std::vector<Index>> passes_;  // for each slot, and then for each node
};

}  // namespace weft::detail
