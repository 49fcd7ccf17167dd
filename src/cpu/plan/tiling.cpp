// Tries a few groups of stages, halves the tile of each step by step, and keeps the cheapest.
#include "cpu/plan/tiling.hpp"

#include "cpu/methods/method.hpp"
#include "cpu/plan/cost_model.hpp"

namespace weft::detail {
namespace {

using Choice = Tiler::Choice;

/// One bit for each member of the largest group.
using MemberSet = std::uint64_t;

/// Whole vectors, and whole strips of a product, where the axis is long enough for that.
Index halved(Index extent) {
    constexpr Index vector = 16;
    constexpr Index strip = 64;
    return round_up(ceil_div(extent, 2), extent > strip + strip / 2 ? strip : extent > vector ? vector : 1);
}

double tile_count(const PerAxis& extents, const PerAxis& tile) {
    double count = 1;
    for (Index axis = 0; axis < tile.size(); ++axis) {
        if (tile[axis] < extents[axis]) count *= as_double(ceil_div(extents[axis], tile[axis]));
    }
    return count;
}

using Guide = double CostModel::Estimate::*;
constexpr Guide first_axes_first = nullptr;

/// Halves the tile again and again, along the axis that is best by the `guide`. It goes on past a step that
/// costs more, since several may be needed before a tile fits a cache.
Choice descend(const CostModel& model, const PerAxis& extents, AxisSet tiled, Guide guide) {
    PerAxis tile = extents;
    CostModel::Estimate current = model.estimate(tile);
    // So little work stays on one thread, and in its caches.
    if (current.tile < tuning::least_parallel_cycles)
        return {tiled, {}, tile, current.tile, current.tile * tuning::for_one_thread};
    Choice best{tiled, {}, tile, current.tile, current.total};
    while (current.tile > tuning::least_tile_cycles && current.total < tuning::hopeless * best.total) {
        PerAxis next;
        for (Index axis = 0; axis < tile.size(); ++axis) {
            if (!has(tiled, axis) || tile[axis] == 1) continue;
            const PerAxis trial = with_entry(tile, axis, halved(tile[axis]));
            const auto estimate = model.estimate(trial);
            if (next.empty() || estimate.*guide * tuning::for_inner_axis < current.*guide) {
                current = estimate;
                next = trial;
            }
            if (guide == first_axes_first) break;
        }
        if (next.empty()) break;
        tile = next;
        if (current.total < best.total)
            best = {tiled, {}, tile, current.tile * tile_count(extents, tile), current.total};
    }
    return best;
}

/// The totals favour an axis that happens to halve evenly, and no cut is taken back. So a descent may end
/// with short runs, or with no cut at all, and others are tried that are blind to that.
Choice best_tile(const CostModel& model, const Stage& root, AxisSet tiled) {
    const PerAxis extents = root.extents;
    const AxisSet later_axes = tiled & (tiled - 1);
    const Choice first = descend(model, extents, tiled, &CostModel::Estimate::total);
    if (later_axes == 0 || first.cycles < tuning::least_parallel_cycles) return first;
    Choice other = descend(model, extents, tiled, &CostModel::Estimate::busy);
    // Only the axes of the result are sure to be in the order of memory.
    if ((later_axes & axes_between(0, root.rank)) != 0)
        other = std::ranges::min(other, descend(model, extents, tiled, first_axes_first), {}, &Choice::total);
    bool cuts_later_axis = false;
    for (Index axis = 0; axis < extents.size(); ++axis)
        cuts_later_axis = cuts_later_axis || (has(later_axes, axis) && first.tile[axis] < extents[axis]);
    const double margin = cuts_later_axis ? tuning::for_even_cuts : 1 / tuning::for_even_cuts;
    return other.total < margin * first.total ? other : first;
}

AxisSet cuttable_axes(const Stage& stage) {
    AxisSet axes = 0;
    for (Index axis = 0, end = folder_of(stage) ? stage.extents.size() : stage.rank; axis < end; ++axis) {
        if (stage.extents[axis] > 1 && !has(stage.whole, axis)) axes |= bit(axis);
    }
    return axes;
}

/// Compares groups by the cycles of all that the `largest` holds: those left out run in loops of their own.
class Search {
public:
    Search(const Graph& graph, const Group& largest, std::vector<double> cycles_alone)
        : graph_(graph),
          root_(largest.members[0].node),
          largest_(largest),
          cuttable_(cuttable_axes(graph[root_].stage)),
          cycles_alone_(std::move(cycles_alone)) {}

    Choice run() {
        consider(cuttable_, {.fuses = false});
        if (largest_.members.size() == 1) return best_;
        for (const bool several_outputs : {false, true}) {
            if (several_outputs && std::ranges::count(largest_.members, true, &Member::is_output) == 1) break;
            for (const auto products :
                 {Limits::Products::any, Limits::Products::one, Limits::Products::none}) {
                consider_axes({true, several_outputs, products});
            }
        }
        consider(0, {});
        return best_;
    }

private:
    /// Each axis lets some stages join. It is cut together with the axes that let those, or more, join.
    void consider_axes(Limits limits) {
        MemberSet joined_by[max_axes] = {};
        for (Index axis = 0; axis < max_axes; ++axis) {
            if (has(cuttable_, axis)) joined_by[axis] = members_of(fuse(graph_, root_, bit(axis), limits));
        }
        MemberSet repeatable = 0;
        for (Index k = 1; k < std::ssize(largest_.members); ++k)
            repeatable |= graph_[largest_.members.data()[k].node].stage.repeatable ? bit(k) : 0;
        AxisSet tried = 0;
        for (const MemberSet wanted : joined_by) {
            if (wanted == 0) continue;
            AxisSet tiled = 0;
            for (Index axis = 0; axis < max_axes; ++axis) {
                if ((wanted & ~joined_by[axis]) == 0) tiled |= bit(axis);
            }
            consider(tiled, limits);
            // If a window's position and its taps are both cut, each tile needs all of its input.
            if (std::exchange(tried, tiled) == tiled || (wanted & repeatable) == 0) continue;
            const AxisSet kept = axes_between(0, graph_[root_].stage.rank);
            for (const AxisSet part : {kept, ~kept}) consider(tiled & part, limits);
        }
    }

