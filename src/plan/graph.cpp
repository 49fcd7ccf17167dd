// Merges equal stages, and decides which stage writes each destination and what must run before it.
#include "plan/graph.hpp"

#include <map>
#include <typeinfo>
#include <unordered_map>

#include "plan/overlap.hpp"
#include "stages/map.hpp"
#include "stages/walk.hpp"
#include "sweep/sweep.hpp"

namespace weft::detail {
namespace {

bool reads_nothing(const Stage& stage, std::size_t k) {
    const Input& input = stage.inputs[k];
    const PerAxis& extents = read_extents(stage, k);
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (extents[axis] == 0 && input.strides[axis] != 0) return true;
    }
    return input.source.stage()->result_bytes() == 0;
}

bool same_nodes(const Node& a, const Node& b) {
    const Stage& first = *a.stage;
    const Stage& second = *b.stage;
    const auto same_input = [](const Input& x, const Input& y) {
        return x.source.kind == y.source.kind && x.source.base == y.source.base &&
               x.source.offset == y.source.offset && x.source.type == y.source.type && x.strides == y.strides;
    };
    const auto same_box = [](const Box& x, const Box& y) {
        return x.begin == y.begin && x.extents == y.extents;
    };
    return typeid(first) == typeid(second) && first.type == second.type && first.rank == second.rank &&
           first.extents == second.extents && a.producers == b.producers &&
           std::ranges::equal(first.inputs, second.inputs, same_input) &&
           std::ranges::equal(first.domains, second.domains, same_box) && first.same_work(second);
}

/// `destination` over the axes of the stage that `value` reads, if it reads each element just once.
std::optional<Operand> seen_from_stage(Operand destination, Operand value) {
    const Stage& stage = *value.source.stage();
    for (Index axis = 0; axis < value.rank(); ++axis) {
        if (value.strides[axis] >= 0) continue;
        const Index extent = value.extents[axis];
        for (Operand* array : {&destination, &value}) *array = narrowed(*array, axis, extent - 1, extent, -1);
    }
    PerAxis order = axes_by(value.extents, value.strides.begin());
    std::ranges::reverse(order);
    destination = permuted(destination, order);
    if (value.strides.pick(order) != dense_strides(destination.extents) ||
        destination.extents.product() * stage.size != stage.result_bytes()) {
        return std::nullopt;
    }
    const auto strides = reshaped_strides(destination, stage.result_extents());
    if (!strides) return std::nullopt;
    return Operand{destination.source, stage.result_extents(), *strides};
}

/// Only an Eval loop is fast at writing rows whose elements are not adjacent.
bool can_write(const Stage& stage, const Operand& destination) {
    Index last = stage.rank - 1;
    while (last >= 0 && stage.extents[last] == 1) --last;
    return stage.kind == Stage::Kind::map || stage.updates || last < 0 || destination.strides[last] == 1;
}

bool reads_where_it_writes(const Stage& stage, const Input& input, const Operand& destination) {
    bool same = stage.kind == Stage::Kind::map && input.source.size == stage.size &&
                first_address(input.source) == first_address(destination.source);
    for (Index axis = 0; same && axis < stage.rank; ++axis) {
        same = stage.extents[axis] == 1 || input.strides[axis] == destination.strides[axis];
    }
    return same;
}

class GraphBuilder {
public:
    Graph graph;

    /// Counts as one reader of the value's stage, so that another output does not take it over.
    void add_value(const Operand& value) {
        if (!value.source.stage()) return;
        graph.owners.push_back(value.source.owner);
        const auto is_new = [&](const Stage& stage, std::size_t k) {
            return !by_stage_.contains(stage.inputs[k].source.stage()) && !reads_nothing(stage, k);
        };
        const auto add = [&](const Source& source) {
            by_stage_.emplace(source.stage(), add_stage(*source.stage()));
        };
        if (!by_stage_.contains(value.source.stage())) walk_stages(value.source, is_new, add);
        ++graph[node_of(*value.source.stage())].readers;
    }

