// Merges neighbouring axes that every array runs through as one.
//
// The softmax of (116, 61, 47, 3) then has the tiles, the panels and the long loops of that of (332572, 3).
// Stages fuse only along axes that both have, so a pair merges in all the stages that share it, or in none.
#include <boost/pending/disjoint_sets.hpp>

#include <map>

#include "program/coordinates.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// A program whose stages are all smaller is a single tile, which gains nothing.
constexpr double least_volume = 8192;

/// The axis that the settings of `operation` name, or null.
Index* named_axis(Operation& operation) {
    if (auto* const scan = std::get_if<op::Scan>(&operation)) return &scan->axis;
    if (auto* const sort = std::get_if<op::Sort>(&operation)) return &sort->axis;
    auto* const product = std::get_if<op::Product>(&operation);
    return product && product->column != op::Product::no_column ? &product->column : nullptr;
}

/// Whether its other axes mean nothing to `stage` but an order of the elements.
bool has_plain_axes(const Stage& stage) {
    return stage.is<op::Map>() || stage.is<op::Fold>() || stage.is<op::ArgExtreme>() ||
           stage.is<op::Variance>() || stage.is<op::Product>() || stage.is<op::Gather>() ||
           stage.is<op::Scan>() || stage.is<op::Sort>() || stage.is<op::Search>() ||
           stage.is<op::Membership>();
}

/// The first axis after `axis` that is longer than 1, or the number of axes.
Index next_axis(const Stage& stage, Index axis) {
    do ++axis;
    while (axis < stage.extents.size() && stage.extents[axis] == 1);
    return axis;
}

/// Whether `node` by itself could merge `axis` into the next.
bool adjoins_next(Node& node, Index axis) {
    Stage& stage = node.stage;
    const Index next = next_axis(stage, axis);
    const Index* const named = named_axis(stage.operation);
    if (!has_plain_axes(stage) || stage.extents.contains(0) || stage.extents[axis] == 1 ||
        next >= (axis < stage.rank ? stage.rank : stage.extents.size()) ||
        (named && *named >= axis && *named <= next))
        return false;
    const auto runs_on = [&](const Input& array) {
        return array.strides[axis] == array.strides[next] * stage.extents[next];
    };
    return std::ranges::all_of(stage.inputs, runs_on) &&
           (!node.destination || axis >= stage.rank || runs_on(*node.destination));
}

/// Drops `axis`, and those of extent 1 after it.
void merge_into_next(Node& node, Index axis) {
    Stage& stage = node.stage;
    const Index next = next_axis(stage, axis), dropped = next - axis;
    const auto drop = [&](AxisList& list) {
        list = joined(list.part(0, axis), list.part(next, list.size()));
    };
    stage.extents[next] *= stage.extents[axis];
    drop(stage.extents);
    for (Input& input : stage.inputs) drop(input.strides);
    if (axis >= stage.rank) return;
    if (node.destination) drop(node.destination->strides);
    stage.rank -= dropped;
    stage.whole = (stage.whole & axes_between(0, axis)) | stage.whole >> next << axis;
    if (Index* const named = named_axis(stage.operation); named && *named > axis) *named -= dropped;
}

/// That of the destination of a map from memory to memory, or nothing.
std::optional<PerAxis> order_written_by(const Node& node) {
    const Stage& stage = node.stage;
    const auto is_computed = [](const Input& input) { return producer_of(input) != no_node; };
    if (!node.destination || !stage.is<op::Map>() || std::ranges::any_of(stage.inputs, is_computed))
        return {};
    return order_in_memory({node.destination->source, stage.extents, node.destination->strides});
}

/// Gives maps the order of their destinations, which may be column-major. All stages must agree on it, or
/// they would no longer share a loop.
void follow_destinations(Program& program) {
    const auto order = order_written_by(program[0]);
    const auto agrees = [&](const Node& node) { return order_written_by(node) == order; };
    if (!order || !std::ranges::all_of(program.nodes, agrees)) return;
    for (Node& node : program.nodes) {
        node.stage.extents = node.stage.extents.pick(*order);
        for (Input& input : node.stage.inputs) input.strides = input.strides.pick(*order);
        if (node.destination) node.destination->strides = node.destination->strides.pick(*order);
    }
}

/// The axes of all nodes, in sets that merge together. One set holds those that must stay.
class Merger {
public:
    explicit Merger(Program& program)
        : program_(program), firsts_(numbered(program)), sets_(firsts_.back()) {}

    bool run() {
        for (Index node = 0; node < program_.size(); ++node) tie(node);
        bool merged = false;
        for (Index node = 0; node < program_.size(); ++node) {
            for (Index axis = program_[node].stage.extents.size(); axis-- > 0;) {
                if (sets_.find_set(number(node, axis)) == sets_.find_set(staying)) continue;
                merge_into_next(program_[node], axis);
                merged = true;
            }
        }
        return merged;
    }

private:
    static constexpr std::size_t staying = 0;

    /// The number of the first axis of each node, and then that of all.
    static std::vector<std::size_t> numbered(const Program& program) {
        std::vector<std::size_t> firsts{staying + 1};
        for (const Node& node : program.nodes)
            firsts.push_back(firsts.back() + static_cast<std::size_t>(node.stage.extents.size()));
        return firsts;
    }

    std::size_t number(Index node, Index axis) const {
        return firsts_[static_cast<std::size_t>(node)] + static_cast<std::size_t>(axis);
    }

    void tie(Index node) {
        const Stage& stage = program_[node].stage;
        for (Index axis = 0; axis < stage.extents.size(); ++axis) {
            if (!adjoins_next(program_[node], axis)) sets_.union_set(number(node, axis), staying);
        }
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            if (producer_of(input) != no_node) tie_to_producer(node, input, stage.read_extents(k));
            if (input.source.kind == Source::Kind::memory) tie_to_siblings(node, input);
        }
        if (program_[node].destination) tie_to_siblings(node, *program_[node].destination);
    }

    /// Under a slice, a window or a reshape, the axes of both stay.
    void tie_to_producer(Index node, const Input& input, const AxisList& extents) {
        const Index producer = producer_of(input);
        const Stage& stage = program_[producer].stage;
        const auto partners = matching_axes(whole_result(program_, producer), stage.extents, input, extents);
        for (Index axis = 0; axis < stage.rank; ++axis) {
            const Index partner = partners ? (*partners)[axis] : -1;
            sets_.union_set(number(producer, axis), partner < 0 ? staying : number(node, partner));
        }
        for (Index axis = 0; axis < input.strides.size() && !partners; ++axis) {
            if (input.strides[axis] != 0) sets_.union_set(number(node, axis), staying);
        }
    }

    /// Stages that pass over one array may share a loop.
    void tie_to_siblings(Index node, const Input& array) {
        for (Index axis = 0; axis < array.strides.size(); ++axis) {
            if (array.strides[axis] == 0) continue;
            const auto first =
                passes_.try_emplace({array.source.number, array.strides[axis]}, number(node, axis));
            sets_.union_set(first.first->second, number(node, axis));
        }
    }

    Program& program_;
    std::vector<std::size_t> firsts_;
    boost::disjoint_sets_with_storage<> sets_;
    std::map<std::pair<Index, Index>, std::size_t> passes_;  // the first axis, by slot and stride
};

}  // namespace

void merge_adjoining_axes(Program& program) {
    const auto is_large = [](const Node& node) { return volume(node.stage.extents) >= least_volume; };
    if (std::ranges::none_of(program.nodes, is_large)) return;
    follow_destinations(program);
    if (Merger(program).run()) program.note_rewrite("adjoining axes are merged");
}

}  // namespace weft::detail
