// Computes a huge value again for each of its readers, so that it can fuse with each and is never stored.
#include <numeric>

#include "program/formulas.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// The copies of one value, with all beneath it, that a reader may get.
constexpr std::size_t most_copies = 16;

/// The nodes to copy with `top`, in order. None if there are too many, or if one calls the user's code,
/// which may count its calls.
std::vector<Index> nodes_beneath(const Program& program, Index top, Index bytes) {
    std::vector<Index> nodes{top};
    for (std::size_t k = 0; k < nodes.size(); ++k) {
        const Stage& stage = program[nodes[k]].stage;
        if (reads_object(stage)) return {};
        for (const Input& input : stage.inputs) {
            if (nodes.size() > most_copies) return {};
            const Index producer = producer_of(input);
            if (producer == no_node || std::ranges::count(nodes, producer) > 0) continue;
            const Node& node = program[producer];
            if (node.stage.result_bytes() >= bytes && !node.destination && !node.finishes_first)
                nodes.push_back(producer);
        }
    }
    std::ranges::sort(nodes);
    return nodes;
}

void redirect(Stage& stage, std::span<const Index> nodes, Index first_copy) {
    for (Input& input : stage.inputs) {
        const auto place = std::ranges::find(nodes, producer_of(input));
        if (place != nodes.end())
            input.source.number = static_cast<std::int32_t>(first_copy + (place - nodes.begin()));
    }
}

}  // namespace

bool recompute_for_each_reader(Program& program, std::span<const Index> nodes, Index bytes) {
    const Index count = program.size();
    // A copy takes the place of its original in the order, which is before all that overwrites its inputs.
    std::vector<std::vector<Index>> places(program.nodes.size());
    std::vector<Index> originals(program.nodes.size());
    std::iota(originals.begin(), originals.end(), 0);
    for (const Index shared : nodes) {
        const std::vector<Index> beneath = nodes_beneath(program, shared, bytes);
        const auto reads_it = [&](const Input& input) { return producer_of(input) == shared; };
        for (Index reader = 0, end = program.size(); reader < end && !beneath.empty(); ++reader) {
            if (std::ranges::none_of(program[reader].stage.inputs, reads_it)) continue;
            const Index first_copy = program.size();
            for (const Index node : beneath) {
                originals.push_back(originals[static_cast<std::size_t>(node)]);
                places[static_cast<std::size_t>(originals.back())].push_back(program.append(program[node]));
                redirect(program.nodes.back().stage, beneath, first_copy);
            }
            redirect(program[reader].stage, beneath, first_copy);
        }
    }
    if (program.size() == count) return false;
    std::vector<Index> order;
    for (Index node = 0; const std::vector<Index>& copies : places) {
        order.push_back(node++);
        order.insert(order.end(), copies.begin(), copies.end());
    }
    program.arrange(order);
    program.note_rewrite("a huge value is computed again for each reader, and not stored");
    return true;
}

}  // namespace weft::detail
