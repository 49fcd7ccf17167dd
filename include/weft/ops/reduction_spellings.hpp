// The macro that declares a reduction, from its `detail::name_over`.
#pragma once

#include <weft/nodes/reduce.hpp>

// Declares the three spellings of a reduction, each of which may be followed by options:
// `name<axes...>(x)`, where no axes means all; `name(x, {axes...})`; and `name(x, std::array)`.
// A run-time axis that is out of range or repeated throws `ShapeError`.
#define WEFT_REDUCTION(name, Argument, Option)                                                         \
    template <Index... Axes, Argument X, Option... Options>                                            \
    constexpr auto name(const X& x, Options... options) {                                              \
        return detail::name##_over(x, detail::static_reduction<Axes...>(#name, x.shape(), options...), \
                                   options...);                                                        \
    }                                                                                                  \
    template <Argument X, std::integral Int, std::size_t Count, Option... Options>                     \
    auto name(const X& x, const std::array<Int, Count>& axes, Options... options) {                    \
        return detail::name##_over(x, detail::dynamic_reduction(#name, x.shape(), axes, options...),   \
                                   options...);                                                        \
    }                                                                                                  \
    template <Argument X, std::size_t Count, Option... Options>                                        \
    auto name(const X& x, const Index(&axes)[Count], Options... options) {                             \
        return weft::name(x, std::to_array(axes), options...);                                         \
    }
