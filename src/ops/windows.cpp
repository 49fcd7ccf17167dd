// Convolutions and pools: products and folds over the windows of a padded array.
//
// Arrays here have the axes (batch, channels, spatial...) whatever the layout, which only changes strides.
#include <weft/core/errors.hpp>
#include <weft/engine/ranges.hpp>
#include <weft/engine/windows.hpp>

#include "ops/builders.hpp"

namespace weft::detail {
namespace {

constexpr Index first_spatial = 2;
/// With fewer output channels in a group, the positions fill the vectors better.
constexpr Index least_channels_as_columns = 8;

PerAxis axes_from(Index first, Index count) { return first_axes(first + count).part(first, first + count); }

/// The checked options for one input.
class Windows {
public:
    Windows(const char* name, const Operand& x, const Spatial& window, const ConvOptions& options,
            bool is_pool)
        : count(x.rank() - first_spatial),
          channels_last(options.layout == Layout::nhwc || options.layout == Layout::ndhwc),
          input(permuted(x, undoing(order(channels_last)))),
          name_(name) {
        if (window.values.empty()) fail<ValueError>(name, ": the window has no extents");
        if (is_pool && options.groups != 1) fail<ValueError>(name, ": a pool has no groups");
        size = each("window", window, {}, 1);
        stride_ = each("stride", options.stride, is_pool ? size : PerAxis(count, 1), 1);
        padding_ = each("padding", options.padding, PerAxis(count, 0), 0);
        dilation_ = each("dilation", options.dilation, PerAxis(count, 1), 1);
        for (Index axis = 0; axis < count; ++axis) {
            const WideInteger room = input.extents[first_spatial + axis] + 2 * WideInteger{padding_[axis]} -
                                     1 - WideInteger{dilation_[axis]} * (size[axis] - 1);
            if (room < 0) {
                fail<ShapeError>(name, ": a window of ", size, " with dilation ", dilation_,
                                 " does not fit in ", spatial_extents(), " with padding ", padding_);
            }
            // One that does not fit in an `Index` is refused when it is padded.
            places.push_back(static_cast<Index>(room / stride_[axis] + 1));
        }
    }

    /// The order of the axes in memory.
    PerAxis order(bool last) const {
        return last ? joined(joined({0}, axes_from(first_spatial, count)), {1})
                    : first_axes(first_spatial + count);
    }
    PerAxis spatial_extents() const { return input.extents.part(first_spatial, input.rank()); }

    /// The windows of `x`, with the axes (batch, channels, places..., taps...). If it must be written out,
    /// its channels go `last` or first.
    Operand over(const Operand& x, bool last, const Operand& fill) const {
        const PerAxis axes = order(last);
        const PerAxis widths = joined({0, 0}, padding_).pick(axes);
        const bool stays =
            std::ranges::max(padding_) == 0 && (x.strides[axes.back()] == 1 || x.extents[axes.back()] == 1);
        Operand windows =
            stays ? x
                  : permuted(make_pad(permuted(x, axes), widths, widths, Pad::constant, fill), undoing(axes));
        for (Index axis = 0; axis < count; ++axis) {
            const Index step = windows.strides[first_spatial + axis];
            windows.extents[first_spatial + axis] = places[axis];
            windows.strides[first_spatial + axis] = places[axis] == 1 ? 0 : step * stride_[axis];
            windows.extents.push_back(size[axis]);
            windows.strides.push_back(size[axis] == 1 ? 0 : step * dilation_[axis]);
        }
        return windows;
    }

    /// Those of the input, with their axes in the user's order and then the taps.
    Operand as_given(const Operand& fill) const {
        return permuted(over(input, channels_last, fill),
                        joined(order(channels_last), axes_from(first_spatial + count, count)));
    }

    const Index count;  // of spatial axes
    const bool channels_last;
    const Operand input;
    PerAxis size, places;

private:
    PerAxis each(const char* what, const Spatial& given, const PerAxis& usual, Index least) const {
        const std::vector<Index>& values = given.values;
        if (values.empty()) return usual;
        if (values.size() != 1 && std::ssize(values) != count)
            fail<ShapeError>(name_, ": the ", what, " has ", values.size(), " numbers for ", count,
                             " spatial axes");
        const PerAxis list = values.size() == 1 ? PerAxis(count, values[0]) : PerAxis(std::span(values));
        if (std::ranges::min(values) < least)
            fail<ValueError>(name_, ": the ", what, " ", list, " is below ", least);
        return list;
    }

