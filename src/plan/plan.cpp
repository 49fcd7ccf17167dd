// Forms the loops from the last to the first, and then lays out their temporaries and scratch.
#include "plan/plan.hpp"

#include <weft/eval/explain.hpp>

#include "plan/caches.hpp"
#include "plan/cost_model.hpp"
#include "plan/space.hpp"

namespace weft::detail {
namespace {

thread_local int fusion_bans = 0;

/// Row-major, with the inner axes at stride 0. Long rows are aligned, and kept off the same cache sets.
PerAxis panel_strides(const Stage& stage, const PerAxis& box, Index flat_from, Index& bytes) {
    PerAxis strides(box.size(), 0);
    bytes = stage.size;
    bool padded = false;
    for (Index axis = stage.rank; axis-- > 0; bytes *= box[axis]) {
        if (!padded && axis < flat_from && box[axis] > 1 && bytes >= 8 * cache_line) {
            bytes = round_up(bytes, cache_line);
            if (bytes % (16 * cache_line) == 0) bytes += cache_line;
            padded = true;
        }
        strides[axis] = bytes;
    }
    return strides;
}

/// Cuts the rows where a tile has its share of the weight, or as many rows as it may have.
std::vector<Index> cuts_by_weight(std::span<const Index> running, Index most_rows) {
    const Index rows = std::ssize(running) - 1;
    const Index share = running.back() / ceil_div(rows, most_rows) + 1;
    std::vector<Index> cuts{0};
    while (cuts.back() < rows) {
        const auto first = running.begin() + cuts.back();
        const auto last = first + std::min(most_rows, rows - cuts.back());
        cuts.push_back(std::upper_bound(first + 1, last, *first + share + share / 2) - running.begin());
    }
    return cuts;
}

class Layouter {
public:
    explicit Layouter(Plan& plan) : plan_(plan), graph_(plan.graph), results_(graph_.nodes.size()) {}

    void add_loop(Tiling tiling, Reason reason) {
        Loop& loop = plan_.loops.emplace_back();
        loop.tile = tiling.tile;
        loop.cycles = tiling.cycles;
        loop.reason = reason;
        std::vector<Member>& members = tiling.group.members;
        order_tiles(loop, members);

        Space scratch;
        loop.steps.reserve(members.size());
        for (std::size_t k = members.size(); k-- > 0;) {
            const Stage& stage = *graph_[members[k].node].stage;
            const PerAxis box = members[k].box(stage, loop.tile);
            Step& step = loop.steps.emplace_back(
                Step{&stage, members[k].node, std::move(members[k].reach), box, {}, {}});
            bind_inputs(step, loop);
            if (k > 0) {
                bind_panel(step, std::ssize(loop.steps) - 1, members[k].flat_from, scratch);
            } else {
                bind_output(step, loop);
            }
            give_workspace(step, loop, scratch);
            release_inputs(step, Binding::Place::panel, scratch);
        }
        for (const Step& step : loop.steps) release_inputs(step, Binding::Place::temporary, shared_);
        if (loop.parts > 1) shared_.give_back(partials_);
        loop.scratch_bytes = scratch.size();
        plan_.shared_bytes = shared_.size();
        choose_lookahead(loop);
    }

private:
    struct Result {
        Space::Part part;
        Index step = -1;  // if it is a panel
        Index reads = 0;
    };
    Result& result_of(Index node) { return results_[static_cast<std::size_t>(node)]; }

    /// Tiles that follow each other share the operands that stay packed.
    void order_tiles(Loop& loop, const std::vector<Member>& members) const {
        const Stage& root = *graph_[members[0].node].stage;
        AxisSet slow = 0;
        for (const Member& member : members) {
            const Stage& stage = *graph_[member.node].stage;
            if (stage.kept_input >= 0)
                slow |= member.moved_by(stage.inputs[static_cast<std::size_t>(stage.kept_input)]);
            const auto weights = stage.running_weights();
            if (weights.empty()) continue;
            const Reach& rows = member.reach[0];
            if (rows.step == 1 && rows.first == 0 && rows.axis < root.rank &&
                root.extents[rows.axis] == stage.extents[0]) {
                loop.uneven_axis = rows.axis;
                loop.row_cuts = cuts_by_weight(weights, loop.tile[rows.axis]);
            }
        }
        for (const bool slower : {true, false}) {
            for (Index axis = 0; axis < loop.tile.size(); ++axis) {
                if (has(slow, axis) != slower || loop.tile[axis] == root.extents[axis]) continue;
                loop.cut_axes.push_back(axis);
                loop.counts.push_back(axis == loop.uneven_axis
                                          ? std::ssize(loop.row_cuts) - 1
                                          : ceil_div(root.extents[axis], loop.tile[axis]));
                loop.tiles *= loop.counts.back();
                if (axis >= root.rank) loop.parts *= loop.counts.back();
            }
        }
        loop.parallel = loop.tiles > 1 && loop.cycles >= least_parallel_cycles;
    }

