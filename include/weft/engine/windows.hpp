// The library's functions that build convolutions and pools.
#pragma once

#include <vector>
#include <weft/engine/stages.hpp>

namespace weft {

/// A number for each spatial axis, or one for them all.
struct Spatial {
    std::vector<Index> values;

    Spatial() = default;
    Spatial(Index common) : values{common} {}
    Spatial(std::initializer_list<Index> each) : values(each) {}
};

struct ConvOptions {
    Spatial stride{};    ///< 1, or for a pool its window.
    Spatial padding{};   ///< 0, at both ends.
    Spatial dilation{};  ///< 1.
    Index groups = 1;
    Layout layout = Layout::nchw;  ///< `nhwc` and `ndhwc` put the channels last, at any rank.
};

namespace detail {

WEFT_EXPORT Operand make_convolution(const Operand& x, const Operand& weights, const ConvOptions& options);

/// `lowest` has rank 0, and pads.
WEFT_EXPORT Operand make_max_pool(const Operand& x, const Spatial& window, const ConvOptions& options,
                                  const Operand& lowest);
WEFT_EXPORT Operand make_mean_pool(const Operand& x, const Spatial& window, const ConvOptions& options);

}  // namespace detail
}  // namespace weft
