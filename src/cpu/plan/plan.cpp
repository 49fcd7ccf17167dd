// Forms the loops from the last to the first, and then lays out their temporaries and scratch.
#include "cpu/plan/plan.hpp"

#include "core/space.hpp"
#include "cpu/plan/caches.hpp"
#include "cpu/plan/tiling.hpp"
#include "cpu/plan/tuning.hpp"
#include "program/coordinates.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

/// A panel's rows of at least this many bytes start on cache lines.
constexpr Index aligned_row_bytes = 8 * cache_line;
/// With shorter rows, the pieces of a join would pass over the same cache lines one after the other.
constexpr Index least_joined_row_bytes = 2 * cache_line;

/// The strides of a result, with the inner axes at 0.
PerAxis over_space(const Stage& stage, const PerAxis& strides) {
    return joined(strides, PerAxis(stage.extents.size() - stage.rank, 0));
}

/// Row-major, with the inner axes at stride 0.
PerAxis panel_strides(const Stage& stage, const AxisList& box, Index dense_from, Index& bytes) {
    PerAxis strides(box.size(), 0);
    bytes = stage.size;
    bool padded = false;
    for (Index axis = stage.rank; axis-- > 0; bytes *= box[axis]) {
        if (!padded && axis < dense_from && box[axis] > 1 && bytes >= aligned_row_bytes) {
            bytes = round_up(bytes, cache_line);
            if (crowds_sets(bytes)) bytes += cache_line;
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

std::optional<std::byte> decisive_state(const Loop& loop) {
    const Step& root = loop.steps.back();
    const auto must_run = [&](const Step& step) {
        return (step.is_output && &step != &root) || has_effects(step.stage());
    };
    if (root.parts == 1 || root.stage().result_count() != 1 || std::ranges::any_of(loop.steps, must_run))
        return std::nullopt;
    return folder_of(root.stage())->decisive;
}

class Layouter {
public:
    Layouter(Plan& plan, const Machine& machine, std::vector<Reason> reasons)
        : plan_(plan),
          program_(plan.program),
          machine_(machine),
          reasons_(std::move(reasons)),
          results_(reasons_.size()) {}

    void add_loop(Tiling tiling) {
        Loop& loop = plan_.loops.emplace_back();
        loop.tile = tiling.tile;
        loop.cycles = tiling.cycles;
        loop.read_bytes = bytes_read(program_, tiling.group);
        std::vector<Member>& members = tiling.group.members;
        order_tiles(loop, members);

        for (auto member = members.rbegin(); member != members.rend(); ++member) {
            if (const Node& node = program_[member->node]; member->is_output && !node.destination)
                result_of(member->node).part = shared_.take(node.stage.result_bytes());
        }

        const Index early_writer = choose_early_writer(machine_, program_, tiling.group, loop);
        Space scratch;
        partials_.clear();
        loop.steps.reserve(members.size());
        for (auto member = members.rbegin(); member != members.rend(); ++member) {
            const Node& node = program_[member->node];
            Step& step = loop.steps.emplace_back(Step{
                &node, &method_of(node.stage), member->needs, member->box(node.stage, loop.tile), {}, {}});
            result_of(member->node).loop = std::ssize(plan_.loops);
            for (std::size_t k = 0; k < node.stage.inputs.size(); ++k)
                step.inputs.push_back(bind_input(step, k, loop));
            if (member->is_output) {
                bind_output(step, *member, member->node == members[0].node, loop);
            } else if (const auto place = place_in_join(member->node, members[0].node)) {
                bind_in_join(step, *member, *place, loop);
            } else if (member->node == early_writer) {
                bind_in_output(step, *member, members[0].node, loop);
            } else {
                bind_panel(step, *member, std::ssize(loop.steps) - 1, scratch);
            }
            give_workspace(step, scratch);
            release_inputs(step, Binding::Base::panel, scratch);
        }
        for (const Step& step : loop.steps) release_inputs(step, Binding::Base::temporary, shared_);
        for (const Space::Part& part : partials_) shared_.give_back(part);
        loop.scratch_bytes = scratch.size();
        plan_.shared_bytes = shared_.size();
        loop.decisive = decisive_state(loop);
        loop.joined_per_thread = joined_tiles_per_thread(loop);
        choose_lookahead(machine_, loop);
    }

private:
    struct Result {
        Space::Part part;
        Index loop = 0;   // counted from 1
        Index step = -1;  // if it lasts only for a tile
        Index reads = 0;
        std::optional<Binding> in_join;
        bool borrows = false;  // the memory of the root's output, and has no part of its own
    };

    Result& result_of(Index node) { return results_[static_cast<std::size_t>(node)]; }

    /// Tiles that follow each other share the operands that stay packed.
    void order_tiles(Loop& loop, const std::vector<Member>& members) const {
        const Stage& root = program_[members[0].node].stage;
        AxisSet slow = 0;
        for (const Member& member : members) {
            const Stage& stage = program_[member.node].stage;
            if (const Input* const packed = packed_input_of(stage)) slow |= member.moved_by(*packed);
            const auto weights = method_of(stage).running_weights;
            if (!weights) continue;
            const Need& rows = member.needs[0];
            if (rows.step == 1 && rows.first == 0 && rows.axis < root.rank &&
                root.extents[rows.axis] == stage.extents[0]) {
                loop.uneven_axis = rows.axis;
                loop.row_cuts = cuts_by_weight(weights(stage), loop.tile[rows.axis]);
            }
        }
        PerAxis axes, counts;
        for (const bool slower : {true, false}) {
            for (Index axis = 0; axis < loop.tile.size(); ++axis) {
                if (has(slow, axis) != slower || loop.tile[axis] == root.extents[axis]) continue;
                axes.push_back(axis);
                counts.push_back(axis == loop.uneven_axis ? std::ssize(loop.row_cuts) - 1
                                                          : ceil_div(root.extents[axis], loop.tile[axis]));
            }
        }
        loop.cut_axes = axes;
        loop.counts = counts;
        loop.tiles = counts.product();
        loop.parallel = loop.tiles > 1 && loop.cycles >= tuning::least_parallel_cycles;
    }

    /// Where the result of `node` is, which is an output.
    Binding output_of(Index node) {
        const Stage& stage = program_[node].stage;
        const std::optional<Input>& destination = program_[node].destination;
        if (!destination) {
            return {Binding::Base::temporary, 0, result_of(node).part.offset,
                    over_space(stage, dense_strides(stage.result_extents(), stage.size))};
        }
        return {Binding::Base::slot, destination->source.number,
                destination->source.offset * destination->source.size,
                over_space(stage, scaled(destination->strides, stage.size))};
    }

    Binding bind_input(const Step& step, std::size_t k, const Loop& loop) {
        const Stage& stage = step.stage();
        const Input& input = stage.inputs[k];
        const Index producer = producer_of(input);
        const Index unit = input.source.kind == Source::Kind::positions ? 1 : input.source.size;
        Binding binding{Binding::Base::temporary, 0, 0, {}};  // which serves for one that reads nothing
        if (producer != no_node && result_of(producer).step >= 0) {
            const Step& source = loop.steps[static_cast<std::size_t>(result_of(producer).step)];
            const Index* const panel = source.result.byte_strides.begin();
            const Coordinates map = coordinates_of(input, stage.read_extents(k), source.stage());
            binding = source.result;
            binding.offset += offset_by(map.start, panel);
            binding.byte_strides = input.strides;
            binding.distant = false;
            std::ranges::transform(map.steps, binding.byte_strides.begin(),
                                   [&](const PerAxis& along) { return offset_by(along, panel); });
        } else if (producer != no_node && result_of(producer).in_join) {
            binding = *result_of(producer).in_join;
        } else {
            if (producer != no_node) binding = output_of(producer);
            if (input.source.kind != Source::Kind::stage)
                binding = {Binding::Base::slot, input.source.number, 0, {}};
            binding.offset += input.source.offset * unit;
            binding.byte_strides = scaled(input.strides, unit);
            binding.stable = producer == no_node || result_of(producer).loop < std::ssize(plan_.loops);
            binding.distant = binding.stable && loop.tiles > 1 && is_distant(machine_, bytes_read(stage, k));
        }
        if (!stage.domains.empty())
            binding.offset -= offset_by(stage.domains[k].begin, binding.byte_strides.begin());
        return binding;
    }

    void bind_panel(Step& step, const Member& member, Index number, Space& scratch) {
        Index bytes = 0;
        step.result = {Binding::Base::panel, number, 0,
                       panel_strides(step.stage(), step.box, member.dense_from, bytes)};
        Result& result = result_of(member.node);
        result.part = scratch.take(bytes);
        result.step = number;
        step.panel = result.part.offset;
    }

    /// Where the output of `root` has the result of `node`, if that is just one of the pieces that it joins.
    /// The piece is then written there at once, and not copied.
    std::optional<Binding> place_in_join(Index node, Index root) {
        const Stage &stage = program_[node].stage, &join = program_[root].stage;
        if (!join.is<op::Join>() || program_[root].destination_is_read || program_[node].readers != 1 ||
            !stage.is<op::Map>() || stage.repeatable || stage.rank == 0)
            return std::nullopt;
        const auto input = std::ranges::find(join.inputs, node, producer_of);
        if (input == join.inputs.end()) return std::nullopt;
        const Box& domain = join.domains[static_cast<std::size_t>(input - join.inputs.begin())];
        Binding place = output_of(root);
        if (domain.extents != stage.extents || input->strides != whole_result(program_, node).strides ||
            place.byte_strides.back() != stage.size ||
            stage.extents.back() * stage.size < least_joined_row_bytes)
            return std::nullopt;
        place.offset += offset_by(domain.begin, place.byte_strides.begin());
        return place;
    }

    void bind_in_output(Step& step, const Member& member, Index root, const Loop& loop) {
        step.result = output_of(root);
        step.result.byte_strides = over_space(step.stage(), step.result.byte_strides);
        note_reach(step, loop);
        step.is_in_output = true;
        result_of(member.node).step = std::ssize(loop.steps) - 1;
        result_of(member.node).borrows = true;
    }

    /// How far from the core the result of `step` lies.
    void note_reach(Step& step, const Loop& loop) const {
        const Index bytes = step.stage().result_bytes();
        step.result.distant = step.apart && is_distant(machine_, bytes);
        step.beyond_caches = outgrows_caches(machine_, loop, step.stage());
        step.crowds_l3 =
            step.beyond_caches || as_double(bytes) > tuning::usable_l3 * as_double(machine_.l3_bytes);
    }

    void bind_in_join(Step& step, const Member& member, const Binding& place, const Loop& loop) {
        step.result = place;
        note_reach(step, loop);
        step.streaming = step.beyond_caches;
        step.is_in_join = true;
        result_of(member.node).in_join = place;
        result_of(member.node).borrows = true;
    }

    void bind_output(Step& step, const Member& member, bool is_root, const Loop& loop) {
        const Node& node = *step.node;
        const Stage& stage = node.stage;
        step.is_output = true;
        step.reason = reasons_[static_cast<std::size_t>(member.node)];
        step.output = output_of(member.node);
        step.result = step.output;
        const bool in_place =
            is_read_in(loop, node) || (is_root && std::ranges::any_of(loop.steps, &Step::is_in_output));
        step.apart = !in_place;
        note_reach(step, loop);
        step.streaming = step.beyond_caches && !in_place && member.readers == 0;

        step.split_by = member.split_by(stage);
        for (Index k = 0; k < loop.cut_axes.size(); ++k)
            step.parts *= has(step.split_by, loop.cut_axes[k]) ? loop.counts[k] : 1;
        if (step.parts == 1) return;
        const Index state_size = folder_of(stage)->loops.state_size;
        step.part_bytes = stage.result_count() * state_size;
        partials_.push_back(shared_.take(step.parts * step.part_bytes));
        step.result = {Binding::Base::temporary, 0, partials_.back().offset,
                       over_space(stage, dense_strides(stage.result_extents(), state_size))};
    }

    /// Whether the steps so far bring the destination of `writer` into the cache.
    bool is_read_in(const Loop& loop, const Node& writer) const {
        return writer.destination_is_read && std::ranges::any_of(loop.steps, [&](const Step& step) {
                   return std::ranges::any_of(step.stage().inputs, [&](const Input& input) {
                       return std::ranges::count(program_.overlapped_by(input),
                                                 writer.destination->source.number) > 0;
                   });
               });
    }

    static void give_workspace(Step& step, Space& scratch) {
        std::vector<Placed> operands;
        operands.reserve(step.inputs.size());
        while (operands.size() < step.inputs.size()) operands.push_back(step.placed(operands.size()));
        Work work{{},      step.box, operands, {0, step.result.byte_strides.begin(), step.stage().size},
                  nullptr, 0};
        work.streaming = step.streaming;
        step.workspace_bytes = step.method->workspace ? step.method->workspace(step.stage(), work) : 0;
        step.state =
            scratch.take_new(Index{sizeof(StepState)} + std::ssize(operands) * Index{sizeof(Placed)});
        step.workspace = scratch.take_new(step.workspace_bytes);
    }

    void release_inputs(const Step& step, Binding::Base base, Space& space) {
        for (std::size_t k = 0; k < step.inputs.size(); ++k) {
            const Index producer = producer_of(step.stage().inputs[k]);
            if (producer == no_node || step.inputs[k].base != base || result_of(producer).borrows) continue;
            if (++result_of(producer).reads == program_[producer].readers)
                space.give_back(result_of(producer).part);
        }
    }

    Plan& plan_;
    const Program& program_;
    const Machine& machine_;
    std::vector<Reason> reasons_;  // for each node
    std::vector<Result> results_;
    Space shared_;
    std::vector<Space::Part> partials_;  // of the current loop
};

}  // namespace

Placed Step::placed(std::size_t input) const {
    const Source& source = stage().inputs[input].source;
    const Binding& binding = inputs[input];
    return {0,
            binding.byte_strides.begin(),
            source.size,
            source.kind == Source::Kind::positions,
            binding.stable,
            binding.distant};
}

Index Plan::scratch_bytes(Index threads) const {
    Index bytes = 0;
    for (const Loop& loop : loops) bytes = std::max(bytes, loop.scratch_bytes * threads_for(loop, threads));
    return bytes;
}

Plan make_plan(Program program, const Machine& machine, bool fuses) {
    Plan plan{std::move(program), {}};
    Graph graph(plan.program, machine);
    Tiler tiler(graph, fuses);
    std::vector<Reason> reasons(plan.program.nodes.size(), Reason::too_many);
    std::vector<Tiling> tilings;
    for (Index root = plan.program.size(); root-- > 0;) {
        if (graph.is_placed(root)) continue;
        const Group& group = tilings.emplace_back(tiler.choose(root)).group;
        for (const Member& member : group.members) graph.place(member.node);
        for (const auto& [node, reason] : group.left_out) {
            reasons[static_cast<std::size_t>(node)] = fuses ? reason : Reason::fusion_off;
        }
    }

    plan.loops.reserve(tilings.size());
    Layouter layouter(plan, machine, std::move(reasons));
    for (auto tiling = tilings.rbegin(); tiling != tilings.rend(); ++tiling)
        layouter.add_loop(std::move(*tiling));
    return plan;
}

}  // namespace weft::detail
