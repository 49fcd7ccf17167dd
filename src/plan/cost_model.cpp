// Adds up arithmetic, memory traffic and overheads. Only the order of two estimates matters.
#include "plan/cost_model.hpp"

#include <cmath>

#include "core/machine.hpp"
#include "sweep/sweep.hpp"

namespace weft::detail {
namespace {

using Traffic = CostModel::Traffic;

constexpr double cycles_per_call = 120;  // of a stage on a tile
constexpr double cycles_per_loop = 1500;
constexpr double enough_tiles = 64;

/// The tiles, panels and packed operands of one thread should stay under this.
constexpr double most_scratch_bytes = 3.5 * (1 << 20);
/// The partial results of a split reduction, which one thread merges, must stay under this.
constexpr double most_partial_bytes = 2 << 20;
constexpr double forbidden = 1e6;  // a factor on an estimate

/// Each thread packs a kept operand for itself, so only so many tiles can be counted on to share it.
constexpr double most_sharing = 16;

/// The cycles to move one byte of a working set of `bytes`, by the cache that it fits in.
double cycles_per_byte(double bytes) {
    const auto beyond = [&](Index capacity) { return std::clamp(1 - real(capacity) / bytes, 0.0, 1.0); };
    const Machine& host = machine();
    return 0.008 + 0.022 * beyond(host.l1_bytes * 2 / 3) + 0.06 * beyond(host.l2_bytes * 3 / 4) +
           0.06 * beyond(host.l3_bytes / 2);
}

struct Runs {
    double count = 1;
    double bytes;  // of each
};

Runs runs_in(const Traffic& array, const PerAxis& box) {
    Runs runs{1, real(array.size)};
    for (Index k = 0; k < array.axes.size(); ++k) {
        const double stride = real(array.strides[k]);
        const double extent = real(box[array.axes[k]]);
        if (stride <= std::max(runs.bytes, real(cache_line))) {
            runs.bytes += (extent - 1) * stride;
        } else {
            runs.count *= extent;
        }
    }
    return runs;
}

double bytes_in(const Traffic& array, const PerAxis& box) {
    const Runs runs = runs_in(array, box);
    return runs.count * runs.bytes;
}

double cycles_of(const Traffic& array, const PerAxis& box) {
    // The prefetcher takes several lines to find each run, and reads on past its end.
    const double wasted_bytes = array.bytes > real(machine().l2_bytes) ? 6 * cache_line : cache_line;
    const Runs runs = runs_in(array, box);
    return runs.count * (runs.bytes + wasted_bytes) * cycles_per_byte(array.bytes);
}

Traffic traffic_of(const PerAxis& extents, const PerAxis& strides, Index size, std::size_t member) {
    Traffic array{{}, {}, size, 0, member, false, false};
    for (const Index axis : axes_by(extents, strides.begin())) {
        if (strides[axis] == 0 || extents[axis] == 0) continue;
        array.axes.push_back(axis);
        array.strides.push_back(std::abs(strides[axis]) * size);
    }
    array.bytes = bytes_in(array, extents);
    return array;
}

}  // namespace

double cycles_alone(const Graph& graph, Index node) {
    const Stage& stage = *graph[node].stage;
    const Cost cost = stage.cost(stage.extents);
    double cycles = cost.cycles + cost.packing;
    for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
        const Input& input = stage.inputs[k];
        if (input.source.kind != Source::Kind::memory) continue;
        const PerAxis& extents = read_extents(stage, k);
        cycles += cycles_of(traffic_of(extents, input.strides, input.source.size, 0), extents);
    }
    return cycles;
}

double cycles_of_temporary(Index bytes) {
    // A large one comes as fresh pages, which the system clears; and the larger, the less welcome it is.
    const double clearing = bytes > (32 << 20) ? 0.4 + real(bytes) / (256 << 20) : 0;
    return cycles_per_loop + real(bytes) * (2 * cycles_per_byte(real(bytes)) + clearing + 0.05);
}

