// Calls a function of an optional part on dense items, a few at a time, and copies those that are not. Lines
// that go to the lanes of vectors stay as they are.
#include <weft/core/errors.hpp>
#include <weft/engine/external.hpp>

#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"

namespace weft::detail {
namespace {

/// The items that are copied together stay in the L2 cache.
constexpr Index bytes_in_bunch = 128 << 10;
constexpr Index most_in_bunch = 32;
/// Strided items up to this size come in bunches that use whole cache lines, even if those outgrow it.
constexpr Index longest_strided_bytes = 256 << 10;

/// The items of one input, or the results.
struct Items {
    Index first_axis;  // of its two in the stage. Results have one, and a single row
    Index rows, columns, size;

    /// The odd line keeps neighbours out of each other's sets of the cache.
    Index pitch() const { return round_up(rows * columns * size, cache_line) | cache_line; }
};

/// Of items whose inputs and result take `bytes` together.
Index items_in_bunch(const Stage& stage, Index bytes) {
    const Index fitting = std::clamp<Index>(bytes_in_bunch / bytes, 1, most_in_bunch);
    const Input& input = stage.inputs[0];
    const bool is_strided_line = stage.extents[stage.rank] == 1 && input.strides[stage.rank + 1] > 1;
    return is_strided_line && bytes <= longest_strided_bytes
               ? round_up(fitting, cache_line / input.source.size)
               : fitting;
}

struct Bunching {
    Items items[3]{};  // the inputs', and then the results
    std::size_t inputs;
    Index bunch;

    explicit Bunching(const Stage& stage) : inputs(std::min(stage.inputs.size(), std::size(items) - 1)) {
        Index bytes = 0;
        for (std::size_t k = 0; k <= inputs; ++k) {
            const Index axis = stage.rank + 2 * static_cast<Index>(k);
            items[k] = k < inputs ? Items{axis, stage.extents[axis], stage.extents[axis + 1],
                                          stage.inputs[k].source.size}
                                  : Items{stage.rank - 2, 1, stage.extents[stage.rank - 1], stage.size};
            bytes += items[k].pitch();
        }
        bunch = items_in_bunch(stage, bytes);
    }
};

/// Where a bunch of `items` is, and where the function can have it.
class Passing {
public:
    Passing() = default;
    Passing(const Items& items, const Placed& placed, Index along, bool may_stay, std::byte* buffer)
        : items_(items),
          placed_(&placed),
          buffer_(buffer),
          strides_{along < 0 ? 0 : placed.byte_strides[along],
                   items.rows == 1 ? 0 : placed.byte_strides[items.first_axis],
                   placed.byte_strides[items.first_axis + 1]},
          is_dense_(may_stay && (items.rows == 1 || strides_[1] == items.columns * items.size) &&
                    strides_[2] == items.size) {}

    ExternalCall::Items at(const PerAxis& index) {
        address_ = placed_->at(index);
        stays_ = is_dense_ && (address_ | strides_[0]) % external_alignment == 0;
        return {stays_ ? pointer_to(address_) : buffer_, stays_ ? strides_[0] : items_.pitch(), items_.rows,
                items_.columns};
    }

