// Runs the steps of each loop on each of its tiles.
#include "cpu/execute.hpp"

#include <atomic>

#include "cpu/sweep/copy_box.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {
namespace {

/// Where a tile is along each axis of its loop.
struct Tile {
    Index begin[max_axes];
    Index length[max_axes];
    Index number[max_axes];  // among the tiles along each axis that is cut
};

class LoopRunner final : public Tasks {
public:
    LoopRunner(const Loop& loop, const Arguments& arguments, std::byte* shared, std::byte* scratch)
        : loop_(loop), arguments_(arguments), shared_(shared), scratch_(scratch) {}

    /// Makes the tiles longer along the fastest axis that is cut, to suit so many `threads`. Returns how many
    /// there are then.
    Index join_tiles(Index threads) {
        if (loop_.joined_per_thread == 0 || loop_.tiles == 1) return loop_.tiles;
        const Index wanted = threads == 1 ? 1 : threads * loop_.joined_per_thread;
        const Index count = loop_.counts.back();
        joined_ = std::clamp<Index>(loop_.tiles / wanted, 1, count);
        return loop_.tiles / count * ceil_div(count, joined_);
    }

    void run(Index worker, Index task, bool fresh) override {
        std::byte* const scratch = scratch_ + worker * loop_.scratch_bytes;
        if (settled_.load(std::memory_order_relaxed)) return;
        Tile tile;
        locate(task, tile);
        bool streamed = false;
        for (const Step& step : loop_.steps) {
            if (fresh) start(step, scratch);
            StepState& state = state_of(step, scratch);
            if (!take_box(step, tile, state)) continue;
            Work& work = state.work;
            const auto inputs_in_box = step.method->inputs_in_box;
            auto [k, end] = inputs_in_box ? inputs_in_box(step.stage(), work)
                                          : std::pair(std::size_t{0}, step.inputs.size());
            for (; k < end; ++k) {
                const Binding& input = step.inputs[k];
                operands_of(state)[k].address =
                    origin_of(input, scratch) + offset_by(work.begin, input.byte_strides.begin());
            }
            const Index first = offset_by(work.begin, step.result.byte_strides.begin());
            state.origin = address_of(scratch + step.panel) - first;
            work.result.address = origin_of(step.result, scratch) + first;
            if (work.partial) work.result.address += part_of(step, tile) * step.part_bytes;
            step.method->run(step.stage(), work);
            streamed = streamed || step.streaming;
        }
        if (streamed) finish_streaming();
        if (loop_.decisive &&
            *pointer_to(state_of(loop_.steps.back(), scratch).work.result.address) == *loop_.decisive)
            settled_ = true;
    }

    /// Neighbours merge, then neighbouring pairs, and so on, whatever thread computed them.
    void merge_parts(const Step& step) const {
        if (settled_) {
            *pointer_to(origin_of(step.output, nullptr)) = *loop_.decisive;
            return;
        }
        const Stage& stage = step.stage();
        const bool has_function =
            !stage.inputs.empty() && stage.inputs.back().source.kind == Source::Kind::object;
        const Folder folder = *folder_of(stage, has_function ? origin_of(step.inputs.back(), nullptr) : 0);
        const PerAxis extents = stage.result_extents();
        const Index count = extents.product();
        std::byte* const states = shared_ + step.result.offset;
        for (Index distance = 1; distance < step.parts; distance *= 2) {
            for (Index part = 0; part + distance < step.parts; part += 2 * distance) {
                folder.merge(states + part * step.part_bytes, states + (part + distance) * step.part_bytes,
                             count);
            }
        }
        folder.finish(states, count);
        copy_box(extents, {origin_of(step.output, nullptr), step.output.byte_strides.begin(), stage.size},
                 {address_of(states), dense_strides(extents, stage.size).begin(), stage.size});
    }

private:
    static StepState& state_of(const Step& step, std::byte* scratch) {
        return *std::launder(reinterpret_cast<StepState*>(scratch + step.state));
    }

    static Placed* operands_of(StepState& state) { return reinterpret_cast<Placed*>(&state + 1); }

    /// Streaming stores are not ordered with the signal that a tile is done.
    static void finish_streaming() {
#ifdef __x86_64__
        __builtin_ia32_sfence();
#endif
    }

