// Formulas in which a compiler would like to contract a product and a sum, or to skip a rounding.
#pragma once

#include <weft/weft.hpp>

/// Gives each formula to `take`, with `step` applied to each value within it. The first `plain_formulas` have
/// only `+ - * /` and `sqrt`, and also take scalars. It is static, since each file compiles it in its own
/// way.
template <class X, class Step, class Take>
static void for_each_formula(const X& x, const X& y, const X& z, const Step& s, const Take& take) {
    using std::sqrt;
    take(sqrt(s(s(x * x) - s(y * y))));
    take(s(x * y) + z);
    take(z - s(x * 0.3F));
    take(s(-s(x * y)) - s(y * z));
    take(s(s(s(x / y) + z) * x) + 1.7F);
    take(s(x / 4.0F) + s(y / 3.0F));
    if constexpr (weft::Expression<X>) {
        using namespace weft;
        take(s(square(x)) + y);
        take(s(where(s(x < z), s(x * y), z)) + z);
        take(s(abs(s(x * y))) - s(relu(s(y * z))));
        take(s(fma(s(x * z), y, s(z * z))) + x);
        take(s(exp(s(x * y))) + z);
        take(s(gelu(s(x * y))) + s(gelu_tanh(s(y * z))));
        take(s(sigmoid(s(x * y))) - s(rsqrt(s(z * z))));
        take(s(tanh(s(x * y))) + s(pow(s(z * z), x)));
        take(s(round(s(x * 1000.5F))) + s(mod(s(x * y), z)));
        take(s(elementwise([](auto a, auto b) { return a * b; }, x, y)) + z);
        take(cast<typename X::value_type>(s(s(cast<float>(s(x * y))) + s(cast<float>(z)))));
    }
}

inline constexpr std::size_t plain_formulas = 6;
