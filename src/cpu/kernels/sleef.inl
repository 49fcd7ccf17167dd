// SLEEF's functions, mended where they overflow early. Included once per instruction set.

namespace {

/// Before release 3.8, SLEEF overflows a little before the true result does. <cmath> decides those lanes.
template <class V>
WEFT_INLINE V with_overflows_checked(SleefFunction function, V result, V a, V b) {
    using enum SleefFunction;
    if (function != exp && function != expm1 && function != pow) return result;
    using T = region::LaneOf<V>;
    if (!region::any_lane(~(region::magnitude(result) <= std::numeric_limits<T>::max()))) [[likely]]
        return result;
    for (std::size_t k = 0; k < region::lanes_of<V>; ++k) {
        if (std::isfinite(result[k])) continue;
        result[k] = function == exp     ? std::exp(a[k])
                    : function == expm1 ? std::expm1(a[k])
                                        : std::pow(a[k], b[k]);
    }
    return result;
}

template <class T>
WEFT_INLINE void checked_sleef(SleefFunction function, T* x, const T* y) {
    using V = region::Vector<T>;
    const V a = region::load<V>(x);
    apply_sleef(VectorBytes<WEFT_VECTOR_BYTES>{}, function, x, y);
    region::store(x, with_overflows_checked(function, region::load<V>(x), a, region::load<V>(y)));
}

}  // namespace

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, float* x, const float* y) {
    checked_sleef(function, x, y);
}

void call_sleef(VectorBytes<WEFT_VECTOR_BYTES>, SleefFunction function, double* x, const double* y) {
    checked_sleef(function, x, y);
}