    void bind_inputs(Step& step, const Loop& loop) {
        const Stage& stage = *step.stage;
        step.inputs.reserve(stage.inputs.size());
        for (std::size_t k = 0; k < stage.inputs.size(); ++k) {
            const Input& input = stage.inputs[k];
            const Index producer = graph_[step.node].producers[k];
            const Index unit = input.source.kind == Source::Kind::positions ? 1 : input.source.size;
            Binding& binding = step.inputs.emplace_back(
                Binding{Binding::Place::fixed, address_of(input.source.base) + input.source.offset * unit,
                        scaled(input.strides, unit)});
            if (producer != no_node && result_of(producer).step < 0) {
                binding.place = Binding::Place::temporary;
                binding.offset += result_of(producer).part.offset;
            } else if (producer != no_node) {
                binding.place = Binding::Place::panel;
                binding.step = result_of(producer).step;
                const Index* const panel =
                    loop.steps[static_cast<std::size_t>(binding.step)].result.strides.begin();
                const Coordinates map = coordinates_of(stage, k);
                binding.offset = offset_by(map.start, panel);
                std::ranges::transform(map.steps, binding.strides.begin(),
                                       [&](const PerAxis& along) { return offset_by(along, panel); });
            }
            if (!stage.domains.empty())
                binding.offset -= offset_by(stage.domains[k].begin, binding.strides.begin());
            binding.distant = loop.tiles > 1 && is_distant(step, k);
        }
    }

    void bind_panel(Step& step, Index number, Index flat_from, Space& scratch) {
        Index bytes = 0;
        step.result = {Binding::Place::panel, 0, panel_strides(*step.stage, step.box, flat_from, bytes),
                       number};
        result_of(step.node) = {scratch.take(bytes), number};
        step.panel = result_of(step.node).part.offset;
    }

    void bind_output(Step& step, Loop& loop) {
        const Node& node = graph_[step.node];
        const Stage& stage = *node.stage;
        const PerAxis inner(stage.extents.size() - stage.rank, 0);
        if (node.destination) {
            loop.output = {Binding::Place::fixed, first_address(node.destination->source),
                           joined(scaled(node.destination->strides, stage.size), inner)};
        } else {
            result_of(step.node).part = shared_.take(stage.result_bytes());
            loop.output = {Binding::Place::temporary, result_of(step.node).part.offset,
                           joined(dense_strides(stage.result_extents(), stage.size), inner)};
        }
        step.result = loop.output;
        step.result.distant = !node.in_place && is_distant(stage.result_bytes());
        loop.streaming = !node.in_place && outgrows_caches(loop);
        if (loop.parts == 1) return;
        const Index state_size = stage.folder()->loops.state_size;
        loop.partial_bytes = loop.parts * stage.result_extents().product() * state_size;
        partials_ = shared_.take(loop.partial_bytes);
        step.result = {Binding::Place::temporary, partials_.offset,
                       joined(dense_strides(stage.result_extents(), state_size), inner)};
    }

    static void give_workspace(Step& step, const Loop& loop, Space& scratch) {
        const Stage& stage = *step.stage;
        std::vector<Placed> operands;
        operands.reserve(stage.inputs.size());
        for (const Binding& input : step.inputs) {
            const Source& source = stage.inputs[operands.size()].source;
            operands.push_back({0, input.strides.begin(), source.size, source.kind == Source::Kind::positions,
                                false, input.distant});
        }
        Work work{{}, step.box, operands, {0, step.result.strides.begin(), stage.size}, nullptr, 0};
        work.streaming = loop.streaming;
        step.workspace_bytes = stage.workspace(work);
        step.state =
            scratch.take_new(Index{sizeof(StepState)} + std::ssize(operands) * Index{sizeof(Placed)});
        step.workspace = scratch.take_new(step.workspace_bytes);
    }

    void release_inputs(const Step& step, Binding::Place place, Space& space) {
        for (std::size_t k = 0; k < step.inputs.size(); ++k) {
            if (step.inputs[k].place != place) continue;
            const Index producer = graph_[step.node].producers[k];
            if (++result_of(producer).reads == graph_[producer].readers)
                space.give_back(result_of(producer).part);
        }
    }

    Plan& plan_;
    const Graph& graph_;
    std::vector<Result> results_;
    Space shared_;
    Space::Part partials_;
};

}  // namespace

FusionOff::FusionOff() { ++fusion_bans; }
FusionOff::~FusionOff() { --fusion_bans; }

Index Plan::scratch_bytes(Index threads) const {
    Index bytes = 0;
    for (const Loop& loop : loops) bytes = std::max(bytes, loop.scratch_bytes * threads_for(loop, threads));
    return bytes;
}

Plan make_plan(std::span<const Assignment> assignments) {
    Plan plan{make_graph(assignments), {}};
    struct Fate {
        bool fused = false;
        Reason reason = Reason::too_many;
    };
    std::vector<Fate> fates(plan.graph.nodes.size());
    const auto fate_of = [&](Index node) -> Fate& { return fates[static_cast<std::size_t>(node)]; };
    std::vector<Tiling> tilings;
    for (Index root = plan.graph.size(); root-- > 0;) {
        if (fate_of(root).fused) continue;
        const Group& group = tilings.emplace_back(choose_tiling(plan.graph, root, fusion_bans == 0)).group;
        for (const Member& member : group.members) fate_of(member.node).fused = true;
        for (const auto& [node, reason] : group.left_out) {
            fate_of(node).reason = fusion_bans > 0 ? Reason::fusion_off : reason;
        }
    }
    plan.loops.reserve(tilings.size());
    Layouter layouter(plan);
    for (auto tiling = tilings.rbegin(); tiling != tilings.rend(); ++tiling) {
        const Reason reason = fate_of(tiling->group.members[0].node).reason;
        layouter.add_loop(std::move(*tiling), reason);
    }
    return plan;
}

}  // namespace weft::detail
