// Tries a few groups of stages, halves the tile of each step by step, and keeps the cheapest.
#include "plan/tiling.hpp"

#include <bit>
#include <limits>

#include "plan/cost_model.hpp"

namespace weft::detail {
namespace {

/// Tiles cheaper than this spend too much of their time on getting started.
constexpr double least_tile_cycles = 1500;

struct Choice {
    AxisSet tiled = 0;
    Restraint restraint = Restraint::none;
    PerAxis tile;
    double cycles = 0;
    double total = std::numeric_limits<double>::infinity();
};

/// Whole vectors and cache lines where the axis is long enough for that.
Index halved(Index extent) {
    const Index half = ceil_div(extent, 2);
    return round_up(half, extent > 64 ? (extent > 96 ? 64 : 16) : extent > 16 ? 16 : 1);
}

double tile_count(const PerAxis& extents, const PerAxis& tile) {
    double count = 1;
    for (Index axis = 0; axis < tile.size(); ++axis) {
        if (tile[axis] < extents[axis]) count *= real(ceil_div(extents[axis], tile[axis]));
    }
    return count;
}

/// It goes on past a step that costs more, since several may be needed before a tile fits a cache.
Choice best_tile(const CostModel& model, const PerAxis& extents, AxisSet tiled) {
    PerAxis tile = extents;
    CostModel::Estimate current = model.estimate(tile);
    Choice best{tiled, Restraint::none, tile, current.tile, current.total};
    // So little work stays on one thread, and in its caches.
    if (current.tile < least_parallel_cycles)
        return {tiled, Restraint::none, tile, current.tile, current.tile * 1.5};
    while (current.tile > least_tile_cycles && current.total < 2 * best.total) {
        PerAxis next;
        for (Index axis = 0; axis < tile.size(); ++axis) {
            if (!has(tiled, axis) || tile[axis] == 1) continue;
            const PerAxis trial = with_entry(tile, axis, halved(tile[axis]));
            // Among equals the outer axis wins, which leaves the rows long.
            if (const auto estimate = model.estimate(trial);
                next.empty() || estimate.total < current.total * 0.9999) {
                current = estimate;
                next = trial;
            }
        }
        if (next.empty()) break;
        tile = next;
        if (current.total < best.total) {
            best = {tiled, Restraint::none, tile, current.tile * tile_count(extents, tile), current.total};
        }
    }
    return best;
}

AxisSet cuttable_axes(const Stage& stage) {
    AxisSet axes = 0;
    for (Index axis = 0; axis < (stage.folder() ? stage.extents.size() : stage.rank); ++axis) {
        if (stage.extents[axis] > 1 && !has(stage.whole, axis)) axes |= bit(axis);
    }
    return axes;
}

class Search {
public:
    Search(const Graph& graph, const Group& reachable)
        : graph_(graph),
          root_(reachable.members[0].node),
          reachable_(reachable),
          cuttable_(cuttable_axes(*graph[root_].stage)) {
        for (const Member& member : reachable.members) {
            const Stage& stage = *graph[member.node].stage;
            const Group alone = fuse(graph, member.node, cuttable_axes(stage), Restraint::alone);
            cycles_alone_.push_back(
                best_tile(CostModel(graph, alone), stage.extents, cuttable_axes(stage)).total);
        }
    }

    Choice run(bool fuses) {
        consider(cuttable_, Restraint::alone);
        if (!fuses || reachable_.members.size() == 1) return best_;
        for (const Restraint restraint : {Restraint::none, Restraint::one_product, Restraint::no_product}) {
            // Axes that allow the same stages, or more, can be cut together.
            std::uint64_t fused[max_axes] = {};
            for (AxisSet rest = cuttable_; rest != 0; rest &= rest - 1) {
                const int axis = std::countr_zero(rest);
                fused[axis] = among_reachable(fuse(graph_, root_, bit(axis), restraint));
            }
            for (const std::uint64_t wanted : fused) {
                AxisSet tiled = 0;
                for (Index axis = 0; axis < max_axes; ++axis)
                    tiled |= (wanted & ~fused[axis]) == 0 ? bit(axis) : 0;
                if (wanted != 0) consider(tiled, restraint);
            }
        }
        consider(0, Restraint::none);
        return best_;
    }

private:
    std::uint64_t among_reachable(const Group& group) const {
        std::uint64_t set = 0;
        for (const Member& member : group.members) {
            if (const Index place = reachable_.find(member.node); place != no_node) set |= bit(place);
        }
        return set;
    }

    /// A temporary that dwarfs the operands and the result may not fit in memory at the next size.
    bool writes_out_too_much(std::uint64_t fused) const {
        Index largest = 0;
        for (Index k = 0; const Member& member : reachable_.members) {
            if (!has(fused, k++)) largest = std::max(largest, graph_[member.node].stage->result_bytes());
        }
        return largest > (32 << 20) && real(largest) > 8 * CostModel(graph_, reachable_).array_bytes();
    }