    MemberSet members_of(const Group& group) const {
        MemberSet set = 0;
        for (const Member& member : group.members) {
            if (const Index place = largest_.find(member.node); place != no_node) set |= bit(place);
        }
        return set;
    }

    bool writes_out_too_much(MemberSet fused) const {
        Index largest = 0;
        for (Index k = 0; const Member& member : largest_.members) {
            if (!has(fused, k++) && !member.is_output)
                largest = std::max(largest, graph_[member.node].stage.result_bytes());
        }
        return largest > tuning::large_temporary_bytes &&
               as_double(largest) > tuning::dwarfing_ratio * CostModel(graph_, largest_).array_bytes();
    }

    void consider(AxisSet tiled, Limits limits) {
        const Group group = fuse(graph_, root_, tiled, limits);
        const MemberSet fused = members_of(group);
        if (std::ranges::count(tried_, std::pair(tiled, fused)) > 0) return;
        tried_.emplace_back(tiled, fused);

        Choice choice = best_tile(CostModel(graph_, group), graph_[root_].stage, tiled);
        choice.limits = limits;
        for (std::size_t k = 0; k < largest_.members.size(); ++k) {
            if (!has(fused, static_cast<Index>(k)))
                choice.total += tuning::for_separate_loop * cycles_alone_[k];
        }
        for (const auto& [node, reason] : group.left_out) {
            const Index place = largest_.find(node);
            if (place == no_node || largest_.members[static_cast<std::size_t>(place)].is_output) continue;
            choice.total += cycles_of_temporary(graph_.machine, graph_[node].stage.result_bytes());
        }
        if (writes_out_too_much(fused)) choice.total *= tuning::for_dwarfing_temporary;
        if (choice.total < best_.total) best_ = choice;
    }

    const Graph& graph_;
    Index root_;
    const Group& largest_;
    AxisSet cuttable_;
    std::vector<double> cycles_alone_;  // of each member of the largest group
    std::vector<std::pair<AxisSet, MemberSet>> tried_;
    Choice best_;
};

/// What a search goes by. If it leaves something out, a choice may be slower but is never wrong, and it still
/// depends on the program alone.
std::vector<Index> pattern_of(const Graph& graph, const Group& group, const std::vector<double>& cycles) {
    std::vector<Index> pattern;
    const auto add = [&](const auto& values) {
        pattern.push_back(std::ssize(values));
        pattern.insert(pattern.end(), std::begin(values), std::end(values));
    };
    for (const Member& member : group.members) {
        const Node& node = graph[member.node];
        const Stage& stage = node.stage;
        add(stage.extents);
        add(std::array{static_cast<Index>(stage.operation.index()), static_cast<Index>(cuttable_axes(stage)),
                       stage.rank, stage.size, Index{member.is_output}, std::ssize(node.overwriters),
                       std::ssize(stage.inputs)});
        add(node.destination ? node.destination->strides : AxisList());
        for (const Input& input : stage.inputs) {
            const Index producer = group.find(producer_of(input));
            add(input.strides);
            add(std::array{producer, producer == no_node ? Index{input.source.size} : input.source.offset});
        }
    }
    for (const double each : cycles) pattern.push_back(std::bit_cast<Index>(each));
    return pattern;
}

}  // namespace

double Tiler::cycles_alone(Index node) {
    double& cycles = cycles_alone_[static_cast<std::size_t>(node)];
    if (cycles == 0) {
        const Stage& stage = graph_[node].stage;
        const AxisSet axes = cuttable_axes(stage);
        cycles = best_tile(CostModel(graph_, fuse(graph_, node, axes, {.fuses = false})), stage, axes).total;
    }
    return cycles;
}

Tiling Tiler::choose(Index root) {
    Group largest = fuse(graph_, root, 0, {.fuses = fuses_});
    std::vector<double> cycles;
    double total = 0;
    for (const Member& member : largest.members)
        total += cycles.emplace_back(cycles_in_one_tile(graph_, member.node));
    if (total < tuning::least_searched_cycles) return {std::move(largest), graph_[root].stage.extents, total};

    const auto [entry, is_new] = searched_.try_emplace(pattern_of(graph_, largest, cycles));
    Choice& choice = entry->second;
    if (is_new) {
        for (std::size_t k = 1; k < cycles.size(); ++k) cycles[k] = cycles_alone(largest.members[k].node);
        choice = Search(graph_, largest, std::move(cycles)).run();
    }
    return {fuse(graph_, root, choice.tiled, choice.limits), choice.tile, choice.cycles};
}

}  // namespace weft::detail
