// Compares `vjp` with central differences.
#pragma once

#include <functional>
#include <span>

#include "support/check.hpp"
#include "support/draw.hpp"

namespace support {

/// A tensor of values from `lowest` to `highest`.
template <std::size_t Rank>
weft::Array<double, Rank> drawn(Draw& draw, const Indices& extents, double lowest = -1, double highest = 1) {
    auto result = tensor<double, Rank>(draw.fractions(extents));
    for (double& value : result) value = lowest + (value + 1) / 2 * (highest - lowest);
    return result;
}

/// Whether `gradient` is that of the sum of `weights` times `values()`, which reads `target`.
inline Verdict is_gradient(const Plain& gradient, std::span<double> target, const Plain& weights,
                           const std::function<Plain()>& values) {
    constexpr double step = 1e-6;
    Plain expected = gradient;
    // Of a large tensor only some elements are tried, since each takes two evaluations.
    for (std::size_t k = 0; k < target.size(); k += 1 + target.size() / 61) {
        const double kept = target[k];
        target[k] = kept + step;
        const Plain above = values();
        target[k] = kept - step;
        const Plain below = values();
        target[k] = kept;
        expected.values[k] = 0;
        for (std::size_t i = 0; i < weights.values.size(); ++i) {
            expected.values[k] += weights.values[i] * (above.values[i] - below.values[i]) / (2 * step);
        }
    }
    const bool finite =
        std::ranges::all_of(expected.values, [](double value) { return std::isfinite(value); });
    if (!finite) return {false, "the gradient or the differences are not finite"};
    return compare(gradient, expected, {.relative = 1e-6, .absolute = 1e-6});
}

/// Whether the gradients of `e` by `targets`, under random weights, agree with central differences.
template <class E, class... Targets>
Verdict differentiates(const E& e, Targets&... targets) {
    const auto extents = e.shape().extents();
    const Plain weights = Draw(1).fractions({extents.begin(), extents.end()});
    const std::function<Plain()> values = [&] { return plain(e); };
    Verdict verdict{true, ""};
    const auto check = [&](const auto& gradient, auto& target) {
        if (verdict) verdict = is_gradient(plain(gradient), {target.begin(), target.end()}, weights, values);
    };
    std::apply([&](const auto&... gradients) { (check(gradients, targets), ...); },
               weft::vjp(e, tensor<double, E::rank>(weights), targets...));
    return verdict;
}

}  // namespace support
