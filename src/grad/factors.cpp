// The gradient of a factor is another product over the same axes.
//
// If the factor is read through overlapping windows, x[s * i + d * j] for place `i` and tap `j`, that product
// would give each element in several parts, to be scattered and added. It is turned into a gather instead.
// The taps j = r + s * m of one phase `r` reach the elements d * r + s * q, where q = i + d * m. So their
// gradient is the sum over `m` of gradient[q - d * m] times tap m: a product over windows of the gradient.
#include <numeric>

#include "grad/reads.hpp"
#include "grad/rules.hpp"
#include "program/symbols.hpp"

namespace weft::detail {
namespace {

/// Each phase is a stage of its own.
constexpr Index most_phases = 27;

/// Two axes of a product that run along one axis of a factor.
struct Windows {
    Index place, tap;
    Index step, dilation;  // the `s` and `d` above, which have no common divisor
    Index margin;          // the zeros that the gradient needs at either end
};

/// Those of factor `k`.
std::vector<Windows> overlapping_windows(const Stage& stage, std::size_t k) {
    const AxisList& strides = stage.inputs[k].strides;
    const Input& other = stage.inputs[1 - k];
    std::vector<Windows> found;
    AxisSet taken = 0;
    Index phases = 1;
    for (Index place = 0; place < stage.rank; ++place) {
        for (Index tap = stage.rank; tap < strides.size() && !has(taken, place); ++tap) {
            if (strides[place] <= 0 || strides[tap] <= 0 || other.strides[place] != 0 || has(taken, tap))
                continue;
            const Index unit = std::gcd(strides[place], strides[tap]);
            const Index step = strides[place] / unit, dilation = strides[tap] / unit;
            const Index margin = dilation * (ceil_div(stage.extents[tap], step) - 1);
            // A margin longer than the gradient would be more work than the gather saves.
            if (margin == 0 || margin >= stage.extents[place] || phases * step > most_phases) continue;
            found.push_back({place, tap, step, dilation, margin});
            taken |= bit(place) | bit(tap);
            phases *= step;
        }
    }
    return found;
}

/// `kept` with an axis at the end that the kernel can vectorise along, since it moves only one factor.
PerAxis with_column_last(PerAxis kept, const Operand& a, const Operand& b) {
    const auto is_still = [](const Operand& x) { return [&x](Index axis) { return x.strides[axis] == 0; }; };
    if (std::ranges::none_of(kept, is_still(a)) || std::ranges::none_of(kept, is_still(b))) return kept;
    Index* column = kept.end() - 1;
    while (!is_still(a)(*column) && !is_still(b)(*column)) --column;
    std::rotate(column, column + 1, kept.end());
    return kept;
}

/// Gives factor `k` the sums of `gradient` times `other` over all but the `kept` axes.
void give_product(Pullback& step, std::size_t k, const Operand& gradient, const Operand& other, PerAxis kept,
                  Index shift) {
    kept = with_column_last(kept, gradient, other);
    PerAxis inner = axes_besides(kept, gradient.extents);
    std::ranges::stable_sort(inner, std::greater(),
                             [&](Index axis) { return std::abs(gradient.strides[axis]); });
    const Operand a = permuted(gradient, joined(kept, inner));
    const Operand b = permuted(other, joined(kept, inner));
    step.reads.push_back({k, step.stage.inputs[k].strides.pick(kept),
                          inner.empty() ? computed(chain, a, b) : make_contraction(a, b, kept.size()),
                          shift});
}

}  // namespace

bool reads_windows(const Stage& stage) {
    return !overlapping_windows(stage, 0).empty() || !overlapping_windows(stage, 1).empty();
}

void pull_back_factor(Pullback& step, std::size_t k, const Operand& gradient, const Operand& other) {
    const Stage& stage = step.stage;
    const AxisList& strides = stage.inputs[k].strides;
    const std::vector<Windows> windows = overlapping_windows(stage, k);
    if (windows.empty())
        return give_product(step, k, gradient, other, moving_axes(stage.extents, strides), 0);

    PerAxis margins(stage.rank, 0), phases, without_taps = stage.extents;
    for (const Windows& each : windows) {
        margins[each.place] = each.margin;
        phases.push_back(each.step);
        without_taps[each.tap] = 1;
    }
    const Operand padded =
        make_pad(step.gradient, margins, margins, Pad::constant, zeros_of(gradient.source.type));
    PerAxis phase(phases.size(), 0);
    do {
        Operand a{padded.source, stage.extents,
                  joined(padded.strides, PerAxis(strides.size() - stage.rank, 0))};
        Operand b = other;
        Index shift = 0;
        for (Index number = 0; const auto& [place, tap, every, dilation, margin] : windows) {
            const Index first = phase[number++];
            const Index taps = ceil_div(stage.extents[tap] - first, every);
            const Index reach = dilation * (taps - 1);
            b = narrowed(b, tap, first + every * (taps - 1), taps, -every);
            b.extents[place] += reach;
            a.source.offset += (margin - reach) * a.strides[place];
            a.strides[tap] = dilation * a.strides[place];
            shift += first * strides[tap];
        }
        a.extents = b.extents;
        give_product(step, k, a, b, moving_axes(without_taps, strides), shift);
    } while (advance(phase, phases));
}

}  // namespace weft::detail
