// Renumbers the nodes of a program.
#include "program/program.hpp"

#include <numeric>

namespace weft::detail {

void Program::arrange(const std::vector<Index>& order) {
    for (Node& node : nodes) node.readers = 0;
    const auto is_needed = [](const Node& node) { return node.destination || node.readers > 0; };
    for (auto next = order.rbegin(); next != order.rend(); ++next) {
        if (!is_needed((*this)[*next])) continue;
        for (const Input& input : (*this)[*next].stage.inputs) {
            if (producer_of(input) != no_node) ++(*this)[producer_of(input)].readers;
        }
    }

    std::vector<std::int32_t> numbers(nodes.size());
    std::vector<Node> arranged;
    arranged.reserve(static_cast<std::size_t>(std::ranges::count_if(nodes, is_needed)));
    for (const Index old : order) {
        if (!is_needed((*this)[old])) continue;
        numbers[static_cast<std::size_t>(old)] = static_cast<std::int32_t>(arranged.size());
        for (Input& input : arranged.emplace_back(std::move((*this)[old])).stage.inputs) {
            if (producer_of(input) == no_node) continue;
            input.source.number = numbers[static_cast<std::size_t>(input.source.number)];
        }
    }
    for (Node& node : arranged) {
        for (Index& writer : node.overwriters) writer = numbers[static_cast<std::size_t>(writer)];
    }
    nodes = std::move(arranged);
}

void Program::drop_unused() {
    std::vector<Index> order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    arrange(order);
}

Index Program::append(Node node) {
    nodes.push_back(std::move(node));
    return size() - 1;
}

void Program::note_rewrite(const char* what) {
    if (std::ranges::count(rewrites, what) == 0) rewrites.push_back(what);
}

Input whole_result(const Program& program, Index node) {
    const Stage& stage = program[node].stage;
    Input input{{{},
                 nullptr,
                 0,
                 Source::Kind::stage,
                 stage.type,
                 static_cast<std::uint8_t>(stage.size),
                 Place::either,
                 static_cast<std::int32_t>(node)},
                dense_strides(stage.result_extents())};
    for (Index axis = 0; axis < stage.rank; ++axis) {
        if (stage.extents[axis] == 1) input.strides[axis] = 0;
    }
    return input;
}

}  // namespace weft::detail
