// Runs the steps of each loop on each of its tiles.
#include "exec/execute.hpp"

#include "exec/threads.hpp"
#include "stages/join.hpp"
#include "sweep/copy_box.hpp"

namespace weft::detail {
namespace {

class LoopRunner final : public Tasks {
public:
    LoopRunner(const Loop& loop, std::byte* shared, std::byte* scratch)
        : loop_(loop), shared_(shared), scratch_(scratch) {}

    void run(Index worker, Index tile, bool fresh) override {
        std::byte* const scratch = scratch_ + worker * loop_.scratch_bytes;
        if (fresh) {
            for (const Step& step : loop_.steps) start(step, scratch);
        }
        Index begin[max_axes];
        Index length[max_axes];
        const Index part = locate(tile, begin, length);
        for (const Step& step : loop_.steps) {
            StepState& state = state_of(step, scratch);
            if (!take_box(step, begin, length, state)) continue;
            Work& work = state.work;
            for (auto [k, end] = inputs_in_box(*step.stage, work); k < end; ++k) {
                const Binding& input = step.inputs[k];
                operands_of(state)[k].address =
                    origin_of(input, scratch) + offset_by(work.begin, input.strides.begin());
            }
            const Index first = offset_by(work.begin, step.result.strides.begin());
            state.origin = address_of(scratch + step.panel) - first;
            work.result.address = origin_of(step.result, scratch) + first;
            if (work.partial) work.result.address += part * (loop_.partial_bytes / loop_.parts);
            step.stage->run(work);
        }
        if (loop_.streaming) finish_streaming();
    }

    /// Neighbours merge, then neighbouring pairs, and so on, whatever thread computed them.
    void merge_parts() const {
        const Stage& stage = loop_.root();
        const Folder& folder = *stage.folder();
        const PerAxis extents = stage.result_extents();
        const Index count = extents.product();
        const Index bytes = loop_.partial_bytes / loop_.parts;
        std::byte* const states = shared_ + loop_.steps.back().result.offset;
        for (Index distance = 1; distance < loop_.parts; distance *= 2) {
            for (Index part = 0; part + distance < loop_.parts; part += 2 * distance) {
                folder.merge(states + part * bytes, states + (part + distance) * bytes, count);
            }
        }
        folder.finish(states, count);
        copy_box(extents, {origin_of(loop_.output, nullptr), loop_.output.strides.begin(), stage.size},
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
        const Stage& stage = *step.stage;
        StepState& state = *new (scratch + step.state) StepState;
        Placed* const operands = operands_of(state);
        for (std::size_t k = 0; k < step.inputs.size(); ++k) {
            const Source& source = stage.inputs[k].source;
            new (operands + k) Placed{0,
                                      step.inputs[k].strides.begin(),
                                      source.size,
                                      source.kind == Source::Kind::positions,
                                      step.inputs[k].place != Binding::Place::panel,
                                      step.inputs[k].distant};
        }
        const bool last = &step == &loop_.steps.back();
        Work& work = state.work;
        work.begin = work.extents = step.box;
        work.operands = {operands, step.inputs.size()};
        work.streaming = last && loop_.streaming;
        work.partial = last && loop_.parts > 1;
        work.result = {0, step.result.strides.begin(),
                       work.partial ? stage.folder()->loops.state_size : stage.size};
        work.result.distant = step.result.distant;
        work.workspace = scratch + step.workspace;
        work.workspace_bytes = step.workspace_bytes;
        work.next_tile = step.next_tile;
        state.origin = 0;
        state.prepared = false;
    }

    /// Finds the tile's place along the loop's axes, and returns its number along the reduced ones.
    Index locate(Index tile, Index* begin, Index* length) const {
        const Stage& root = loop_.root();
        std::fill_n(begin, loop_.tile.size(), 0);
        std::ranges::copy(loop_.tile, length);
        Index part = 0;
        Index parts = 1;
        for (Index k = loop_.cut_axes.size(); k-- > 0;) {
            const Index axis = loop_.cut_axes[k];
            const Index number = k == 0 ? tile : tile % loop_.counts[k];
            if (k > 0) tile /= loop_.counts[k];
            if (axis == loop_.uneven_axis) {
                const Index* const cut = loop_.row_cuts.data() + number;
                begin[axis] = cut[0];
                length[axis] = cut[1] - cut[0];
                continue;
            }
            begin[axis] = number * loop_.tile[axis];
            length[axis] = std::min(loop_.tile[axis], root.extents[axis] - begin[axis]);
            if (axis >= root.rank) part += number * std::exchange(parts, parts * loop_.counts[k]);
        }
        return part;
    }

    /// Sets the box that the tile needs of `step`. False if it needs none.
    static bool take_box(const Step& step, const Index* begin, const Index* length, StepState& state) {
        Work& work = state.work;
        bool same = std::exchange(state.prepared, false);
        Index axis = 0;
        for (const Reach& reach : step.reach) {
            Index first = reach.first;
            Index last = reach.last;
            if (reach.step != 0) {
                first += reach.step * begin[reach.axis];
                last += reach.step * begin[reach.axis];
                (reach.step > 0 ? last : first) += reach.step * (length[reach.axis] - 1);
            }
            first = std::max<Index>(first, 0);
            const Index extent = std::min(last + 1, step.stage->extents[axis]) - first;
            if (extent <= 0 && axis < step.stage->rank) return false;
            same = same && extent == work.extents[axis];
            work.begin[axis] = first;
            work.extents[axis++] = extent;
        }
        work.same_extents = same;
        state.prepared = true;
        return true;
    }

    Index origin_of(const Binding& binding, std::byte* scratch) const {
        if (binding.place == Binding::Place::fixed) return binding.offset;
        if (binding.place == Binding::Place::temporary) return address_of(shared_) + binding.offset;
        return state_of(loop_.steps[static_cast<std::size_t>(binding.step)], scratch).origin + binding.offset;
    }

    const Loop& loop_;
    std::byte* shared_;
    std::byte* scratch_;
};

}  // namespace

std::byte* Memory::at_least(Index bytes) {
    if (bytes > size_) {
        *this = {};
        block_ = allocate(bytes, 1);
        size_ = bytes;
    }
    return static_cast<std::byte*>(block_.get());
}

void execute(const Plan& plan, Memory& memory) {
    const Index threads = std::ranges::any_of(plan.loops, &Loop::parallel) ? available_threads() : 1;
    std::byte* const shared = memory.at_least(plan.shared_bytes + plan.scratch_bytes(threads));
    for (const Loop& loop : plan.loops) {
        LoopRunner runner(loop, shared, shared + plan.shared_bytes);
        run_tasks(runner, loop.tiles, threads_for(loop, threads));
        if (loop.parts > 1) runner.merge_parts();
    }
}

}  // namespace weft::detail
