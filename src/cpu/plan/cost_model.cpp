// Adds up arithmetic, memory traffic and overheads. Only the order of two estimates matters.
#include "cpu/plan/cost_model.hpp"

#include "cpu/methods/method.hpp"

namespace weft::detail {
namespace {

using Traffic = CostModel::Traffic;

/// The cycles to move one byte of a working set of `bytes`, by the cache that it fits in.
double cycles_per_byte(const Machine& machine, double bytes) {
    const auto beyond = [&](double capacity) { return std::clamp(1 - capacity / bytes, 0.0, 1.0); };
    return tuning::per_l1_byte + tuning::per_l2_byte * beyond(as_double(machine.usable_l1_bytes())) +
           tuning::per_l3_byte * beyond(tuning::usable_l2 * as_double(machine.l2_bytes)) +
           tuning::per_memory_byte * beyond(tuning::usable_l3 * as_double(machine.l3_bytes));
}

struct Runs {
    double count = 1;
    double bytes;  // of each
};

Runs runs_in(const Traffic& array, const PerAxis& box) {
    Runs runs{1, as_double(array.size)};
    for (Index k = 0; k < array.axes.size(); ++k) {
        const double stride = as_double(array.byte_strides[k]);
        const double extent = as_double(box[array.axes[k]]);
        if (stride <= std::max(runs.bytes, as_double(cache_line))) {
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

double cycles_of(const Machine& machine, const Traffic& array, const PerAxis& box) {
    const Index wasted_lines = array.bytes > as_double(machine.l2_bytes) ? tuning::lines_wasted_per_run : 1;
    const Runs runs = runs_in(array, box);
    return runs.count * (runs.bytes + as_double(wasted_lines * cache_line)) *
           cycles_per_byte(machine, array.bytes);
}

Traffic traffic_of(const PerAxis& extents, const PerAxis& strides, Index size) {
    PerAxis axes, byte_strides;
    for (const Index axis : axes_by(extents, strides.begin())) {
        if (strides[axis] == 0 || extents[axis] == 0) continue;
        axes.push_back(axis);
        byte_strides.push_back(std::abs(strides[axis]) * size);
    }
    Traffic array{axes, byte_strides, size, 0, false, false};
    array.bytes = bytes_in(array, extents);
    return array;
}

/// Whether `input` is an array, of which a box reads all that its strides reach.
bool is_swept(const Stage& stage, const Input& input) {
    if (method_of(stage).looks_up && &input == stage.inputs.data()) return false;
    return input.source.kind == Source::Kind::memory || input.source.kind == Source::Kind::stage;
}

}  // namespace

double cycles_in_one_tile(const Graph& graph, Index node) {
    const Stage& stage = graph[node].stage;
    const Cost cost = method_of(stage).cost(stage, stage.extents);
    double cycles = cost.cycles + cost.packing + tuning::per_written_byte * as_double(stage.result_bytes());
    for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
        const Input& input = stage.inputs[k];
        if (input.source.kind != Source::Kind::memory || !is_swept(stage, input)) continue;
        const PerAxis extents = stage.read_extents(k);
        cycles += cycles_of(graph.machine, traffic_of(extents, input.strides, input.source.size), extents);
    }
    return cycles;
}

double cycles_of_temporary(const Machine& machine, Index bytes) {
    const double size = as_double(bytes);
    const double fresh =
        bytes > tuning::large_temporary_bytes ? tuning::per_fresh_byte + size / tuning::unwelcome_bytes : 0;
    return tuning::per_loop + size * (2 * cycles_per_byte(machine, size) + fresh + tuning::per_written_byte);
}

CostModel::CostModel(const Graph& graph, const Group& group)
    : graph_(graph), group_(group), loads_(group.members.size()) {
    struct Seen {
        const Source* source;
        AxisList byte_strides;
    };
    std::vector<Seen> seen;  // what the earlier members read
    for (std::size_t place = group.members.size(); place-- > 0;) {
        const Member& member = group.members[place];
        const Node& node = graph[member.node];
        const Stage& stage = node.stage;
        const Input* const packed = packed_input_of(stage);
        Load& load = loads_[place];
        const Index earlier = std::ssize(seen);
        for (const Input& input : stage.inputs) {
            if (is_swept(stage, input) && group.find(producer_of(input)) == no_node) {
                Traffic& array =
                    load.traffic.emplace_back(traffic_of(stage.extents, input.strides, input.source.size));
                array.packed = &input == packed;
                array.repeated = std::any_of(seen.begin(), seen.begin() + earlier, [&](const Seen& other) {
                    return other.source->kind == input.source.kind &&
                           other.source->number == input.source.number &&
                           other.byte_strides == array.byte_strides;
                });
                seen.push_back({&input.source, array.byte_strides});
                if (array.packed) load.repacked_along = member.moved_by(input);
            }
            // The pieces of a join together are as much to read as its result is to write.
            if (!stage.domains.empty()) break;
        }
        if (!member.is_output) continue;
        const PerAxis result = stage.result_extents();
        load.traffic.push_back(
            traffic_of(result, node.destination ? node.destination->strides : AxisList(dense_strides(result)),
                       stage.size));
        load.split_by = member.split_by(stage);
        if (load.split_by != 0)
            load.partial_bytes = volume(result) * as_double(folder_of(stage)->loops.state_size);
    }
}

double CostModel::array_bytes() const {
    double bytes = 0;
    for (const Load& load : loads_) {
        for (const Traffic& array : load.traffic) bytes += array.bytes;
    }
    return bytes;
}

CostModel::Estimate CostModel::estimate(const PerAxis& tile) const {
    const Stage& root = graph_[group_.members[0].node].stage;
    double counts[max_axes];
    for (Index axis = 0; axis < tile.size(); ++axis) {
        counts[axis] =
            tile[axis] == root.extents[axis] ? 1 : as_double(ceil_div(root.extents[axis], tile[axis]));
    }
    const auto tiles_along = [&](AxisSet axes) {
        double count = 1;
        for (Index axis = 0; axis < tile.size(); ++axis) count *= has(axes, axis) ? counts[axis] : 1;
        return count;
    };

    double cycles = 0;
    double panels = 0;
    double largest_panel = 0;
    double held = 0;
    double read_again = 0;
    double merging = 0;
    double most_partial = 0;
    for (std::size_t k = 0; k < loads_.size(); ++k) {
        const Member& member = group_.members[k];
        const Load& load = loads_[k];
        const Stage& stage = graph_[member.node].stage;
        const PerAxis box = member.box(stage, tile);
        const Cost cost = method_of(stage).cost(stage, box);
        const double sharing =
            cost.packing > 0 ? std::min(tiles_along(~load.repacked_along), tuning::most_tiles_sharing) : 1;
        cycles += tuning::per_call + cost.cycles + cost.packing / sharing;
        held += as_double(cost.held);

        const double result =
            member.readers > 0 ? volume(box.part(0, stage.rank)) * as_double(stage.size) : 0;
        (member.is_output ? read_again : panels) += result;
        if (!member.is_output) largest_panel = std::max(largest_panel, result);
        for (const Traffic& array : load.traffic) {
            if (array.repeated) {
                read_again += bytes_in(array, box);
            } else {
                cycles += cycles_of(graph_.machine, array, box) / (array.packed ? sharing : 1);
            }
        }
        if (const double parts = load.split_by == 0 ? 1 : tiles_along(load.split_by); parts > 1) {
            merging += parts * (load.partial_bytes + tuning::per_part);
            most_partial = std::max(most_partial, parts * load.partial_bytes);
        }
    }
    const double scratch = std::min(panels, tuning::live_panels * largest_panel) + held;
    cycles += (2 * panels + read_again + held) * cycles_per_byte(graph_.machine, scratch + read_again + 1);

    const double tiles = tiles_along(~AxisSet{0});
    double total = cycles * (tiles + tuning::idle_tiles);
    // By degrees, or a cut that gives 64 tiles would beat a better one that gives 63.
    if (tiles < tuning::enough_tiles && cycles > tuning::large_tile_cycles)
        total *= std::pow(tuning::for_too_few_tiles, std::min(std::log2(tuning::enough_tiles / tiles), 1.0));
    double penalty = most_partial > tuning::most_partial_bytes ? tuning::forbidden : 1;
    if (scratch > tuning::most_scratch_bytes)
        penalty *= tuning::for_too_much_scratch + std::log2(scratch / tuning::most_scratch_bytes);
    const double whole_tiles = volume(root.extents) / volume(tile);
    return {cycles, (total + merging) * penalty, (cycles * whole_tiles + merging) * penalty};
}

}  // namespace weft::detail