CostModel::CostModel(const Graph& graph, const Group& group) : graph_(graph), group_(group) {
    std::vector<std::pair<Index, std::size_t>> seen;  // each array, and the member that reads it first
    for (std::size_t member = group.members.size(); member-- > 0;) {
        const Node& node = graph[group.members[member].node];
        const Stage& stage = *node.stage;
        // The pieces of a join together are as much to read as its result is to write.
        const std::size_t count =
            stage.domains.empty() ? stage.inputs.size() : std::min<std::size_t>(stage.inputs.size(), 1);
        for (std::size_t k = 0; k < count; ++k) {
            const Input& input = stage.inputs[k];
            const Index producer = node.producers[k];
            if (input.source.kind == Source::Kind::positions || group.find(producer) != no_node) continue;
            Traffic array = traffic_of(stage.extents, input.strides, input.source.size, member);
            std::uint64_t identity = 0;
            mix(identity, producer + address_of(input.source.base));
            mix(identity, array.strides);
            const auto earlier =
                std::ranges::find(seen, static_cast<Index>(identity), &decltype(seen)::value_type::first);
            array.kept = static_cast<Index>(k) == stage.kept_input;
            array.repeated = earlier != seen.end() && earlier->second != member;
            seen.emplace_back(identity, member);
            traffic_.push_back(array);
        }
    }
    const Node& root = graph[group.members[0].node];
    const PerAxis result = root.stage->result_extents();
    traffic_.push_back(traffic_of(
        result, root.destination ? root.destination->strides : dense_strides(result), root.stage->size, 0));
    for (const Member& member : group.members) {
        const Node& node = graph[member.node];
        const auto kept = static_cast<std::size_t>(node.stage->kept_input);
        const bool stays = node.stage->kept_input >= 0 && group.find(node.producers[kept]) == no_node;
        kept_moved_by_.push_back(stays ? member.moved_by(node.stage->inputs[kept]) : ~AxisSet{0});
    }
}

double CostModel::array_bytes() const {
    double bytes = 0;
    for (const Traffic& array : traffic_) bytes += array.bytes;
    return bytes;
}

CostModel::Estimate CostModel::estimate(const PerAxis& tile) const {
    const Stage& root = *graph_[group_.members[0].node].stage;
    double counts[max_axes];
    double tiles = 1;
    double parts = 1;
    for (Index axis = 0; axis < tile.size(); ++axis) {
        counts[axis] = tile[axis] == root.extents[axis] ? 1 : real(ceil_div(root.extents[axis], tile[axis]));
        tiles *= counts[axis];
        if (axis >= root.rank) parts *= counts[axis];
    }

    double cycles = 0;
    double panels = 0;
    double largest_panel = 0;
    double held = 0;
    double read_again = 0;
    for (std::size_t k = 0; k < group_.members.size(); ++k) {
        const Stage& stage = *graph_[group_.members[k].node].stage;
        const PerAxis box = group_.members[k].box(stage, tile);
        const Cost cost = stage.cost(box);
        double sharing = 1;
        for (Index axis = 0; axis < tile.size() && cost.packing > 0; ++axis) {
            if (!has(kept_moved_by_[k], axis)) sharing = std::min(sharing * counts[axis], most_sharing);
        }
        cycles += cycles_per_call + cost.cycles + cost.packing / sharing;
        held += real(cost.held);
        const double panel = k == 0 ? 0 : volume(box.part(0, stage.rank)) * real(stage.size);
        panels += panel;
        largest_panel = std::max(largest_panel, panel);
        for (const Traffic& array : traffic_) {
            if (array.member != k) continue;
            if (array.repeated) {
                read_again += bytes_in(array, box);
            } else {
                cycles += cycles_of(array, box) / (array.kept ? sharing : 1);
            }
        }
    }
    // Panels that are no longer needed give their place to later ones.
    const double live = std::min(panels, 3 * largest_panel);
    cycles += (2 * panels + read_again + held) * cycles_per_byte(live + read_again + held + 1);

    double total = cycles * (tiles + 2);
    // A large loop should have work for a large machine too, even at a small cost on this one.
    if (tiles < std::min(enough_tiles, cycles * tiles / (2 * least_parallel_cycles))) total *= 1.1;
    if (parts > 1) {
        const double partial_bytes =
            parts * volume(root.result_extents()) * real(root.folder()->loops.state_size);
        total += partial_bytes + 40 * parts;
        if (partial_bytes > most_partial_bytes) total *= forbidden;
    }
    if (live + held > most_scratch_bytes) total *= 1 + std::log2((live + held) / most_scratch_bytes) + 0.5;
    return {cycles, total};
}

}  // namespace weft::detail
