// Decides what a loop fetches early, and what it writes past the caches.
#include "plan/caches.hpp"

#include "core/machine.hpp"

namespace weft::detail {
namespace {

/// How much of input `k` the whole loop reads from outside its panels.
Index bytes_read(const Step& step, std::size_t k) {
    const Input& input = step.stage->inputs[k];
    if (step.inputs[k].place == Binding::Place::panel || input.source.kind == Source::Kind::positions)
        return 0;
    const PerAxis& extents = read_extents(*step.stage, k);
    double elements = 1;
    Index span = 1;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        if (input.strides[axis] != 0) elements *= real(extents[axis]);
        span += std::abs(input.strides[axis]) * (extents[axis] - 1);
    }
    return static_cast<Index>(std::min(elements, real(span))) * input.source.size;
}

}  // namespace

bool is_distant(Index bytes) { return bytes > 2 * machine().l2_bytes; }

bool is_distant(const Step& step, std::size_t k) { return is_distant(bytes_read(step, k)); }

bool outgrows_caches(const Loop& loop) {
    const Index written = loop.root().result_bytes();
    if (written < machine().l3_bytes / 8) return false;
    Index read = 0;
    for (const Step& step : loop.steps) {
        for (std::size_t k = 0; k < step.inputs.size(); ++k) read = std::max(read, bytes_read(step, k));
    }
    return written + read > machine().l3_bytes * 7 / 8;
}

void choose_lookahead(Loop& loop) {
    if (loop.tiles == 1) return;
    Step* longest = nullptr;
    Index readers = 0;
    for (Step& step : loop.steps) {
        const Stage& stage = *step.stage;
        const bool has_eval_loop = stage.kind == Stage::Kind::map || stage.kind == Stage::Kind::fold;
        if (!has_eval_loop || std::ranges::none_of(step.inputs, &Binding::distant)) continue;
        ++readers;
        if (!longest || stage.cost(step.box).cycles > longest->stage->cost(longest->box).cycles)
            longest = &step;
    }
    if (readers < 2 || loop.scratch_bytes > machine().l2_bytes / 4) return;
    const Index axis = loop.cut_axes.back();
    const Binding& fetched = *std::ranges::find_if(longest->inputs, &Binding::distant);
    const Index* stride = fetched.strides.begin();
    for (const Reach& reach : longest->reach)
        longest->next_tile += *stride++ * (reach.axis == axis ? reach.step * loop.tile[axis] : 0);
    for (Step& step : loop.steps) {
        for (Binding& input : step.inputs) {
            if (&step != longest && input.offset == fetched.offset) input.distant = false;
        }
    }
}

}  // namespace weft::detail