    void start(const Step& step, std::byte* scratch) const {
        const Stage& stage = step.stage();
        StepState& state = *new (scratch + step.state) StepState;
        Placed* const operands = operands_of(state);
        for (std::size_t k = 0; k < step.inputs.size(); ++k) {
            new (operands + k) Placed(step.placed(k));
            operands[k].uncached = loop_.fetches && operands[k].distant;
        }
        Work& work = state.work;
        work.begin = work.extents = step.box;
        work.operands = {operands, step.inputs.size()};
        work.constants = arguments_.constants.data() + step.node->first_word;
        work.once = loop_.tiles == 1;
        work.streaming = step.streaming;
        work.beyond_caches = step.beyond_caches;
        work.crowds_l3 = step.crowds_l3;
        work.apart = step.apart;
        work.reads_from_memory = step.reads_from_memory;
        work.fetches = loop_.fetches;
        work.trusts_prefetcher = loop_.trusts_prefetcher;
        work.partial = step.parts > 1;
        work.result = {0, step.result.byte_strides.begin(),
                       work.partial ? step.part_bytes / stage.result_count() : stage.size};
        work.result.distant = step.result.distant;
        work.workspace = scratch + step.workspace;
        work.workspace_bytes = step.workspace_bytes;
        work.next_tile = step.next_tile;
        state.origin = 0;
        state.prepared = false;
    }

    void locate(Index task, Tile& tile) const {
        const Stage& root = loop_.root();
        for (Index axis = 0; axis < loop_.tile.size(); ++axis) {
            tile.begin[axis] = 0;
            tile.length[axis] = loop_.tile[axis];
        }
        for (Index k = loop_.cut_axes.size(); k-- > 0;) {
            const Index axis = loop_.cut_axes[k];
            const Index joined = k + 1 == loop_.cut_axes.size() ? joined_ : 1;
            const Index count = joined == 1 ? loop_.counts[k] : ceil_div(loop_.counts[k], joined);
            const Index number = tile.number[k] = k == 0 ? task : task % count;
            if (k > 0) task /= count;
            if (axis == loop_.uneven_axis) {
                const Index* const cut = loop_.row_cuts.data() + number;
                tile.begin[axis] = cut[0];
                tile.length[axis] = cut[1] - cut[0];
            } else {
                tile.begin[axis] = number * joined * loop_.tile[axis];
                tile.length[axis] =
                    std::min(joined * loop_.tile[axis], root.extents[axis] - tile.begin[axis]);
            }
        }
    }

    /// The number of the tile along the axes that cut the inner axes of `step`.
    Index part_of(const Step& step, const Tile& tile) const {
        Index part = 0;
        for (Index k = 0; k < loop_.cut_axes.size(); ++k) {
            if (has(step.split_by, loop_.cut_axes[k])) part = part * loop_.counts[k] + tile.number[k];
        }
        return part;
    }

    /// Sets the box that the tile needs of `step`. False if it needs none.
    static bool take_box(const Step& step, const Tile& tile, StepState& state) {
        Work& work = state.work;
        bool same = std::exchange(state.prepared, false);
        Index axis = 0;
        for (const Need& need : step.needs) {
            Index first = need.first;
            Index last = need.last;
            if (need.step != 0) {
                first += need.step * tile.begin[need.axis];
                last += need.step * tile.begin[need.axis];
                (need.step > 0 ? last : first) += need.step * (tile.length[need.axis] - 1);
            }
            first = std::max<Index>(first, 0);
            const Index extent = std::min(last + 1, step.stage().extents[axis]) - first;
            if (extent <= 0 && axis < step.stage().rank) return false;
            same = same && extent == work.extents[axis];
            work.begin[axis] = first;
            work.extents[axis++] = extent;
        }
        work.same_extents = same;
        state.prepared = true;
        return true;
    }

    Index origin_of(const Binding& binding, std::byte* scratch) const {
        const auto number = static_cast<std::size_t>(binding.number);
        if (binding.base == Binding::Base::slot) return arguments_.slots[number] + binding.offset;
        if (binding.base == Binding::Base::temporary) return address_of(shared_) + binding.offset;
        return state_of(loop_.steps[number], scratch).origin + binding.offset;
    }

    const Loop& loop_;
    const Arguments& arguments_;
    std::byte* shared_;
    std::byte* scratch_;
    Index joined_ = 1;                   // tiles that run as one
    std::atomic<bool> settled_ = false;  // by one tile, so the others need not run
};

}  // namespace

void execute(const Plan& plan, const Arguments& arguments, KeptMemory& memory) {
    const Index threads = std::ranges::any_of(plan.loops, &Loop::parallel) ? available_threads() : 1;
    std::byte* const shared = memory.at_least(plan.shared_bytes + plan.scratch_bytes(threads));
    for (const Loop& loop : plan.loops) {
        LoopRunner runner(loop, arguments, shared, shared + plan.shared_bytes);
        const Index workers = threads_for(loop, threads);
        run_tasks(runner, runner.join_tiles(workers), workers);
        for (const Step& step : loop.steps) {
            if (step.parts > 1) runner.merge_parts(step);
        }
    }
}

}  // namespace weft::detail
