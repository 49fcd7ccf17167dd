// Orders the stages so that reductions of one array can share a pass over it.
//
// A stage joins the loop of a later one only if none of its readers lies between them. In the order
// `s = sum(x)`, `s / n`, `sum(x * y)`, the quotient keeps the sums apart, though nothing needs it yet.
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// A result this many times smaller than its space may stay alive for longer.
constexpr double least_reduction = 8;
/// A map moves past at most so many nodes. Its reduction may follow it, and then keeps a large input alive.
constexpr Index longest_delay = 32;

bool reduces_much(const Stage& stage) {
    const bool folds = stage.is<op::Fold>() || stage.is<op::Variance>() || stage.is<op::ArgExtreme>();
    return folds && least_reduction * as_double(stage.result_count()) <= volume(stage.extents);
}

/// Whether `node` is a map of nothing larger than small results, of which it reads at least one.
bool is_small_map(const Program& program, const Node& node, const std::vector<bool>& is_small) {
    if (!node.stage.is<op::Map>() || node.destination) return false;
    Index largest = 0;
    for (const Input& input : node.stage.inputs) {
        const Index producer = producer_of(input);
        if (producer == no_node) continue;
        if (!is_small[static_cast<std::size_t>(producer)]) return false;
        largest = std::max(largest, program[producer].stage.result_count());
    }
    return node.stage.result_count() <= largest;
}

}  // namespace

void delay_small_maps(Program& program) {
    std::vector<bool> is_small;
    for (const Node& node : program.nodes)
        is_small.push_back(reduces_much(node.stage) || is_small_map(program, node, is_small));

    // A map takes the place of its first reader, before which its number keeps it.
    std::vector<std::pair<Index, Index>> places;
    std::vector<Index> first_reader(program.nodes.size(), program.size());
    for (Index node = program.size(); node-- > 0;) {
        const auto k = static_cast<std::size_t>(node);
        const Index place = is_small[k] && program[node].stage.is<op::Map>()
                                ? std::min(first_reader[k], node + longest_delay)
                                : node;
        places.emplace_back(place, node);
        for (const Input& input : program[node].stage.inputs) {
            if (producer_of(input) == no_node) continue;
            Index& first = first_reader[static_cast<std::size_t>(producer_of(input))];
            first = std::min(first, place);
        }
    }
    std::ranges::sort(places);
    std::vector<Index> order(places.size());
    std::ranges::transform(places, order.begin(), &std::pair<Index, Index>::second);
    if (!std::ranges::is_sorted(order)) program.arrange(order);
}

}  // namespace weft::detail
