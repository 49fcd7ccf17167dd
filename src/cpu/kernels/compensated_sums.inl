// Sums of products with twice the digits of the element type, for the closed forms. Included once per
// instruction set.
//
// Each operation must be rounded on its own: no contraction to FMA.

namespace closed_forms {

using V = Vector<double>;

/// A sum of products of elements. One `double` has twice the digits of `float`, which so leaves `low` at 0.
template <class T>
struct Sum {
    static constexpr bool compensated = std::same_as<T, double>;
    V high;
    V low;    // what rounding took from `high`
    V terms;  // the sum of their magnitudes, to which the error that remains is proportional
};

/// A sum is right to about its last digit while it keeps this fraction of its terms. The fraction for
/// `double` also leaves every matrix that elimination would call singular to elimination.
template <class T>
constexpr double least_fraction = Sum<T>::compensated ? 0x1p-44 : 0x1p-24;

/// The leading 26 bits of `x`, so that the product of two such halves is exact.
WEFT_INLINE V leading_half(V x) {
    const V spread = x * (0x1p27 + 1);
    return spread - (spread - x);
}

/// Exactly `a * b - rounded`, where `rounded` is their product.
WEFT_INLINE V product_error(V a, V b, V rounded) {
#if WEFT_VECTOR_BYTES == 64
    return _mm512_fmsub_pd(a, b, rounded);
#elif WEFT_VECTOR_BYTES == 32
    return _mm256_fmsub_pd(a, b, rounded);
#elif defined(__FP_FAST_FMA) || defined(__ARM_FEATURE_FMA)
    return V{__builtin_fma(a[0], b[0], -rounded[0]), __builtin_fma(a[1], b[1], -rounded[1])};
#else
    const V a_high = leading_half(a);
    const V b_high = leading_half(b);
    const V a_low = a - a_high;
    const V b_low = b - b_high;
    return a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

template <class T>
WEFT_INLINE Sum<T> exactly(V x) {
    return {x, V{}, magnitude(x)};
}

template <class T>
WEFT_INLINE Sum<T> product(V a, V b) {
    Sum<T> result = exactly<T>(a * b);
    if constexpr (Sum<T>::compensated) result.low = product_error(a, b, result.high);
    return result;
}

template <class T>
WEFT_INLINE Sum<T> product(V a, const Sum<T>& b) {
    Sum<T> result = product<T>(a, b.high);
    if constexpr (Sum<T>::compensated) result.low += a * b.low;
    result.terms = magnitude(a) * b.terms;
    return result;
}

template <class T>
WEFT_INLINE Sum<T> product(const Sum<T>& a, const Sum<T>& b) {
    Sum<T> result = product<T>(a.high, b.high);
    if constexpr (Sum<T>::compensated) result.low += a.high * b.low + a.low * b.high;
    return result;
}

template <class T>
WEFT_INLINE Sum<T> plus(const Sum<T>& a, const Sum<T>& b) {
    Sum<T> result{a.high + b.high, V{}, a.terms + b.terms};
    if constexpr (Sum<T>::compensated) {
        const V from_b = result.high - a.high;
        result.low = ((a.high - (result.high - from_b)) + (b.high - from_b)) + (a.low + b.low);
    }
    return result;
}

template <class T>
WEFT_INLINE Sum<T> minus(const Sum<T>& a, const Sum<T>& b) {
    Sum<T> result{a.high - b.high, V{}, a.terms + b.terms};
    if constexpr (Sum<T>::compensated) {
        const V from_b = a.high - result.high;
        result.low = ((a.high - (result.high + from_b)) + (from_b - b.high)) + (a.low - b.low);
    }
    return result;
}

/// The nearest `double`, which is never -0.
template <class T>
WEFT_INLINE V rounded(const Sum<T>& x) {
    return x.high + x.low;
}

}  // namespace closed_forms