    void copy(Index count, bool out) const {
        if (stays_ || items_.rows * items_.columns == 0) return;
        const Index dense[] = {items_.pitch(), items_.columns * items_.size, items_.size};
        const Placed inside{address_of(buffer_), dense, items_.size},
            outside{address_, strides_, items_.size};
        copy_box(std::array{count, items_.rows, items_.columns}, out ? outside : inside,
                 out ? inside : outside);
    }

private:
    Items items_{};
    const Placed* placed_ = nullptr;
    std::byte* buffer_ = nullptr;
    Index strides_[3]{};
    bool is_dense_ = false;
    Index address_ = 0;
    bool stays_ = false;
};

Index lanes_for(const Stage& stage) {
    return machine().vector_bytes / (stage.type >= ElementType::complex64 ? stage.size / 2 : stage.size);
}

/// The axis whose lines go to the lanes: the nearest one in memory that fills them, or else the longest.
Index axis_of_lanes(const PerAxis& batch, const Index* strides, Index lanes) {
    const PerAxis order = axes_by(batch, strides);
    const auto found = std::ranges::find_if(order, [&](Index axis) { return batch[axis] >= lanes; });
    return found != order.end() ? *found : std::ranges::max_element(batch) - batch.begin();
}

void number_items(ExternalCall& call, const Work& work, const PerAxis& index, Index along) {
    if (const Index last = index.size() - 1; last >= 0) {
        call.first_number = work.begin[last] + index[last];
        call.number_step = along == last ? 1 : 0;
    }
}

void run_in_lanes(const Stage& stage, const Work& work) {
    const auto& [function, setting] = stage.as<op::External>();
    const Placed &lines = work.operands[0], &results = work.result;
    const PerAxis batch = work.extents.part(0, stage.rank - 1);
    const Index along = axis_of_lanes(batch, lines.byte_strides, lanes_for(stage));
    const PerAxis others = with_entry(batch, along, 1);
    PerAxis index(batch.size(), 0);
    const auto items_of = [&](const Placed& placed, Index axis) {
        return ExternalCall::Items{pointer_to(placed.at(index)), placed.byte_strides[along], 1,
                                   stage.extents[axis],          placed.byte_strides[axis],  placed.distant};
    };
    do {
        ExternalCall call{stage.inputs[0].source.type,
                          setting,
                          batch[along],
                          {items_of(lines, stage.rank + 1)},
                          items_of(results, stage.rank - 1)};
        call.scratch = work.workspace;
        number_items(call, work, index, along);
        function->run(call);
    } while (advance(index, others));
}

void run(const Stage& stage, const Work& work) {
    const auto& [function, setting] = stage.as<op::External>();
    if (function->lane_scratch) return run_in_lanes(stage, work);
    const Bunching bunching(stage);
    const PerAxis batch = work.extents.part(0, stage.rank - 1);
    const PerAxis order = axes_by(batch, work.operands[0].byte_strides);
    const Index along = order.empty() ? -1 : order[0];
    const PerAxis steps =
        along < 0 ? PerAxis(batch.size(), 1) : with_entry(PerAxis(batch.size(), 1), along, bunching.bunch);
    Bump memory(work.workspace);
    Passing passings[std::extent_v<decltype(Bunching::items)>];
    for (std::size_t k = 0; k <= bunching.inputs; ++k) {
        const bool is_input = k < bunching.inputs;
        passings[k] = Passing(bunching.items[k], is_input ? work.operands[k] : work.result, along,
                              !is_input || function->keeps_inputs,
                              memory.take(bunching.bunch * bunching.items[k].pitch()));
    }
    PerAxis index(batch.size(), 0);
    do {
        const Index count = along < 0 ? 1 : std::min(bunching.bunch, batch[along] - index[along]);
        ExternalCall call{
            stage.inputs[0].source.type, setting, count, {}, passings[bunching.inputs].at(index)};
        number_items(call, work, index, along);
        for (std::size_t k = 0; k < bunching.inputs; ++k) {
            call.inputs[k] = passings[k].at(index);
            passings[k].copy(count, false);
        }
        if (const auto [item, reason] = function->run(call); reason) {
            for (Index axis = 0; axis < index.size(); ++axis)
                index[axis] += work.begin[axis] + (axis == along ? item : 0);
            fail<ValueError>(stage.name, ": ", index.empty() ? "" : text_of("at batch index ", index, ", "),
                             reason);
        }
        passings[bunching.inputs].copy(count, true);
    } while (advance(index, batch, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const ExternalFunction& function = *stage.as<op::External>().function;
    PerAxis batch = box.part(0, stage.rank - 1);
    if (function.lane_scratch) {
        const Index lanes = lanes_for(stage);
        Index& lines = batch[axis_of_lanes(batch, stage.inputs[0].strides.begin(), lanes)];
        lines = round_up(lines, lanes);
    }
    return {volume(batch) *
            function.cycles(as_double(stage.extents[stage.rank]), as_double(stage.extents[stage.rank + 1]))};
}

Index workspace(const Stage& stage, const Work&) {
    if (const auto lane_scratch = stage.as<op::External>().function->lane_scratch)
        return lane_scratch(std::max(stage.extents[stage.rank - 1], stage.extents[stage.rank + 1]));
    const Bunching bunching(stage);
    Bump memory;
    for (std::size_t k = 0; k <= bunching.inputs; ++k)
        memory.take(bunching.bunch * bunching.items[k].pitch());
    return memory.used();
}

}  // namespace

template <>
Method method_for<op::External>() {
    return {.run = run, .cost = cost, .workspace = workspace};
}

}  // namespace weft::detail