    void consider(AxisSet tiled, Restraint restraint) {
        const Group group = fuse(graph_, root_, tiled, restraint);
        const std::pair key{tiled, among_reachable(group)};
        if (std::ranges::find(tried_, key) != tried_.end()) return;
        tried_.push_back(key);

        Choice choice = best_tile(CostModel(graph_, group), graph_[root_].stage->extents, tiled);
        choice.restraint = restraint;
        // The estimates are rough, so a temporary must promise a clear gain.
        constexpr double overhead = 1.1;
        for (std::size_t k = 0; k < reachable_.members.size(); ++k) {
            if (!has(key.second, static_cast<Index>(k))) choice.total += overhead * cycles_alone_[k];
        }
        for (const auto& [node, reason] : group.left_out) {
            if (reachable_.find(node) != no_node)
                choice.total += cycles_of_temporary(graph_[node].stage->result_bytes());
        }
        if (writes_out_too_much(key.second)) choice.total *= 16;
        if (choice.total < best_.total) best_ = choice;
    }

    const Graph& graph_;
    Index root_;
    const Group& reachable_;
    AxisSet cuttable_;
    std::vector<double> cycles_alone_;  // of each reachable stage
    std::vector<std::pair<AxisSet, std::uint64_t>> tried_;
    Choice best_;
};

/// Everything that the search depends on, and no address.
std::uint64_t signature(const Graph& graph, const Group& group, const std::vector<double>& cycles) {
    std::uint64_t hash = 0;
    std::vector<Index> arrays;
    for (const Member& member : group.members) {
        const Node& node = graph[member.node];
        const Stage& stage = *node.stage;
        mix(hash, stage.extents);
        mix(hash, stage.whole);
        mix(hash, (stage.rank * 16 + static_cast<Index>(stage.kind)) * 64 + stage.size * 2 +
                      Index{stage.repeatable});
        if (node.destination) mix(hash, node.destination->strides);
        for (const Box& domain : stage.domains) mix(hash, joined(domain.begin, domain.extents));
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            const Index producer = group.find(node.producers[k]);
            mix(hash, input.strides);
            mix(hash, (producer * 4 + static_cast<Index>(input.source.kind.value)) * 32 + input.source.size);
            if (producer != no_node) mix(hash, input.source.offset);
            if (producer != no_node || !stage.domains.empty()) continue;
            arrays.push_back(node.producers[k] + address_of(input.source.base));
            mix(hash, std::ranges::find(arrays, arrays.back()) - arrays.begin());
        }
    }
    for (const double each : cycles) mix(hash, std::bit_cast<std::uint64_t>(each));
    return hash;
}

/// A program evaluates the same few shapes again and again, so each thread remembers its last searches.
const Choice& remembered_search(const Graph& graph, const Group& reachable, const std::vector<double>& cycles,
                                bool fuses) {
    struct Entry {
        std::uint64_t key = 0;
        Choice choice;
    };
    constexpr std::size_t ways = 4;
    constexpr int set_bits = 5;
    thread_local Entry entries[ways << set_bits];
    std::uint64_t key = signature(graph, reachable, cycles);
    mix(key, fuses);
    const std::span set(&entries[(key >> (64 - set_bits)) * ways], ways);
    if (const auto found = std::ranges::find(set, key, &Entry::key); found != set.end()) return found->choice;
    Choice choice = Search(graph, reachable).run(fuses);
    std::shift_right(set.begin(), set.end(), 1);
    set[0] = {key, std::move(choice)};
    return set[0].choice;
}

}  // namespace

Tiling choose_tiling(const Graph& graph, Index root, bool fuses) {
    Group reachable = fuse(graph, root, 0, fuses ? Restraint::none : Restraint::alone);
    std::vector<double> cycles;
    cycles.reserve(reachable.members.size());
    double total = 0;
    for (const Member& member : reachable.members) {
        total += cycles.emplace_back(cycles_alone(graph, member.node));
        total += 0.05 * real(graph[member.node].stage->result_bytes());
    }
    if (total < least_parallel_cycles / 4) return {std::move(reachable), graph[root].stage->extents, total};

    const Choice& choice = remembered_search(graph, reachable, cycles, fuses);
    if (reachable.members.size() == 1) {
        Index axis = 0;
        for (Reach& reach : reachable.members[0].reach) {
            if (has(choice.tiled, axis)) reach = {0, 0, axis, 1};
            ++axis;
        }
        return {std::move(reachable), choice.tile, choice.cycles};
    }
    return {fuse(graph, root, choice.tiled, choice.restraint), choice.tile, choice.cycles};
}

}  // namespace weft::detail
