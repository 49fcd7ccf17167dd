// What can be told about a formula's values over a box, without computing them: interval arithmetic.
#include "program/bounds.hpp"

#include <algorithm>
#include <weft/functions/functions.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

/// Integers below this, and the whole parts of their quotients, are exact in `double`.
constexpr double largest_exact = 0x1p40;
constexpr double not_constant = std::numeric_limits<double>::quiet_NaN();

/// The enum does not list the functions, so a `switch` takes them as numbers.
template <class F>
constexpr int number_of = static_cast<int>(opcode_of<F>);

Bounds truth(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

/// Of a function that is monotonic in each argument.
Bounds at_corners(const Bounds& a, const Bounds& b, double (*function)(double, double)) {
    const auto [low, high] = std::minmax(
        {function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
    return {low, high};
}

Bounds remainder_of(const Bounds& a, const Bounds& b) {
    if (a.low < 0 || b.low <= 0) return {};
    const bool in_one_period = b.is(b.low) && std::floor(a.low / b.low) == std::floor(a.high / b.low);
    return in_one_period ? Bounds{std::fmod(a.low, b.low), std::fmod(a.high, b.low)} : Bounds{0, b.high};
}

/// The bounds of `step` before it is rounded to its type, if those of its arguments are finite.
Bounds of_finite(const Instruction& step, const Bounds& a, const Bounds& b) {
    const bool divides = b.low > 0 || b.high < 0;
    const bool is_whole = step.type < ElementType::float16;
    const bool are_equal = a.is(b.low) && b.is(a.low), are_apart = a.high < b.low || b.high < a.low;
    switch (static_cast<int>(step.op)) {
        case number_of<fn::Add>: return {a.low + b.low, a.high + b.high};
        case number_of<fn::Subtract>: return {a.low - b.high, a.high - b.low};
        case number_of<fn::Negate>: return {-a.high, -a.low};
        case number_of<fn::Multiply>: return at_corners(a, b, [](double x, double y) { return x * y; });
        case number_of<fn::Divide>:
            return divides ? at_corners(a, b, [](double x, double y) { return x / y; }) : Bounds{};
        case number_of<fn::FloorDivide>:
            return divides && is_whole
                       ? at_corners(a, b, [](double x, double y) { return std::floor(x / y); })
                       : Bounds{};
        case number_of<fn::Mod>:
        case number_of<fn::Remainder>: return is_whole ? remainder_of(a, b) : Bounds{};
        case number_of<fn::Abs>: return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
        case number_of<fn::Minimum>:
        case number_of<fn::LogicalAnd>: return {std::min(a.low, b.low), std::min(a.high, b.high)};
        case number_of<fn::Maximum>:
        case number_of<fn::LogicalOr>: return {std::max(a.low, b.low), std::max(a.high, b.high)};
        case number_of<fn::LogicalNot>: return truth(a.is(0), a.is(1));
        case number_of<fn::Less>: return truth(a.high < b.low, a.low >= b.high);
        case number_of<fn::LessEqual>: return truth(a.high <= b.low, a.low > b.high);
        case number_of<fn::Equal>: return truth(are_equal, are_apart);
        case number_of<fn::LogicalXor>:
        case number_of<fn::NotEqual>: return truth(are_apart, are_equal);
        case number_of<fn::ConvertTo<bool>>: return truth(a.low > 0 || a.high < 0, a.is(0));
        default: return step.op == conversion_to(step.type) ? Bounds{a.low, a.high} : Bounds{};
    }
}

/// Rounding keeps the order of values. An integer that wraps does not.
Bounds rounded_to(ElementType type, Bounds x) {
    return with_element(type, [&]<class T>(T) -> Bounds {
        if constexpr (std::same_as<T, bool>) {
            return x.low >= 0 && x.high <= 1 ? x : truth(false, false);
        } else if constexpr (std::floating_point<T>) {
            return {static_cast<T>(x.low), static_cast<T>(x.high)};
        } else if constexpr (std::integral<T>) {
            const bool fits =
                x.low >= std::max<double>(std::numeric_limits<T>::min(), -largest_exact) &&
                x.high <= std::min(static_cast<double>(std::numeric_limits<T>::max()), largest_exact);
            return fits ? Bounds{std::trunc(x.low), std::trunc(x.high)} : Bounds{};
        } else {
            return {};
        }
    });
}

Bounds of_choice(const Bounds& condition, const Bounds& a, const Bounds& b) {
    if (condition.is(1) || condition.is(0)) return condition.is(1) ? a : b;
    const double slope = b.is_masked() || a.slope == b.slope ? a.slope
                         : a.is_masked()                     ? b.slope
                                                             : not_constant;
    return {std::min(a.low, b.low), std::max(a.high, b.high), slope};
}

bool is_power_of_two(double value) {
    int exponent = 0;
    return std::abs(std::frexp(value, &exponent)) == 0.5;
}

/// It stays proportional only if one product with the slope has just the same bits.
Bounds scaled_by(const Bounds& x, double factor, bool divides = false) {
    if (x.is_masked() && factor > 0) return x;
    return {.slope = divides ? x.slope / factor : x.slope * factor,
            .proportional =
                x.proportional && (is_power_of_two(factor) || (!divides && is_power_of_two(x.slope)))};
}

Bounds of_function(const Instruction& step, const Bounds& a, const Bounds& b) {
    if (a.is_finite() && b.is_finite() && a.slope == 0 && b.slope == 0)
        return rounded_to(step.type, of_finite(step, a, b));
    const auto is_scalar = [](const Bounds& x) { return x.is_finite() && x.is(x.low) && x.slope == 0; };
    if (step.op == opcode_of<fn::Add> || step.op == opcode_of<fn::Subtract>) {
        const bool adds = step.op == opcode_of<fn::Add>;
        if (a.is_masked() || b.is(adds ? -Bounds::infinity : Bounds::infinity))
            return Bounds::exactly(-Bounds::infinity);
        return {.slope = adds ? a.slope + b.slope : a.slope - b.slope,
                .proportional = (a.proportional && b.is(0)) || (a.is(0) && b.proportional)};
    }
    if (step.op == opcode_of<fn::Multiply> && is_scalar(a)) return scaled_by(b, a.low);
    if (step.op == opcode_of<fn::Multiply> && is_scalar(b)) return scaled_by(a, b.low);
    if (step.op == opcode_of<fn::Divide> && is_scalar(b) && b.low != 0) return scaled_by(a, b.low, true);
    // A truth has no derivative, so it need not say what it depends on.
    if (step.type == ElementType::boolean) return truth(false, false);
    return {.slope = a.slope == 0 && b.slope == 0 ? 0 : not_constant};
}

}  // namespace

Bounds Bounds::of_element(ElementType type, const void* address) {
    return with_element(type, [&]<class T>(T) -> Bounds {
        if constexpr (ComplexElement<T>) {
            return {};
        } else {
            const auto value = static_cast<double>(read<T>(static_cast<const std::byte*>(address)));
            return std::integral<T> && std::abs(value) > largest_exact ? Bounds{} : exactly(value);
        }
    });
}

Bounds bounds_of(std::span<const Instruction> code, const Word* constants, const Bounds* inputs,
                 Bounds* scratch) {
    Bounds* next = scratch;
    for (const Instruction& step : code) {
        const auto argument = [&](std::size_t k) {
            return k < step.arity() ? scratch[step.fields[k]] : Bounds{0, 0};
        };
        Bounds& bounds = *next++;
        if (step.op == Opcode::constant) {
            bounds = Bounds::of_element(step.type, constants + step.index());
        } else if (step.is_leaf()) {
            bounds = inputs[step.index()];
            if (step.type == ElementType::boolean && !bounds.is_finite()) bounds = truth(false, false);
        } else if (step.op == opcode_of<fn::Select>) {
            bounds = of_choice(argument(0), argument(1), argument(2));
        } else {
            bounds = of_function(step, argument(0), argument(1));
            if (argument(2).slope != 0) bounds.slope = not_constant;
        }
    }
    return next[-1];
}

}  // namespace weft::detail