    const char* name_;
    PerAxis stride_, padding_, dilation_;
};

/// `x` with `axis` cut into `groups`, which come first.
Operand grouped(const Operand& x, Index axis, Index groups) {
    const Index each = x.extents[axis] / groups;
    return {x.source, inserted(with_entry(x.extents, axis, each), axis, groups),
            inserted(x.strides, axis, each * x.strides[axis])};
}

/// Both are grouped. The result has the axes (batch, groups, outputs, places...), and lies in memory in the
/// first of `order`; the others of that are the inputs and the taps.
Operand multiply(const Windows& layout, const Operand& windows, const Operand& weights,
                 const PerAxis& order) {
    const Index rank = 3 + layout.count;
    const PerAxis taps = axes_from(rank, layout.count);
    Operand a = with_new_axis(
        permuted(windows, joined(joined(joined({0, 1}, axes_from(3, layout.count)), {2}), taps)), 2);
    a.extents[2] = weights.extents[1];
    a.strides[2] = 0;
    const Operand b{weights.source, a.extents,
                    joined(joined({0, weights.strides[0], weights.strides[1]}, PerAxis(layout.count, 0)),
                           weights.strides.part(2, weights.rank()))};
    return permuted(make_product(permuted(a, order), permuted(b, order), rank), undoing(order.part(0, rank)));
}

/// For few positions: the windows are written out, so that the weights, which are more, are read as they are.
Operand multiply_written_out(const Windows& layout, const Operand& windows, const Operand& weights) {
    const Index groups = weights.extents[0], outputs = weights.extents[1];
    const Index depth = weights.extents.part(2, weights.rank()).product();
    const PerAxis positions = joined({windows.extents[0]}, layout.places);
    const PerAxis order = joined(joined({1, 2}, axes_from(3 + layout.count, layout.count)),
                                 joined({0}, axes_from(3, layout.count)));
    const Operand product =
        make_matmul(reshaped(weights, {groups, outputs, depth}),
                    reshaped(permuted(windows, order), {groups, depth, positions.product()}));
    return permuted(reshaped(product, joined({groups, outputs}, positions)),
                    joined({2, 0, 1}, axes_from(3, layout.count)));
}

/// Folds the taps, which are the last axes.
Operand fold_taps(FoldKind kind, const Operand& windows, Index count, Index divisor) {
    const Index rank = windows.rank() - count;
    return permuted(make_fold(kind, windows, axes_from(rank, count), divisor), first_axes(rank));
}

}  // namespace

Operand make_convolution(const Operand& x, const Operand& weights, const ConvOptions& options) {
    const Index groups = options.groups;
    if (groups < 1) fail<ValueError>("conv: there must be at least one group, not ", groups);
    Spatial kernel;
    kernel.values.assign(weights.extents.begin() + first_spatial, weights.extents.end());
    const Windows layout("conv", x, kernel, options, false);
    const Index count = layout.count, channels = layout.input.extents[1];
    if (channels % groups != 0 || channels / groups != weights.extents[1] ||
        weights.extents[0] % groups != 0) {
        fail<ShapeError>("conv: weights of shape ", weights.extents, " in ", groups,
                         groups == 1 ? " group" : " groups", " do not fit the ", channels,
                         " channels of shape ", x.extents);
    }

    const Operand filters = grouped(weights, 0, groups);
    const Index outputs = filters.extents[1];
    const auto windows = [&](bool last) {
        return grouped(layout.over(layout.input, last, zeros_of(x.source.type)), 1, groups);
    };
    const bool is_depthwise = outputs == 1 && filters.extents[2] == 1;
    Operand result;
    if (volume(layout.places) * as_double(x.extents[0]) <= as_double(outputs)) {
        result = multiply_written_out(layout, windows(false), filters);
    } else if (outputs >= least_channels_as_columns ||
               (is_depthwise && layout.channels_last && groups >= least_channels_as_columns)) {
        result = multiply(layout, windows(true), stored_in(joined(axes_from(3, count), {2, 0, 1}), filters),
                          joined(joined(joined({0}, axes_from(3, count)), {1, 2}),
                                 joined(axes_from(4 + count, count), {3 + count})));
    } else {
        result = multiply(layout, windows(false), filters, first_axes(4 + 2 * count));
    }
    return permuted(reshaped(result, merged_extents(result.extents, 1, 2)),
                    layout.order(layout.channels_last));
}

Operand make_max_pool(const Operand& x, const Spatial& window, const ConvOptions& options,
                      const Operand& lowest) {
    const Windows layout("max_pool", x, window, options, true);
    const Operand windows = layout.as_given(lowest);
    const Operand greatest = fold_taps(FoldKind::maximum, windows, layout.count, 1);
    if (x.source.type < ElementType::float16 || x.extents.contains(0)) return greatest;

    // As in PyTorch, the first of equal elements gets the gradient, so that goes through a gather.
    const Index rank = x.rank(), first = layout.channels_last ? 1 : first_spatial;
    const PerAxis spatial = layout.spatial_extents();
    const Operand flat_positions{Source(), joined({1, 1}, spatial), joined({0, 0}, dense_strides(spatial))};
    Operand nowhere;
    nowhere.source.offset = -1;
    const Operand positions = layout.over(addressable(flat_positions), false, addressable(nowhere));
    const Operand by_tap =
        permuted(reshaped(positions, merged_extents(positions.extents, rank, layout.count)),
                 joined(layout.order(layout.channels_last), {rank}));
    const Operand taps =
        make_arg_extreme(windows, true, {"max_pool", axes_between(rank, windows.rank()), false});
    const Operand chosen = make_take_along_axis(by_tap, rank, with_new_axis(taps, rank));
    const Operand taken =
        gather_along({first, true, {}, layout.size.product() <= longest_run}, "max_pool",
                     reshaped(x, merged_extents(x.extents, first, layout.count)),
                     reshaped(chosen, merged_extents(greatest.extents, first, layout.count)));
    return defined_by(greatest, reshaped(taken, greatest.extents));
}

Operand make_mean_pool(const Operand& x, const Spatial& window, const ConvOptions& options) {
    const Windows layout("mean_pool", x, window, options, true);
    const Operand windows = layout.as_given(zeros_of(x.source.type));
    return fold_taps(FoldKind::sum, windows, layout.count, layout.size.product());
}

}  // namespace weft::detail
