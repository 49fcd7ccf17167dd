// A program as the planner sees it, while it gives the nodes to loops from the last to the first.
#include "cpu/plan/graph.hpp"

namespace weft::detail {

Graph::Graph(const Program& whole, const Machine& target)
    : program(whole),
      machine(target),
      placed_(whole.nodes.size()),
      passes_(whole.overlaps.size() + whole.nodes.size()) {
    for (Index number = 0; number < program.size(); ++number) {
        const Node& node = program[number];
        readers_left_.push_back(node.readers);
        if (!node.stage.is<op::Map>() && !node.stage.is<op::Fold>() && !node.stage.is<op::ArgExtreme>() &&
            !node.stage.is<op::Variance>())
            continue;
        const auto note = [&](const Input& array) {
            const auto place = number_of(array);
            if (place && (passes_[*place].empty() || passes_[*place].back() != number))
                passes_[*place].push_back(number);
        };
        std::ranges::for_each(node.stage.inputs, note);
        if (node.destination) note(*node.destination);
    }
}

void Graph::place(Index node) {
    placed_[static_cast<std::size_t>(node)] = true;
    for (const Input& input : program[node].stage.inputs) {
        if (producer_of(input) != no_node) --readers_left_[static_cast<std::size_t>(producer_of(input))];
    }
}

std::span<const Index> Graph::passes_over(const Input& array) const {
    const auto place = number_of(array);
    return place ? passes_[*place] : std::span<const Index>();
}

std::optional<std::size_t> Graph::number_of(const Input& array) const {
    const auto number = static_cast<std::size_t>(array.source.number);
    if (array.source.kind == Source::Kind::memory) return number;
    if (producer_of(array) != no_node) return program.overlaps.size() + number;
    return std::nullopt;
}

}  // namespace weft::detail