    void add_output(const Operand& destination, const Operand& given) {
        const Operand value = broadcast_operand("assignment", given, destination.extents);
        const Index producer = value.source.stage() ? node_of(*value.source.stage()) : no_node;
        std::optional<Operand> direct;
        if (producer != no_node && graph[producer].readers == 1) direct = seen_from_stage(destination, value);
        const bool writes_directly = direct && can_write(*graph[producer].stage, *direct);
        const Index writer = writes_directly ? producer : add_copy(value, producer);
        if (producer != no_node) --graph[producer].readers;
        graph[writer].destination = writes_directly ? *direct : destination;
        if (protect_readers(writer)) return;

        graph[writer].precedes_writing = true;
        Operand whole = *std::exchange(graph[writer].destination, std::nullopt);
        const Index copy = add_copy(result_of({graph.owners.back(), graph[writer].stage}), writer);
        graph[copy].destination = std::move(whole);
    }

private:
    Index node_of(const Stage& stage) const { return by_stage_.at(&stage); }

    Index add_stage(const Stage& stage) {
        Node node{&stage, std::vector<Index>(stage.inputs.size(), no_node), 0, {}};
        std::uint64_t hash = 0;
        mix(hash, stage.extents);
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Source& source = stage.inputs[k].source;
            if (source.stage() && !reads_nothing(stage, k)) node.producers[k] = node_of(*source.stage());
            mix(hash, node.producers[k]);
            mix(hash, first_address(source));
        }
        // The hash cannot see the scalars of a formula, so any number of stages may share one.
        constexpr int most_compared = 64;
        auto twin = by_hash_.upper_bound(hash);
        for (int count = 0; count < most_compared && twin != by_hash_.begin(); ++count) {
            if ((--twin)->first != hash) break;
            if (same_nodes(graph[twin->second], node)) return twin->second;
        }
        by_hash_.emplace(hash, graph.size());
        return append(std::move(node));
    }

    Index append(Node node) {
        for (const Index producer : node.producers) {
            if (producer != no_node) ++graph[producer].readers;
        }
        graph.nodes.push_back(std::move(node));
        return graph.size() - 1;
    }

    Index add_copy(const Operand& value, Index producer) {
        auto stage = copy_stage(value, value.extents);
        const Index node = append({stage.get(), {producer}, 0, {}});
        graph.owners.push_back(std::move(stage));
        return node;
    }

    /// Makes the other stages that read the destination run before `writer`. False if it is the
    /// writer's own result that should go through a temporary.
    bool protect_readers(Index writer) {
        const Operand& destination = *graph[writer].destination;
        const Footprint written = footprint_of(destination);
        std::vector<Index> readers;
        Index bytes = 0;
        for (Index node = 0; node <= writer; ++node) {
            const Stage& stage = *graph[node].stage;
            for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
                const Input& input = stage.inputs[k];
                if (!may_overlap(footprint_of(input.source, read_extents(stage, k), input.strides), written))
                    continue;
                if (node != writer) {
                    readers.push_back(node);
                    bytes += stage.result_bytes();
                    break;
                }
                if (!reads_where_it_writes(stage, input, destination)) return false;
                graph[node].in_place = true;
            }
        }
        if (bytes >= graph[writer].stage->result_bytes()) return false;
        for (const Index node : readers) graph[node].precedes_writing = true;
        return true;
    }

    std::unordered_map<const Stage*, Index> by_stage_;
    std::multimap<std::uint64_t, Index> by_hash_;  // equal keys stay in order
};

}  // namespace

Graph make_graph(std::span<const Assignment> assignments) {
    GraphBuilder builder;
    builder.graph.nodes.reserve(8);
    for (const auto& [destination, value] : assignments) {
        if (!destination.extents.contains(0)) builder.add_value(value);
    }
    for (const auto& [destination, value] : assignments) {
        if (!destination.extents.contains(0)) builder.add_output(destination, value);
    }
    return std::move(builder.graph);
}

}  // namespace weft::detail
