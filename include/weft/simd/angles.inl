// The circular functions and their inverses on vectors. Included once per instruction set.

/// `quarters` times pi / 4, plus `angle`.
template <class V>
WEFT_INLINE V plus_quarters(V quarters, V angle) {
    return multiply_add(
        quarters, splat<V>(std::numbers::pi_v<LaneOf<V>> / 4),
        pinned(multiply_add(quarters, either<V>(-2.1855694e-08F, 3.061616997868383e-17), angle)));
}

/// An angle as a count of quarter turns, in the low bits of `quadrant`, and a `rest` of up to about pi / 4.
template <class V>
struct Reduced {
    UnsignedOf<V> quadrant;
    V rest;
};

/// Up to this size, `reduced` keeps all the digits of the rest.
template <class T>
inline constexpr T farthest_reduced = std::same_as<T, float> ? 0x1p15 : 0x1p45;

template <class V>
WEFT_INLINE Reduced<V> reduced(V size) {
    const V shifted = pinned(polynomial(size, 2 * std::numbers::inv_pi_v<LaneOf<V>>, shifter_of<V>));
    const V turns = pinned(shifted - shifter_of<V>);
    // pi / 2 in three parts.
    V r = pinned(multiply_add(turns, -splat<V>(std::numbers::pi_v<LaneOf<V>> / 2), size));
    r = pinned(multiply_add(turns, either<V>(4.371139e-08F, -6.123233995736766e-17), r));
    return {as<UnsignedOf<V>>(shifted),
            multiply_add(turns, either<V>(1.7151245e-15F, 1.4973849048591698e-33), r)};
}

template <FloatLanes V>
WEFT_INLINE Reduced<V> reduced_in_double(V size) {
    const auto first = reduced(convert_lanes<double, float>(half_of<0>(size)));
    const auto second = reduced(convert_lanes<double, float>(half_of<1>(size)));
    return {
        side_by_side(resize<std::uint32_t>(first.quadrant), resize<std::uint32_t>(second.quadrant)),
        side_by_side(convert_lanes<float, double>(first.rest), convert_lanes<float, double>(second.rest))};
}

/// The cosine and the sine of `x`, whose magnitude is `angle`.
template <class V>
WEFT_INLINE Parts<V> on_circle(Reduced<V> angle, V x) {
    const auto [quadrant, r] = angle;
    const V z = r * r;
    const V sine = multiply_add(fitted(z, sine_fit), z * r, r);
    const V cosine = multiply_add(fitted(z, cosine_fit), z, splat<V>(1));

    constexpr int sign_place = 8 * sizeof(LaneOf<V>) - 1;
    const auto odd = as<BitsOf<V>>(quadrant << sign_place) < 0;
    return {signed_by(odd ? sine : cosine, as<V>((quadrant + 1) << (sign_place - 1))),
            signed_by(odd ? cosine : sine, as<V>(quadrant << (sign_place - 1) ^ as<UnsignedOf<V>>(x)))};
}

/// Lanes that are near get the bits that they would get alone.
template <class V>
[[gnu::noinline]] Parts<V> far_unit_vector(V x) {
    const V size = magnitude(x);
    Reduced<V> angle = reduced(size);
    if constexpr (FloatLanes<V>) {
        const Reduced<V> wide = reduced_in_double(size);
        const BitsOf<V> far = size > farthest_reduced<float>;
        angle = {far ? wide.quadrant : angle.quadrant, far ? wide.rest : angle.rest};
    }
    const Parts<V> result = on_circle(angle, x);
    const BitsOf<V> beyond = (size > LaneOf<V>{farthest_reduced<double>}) & is_finite(size);
    if (!any_lane(beyond)) return result;
    return {beyond ? through_sleef(SleefFunction::cos, x) : result.re,
            beyond ? through_sleef(SleefFunction::sin, x) : result.im};
}

/// The cosine and the sine.
template <class V>
WEFT_INLINE Parts<V> unit_vector(V x) {
    if constexpr (!has_fma) {
        return {through_sleef(SleefFunction::cos, x), through_sleef(SleefFunction::sin, x)};
    } else {
        if (any_lane(magnitude(x) > farthest_reduced<LaneOf<V>>)) [[unlikely]]
            return far_unit_vector(x);
        return on_circle(reduced(magnitude(x)), x);
    }
}

/// The angle of the point (`x`, `y`), whose coordinates are not both 0, and have a finite sum.
template <class V>
WEFT_INLINE V angle_of(V x, V y) {
    const auto steep = magnitude(y) > magnitude(x);
    const V shorter = steep ? magnitude(x) : magnitude(y);
    const V longer = steep ? magnitude(y) : magnitude(x);
    // Near the diagonal, the angle is measured from there.
    const auto diagonal = shorter + shorter > longer;
    const V t = (diagonal ? shorter - longer : shorter) / (diagonal ? shorter + longer : longer);
    const V z = t * t;
    V angle = multiply_add(fitted(z, arctangent_fit), z * t, t);
    V quarters = diagonal ? splat<V>(1) : V{};
    const auto backwards = as<BitsOf<V>>(x) < 0;
    quarters = steep ? 2 - quarters : quarters;
    quarters = backwards ? 4 - quarters : quarters;
    angle = steep ^ backwards ? -angle : angle;
    return signed_by(plus_quarters(quarters, angle), y);
}

/// The same of any point, which it moves to one of the same angle.
template <class V>
WEFT_INLINE V angle_of_any(V x, V y) {
    const V size = magnitude(x) + magnitude(y), one = splat<V>(1);
    const V scale = is_finite(size) ? one : splat<V>(0x1p-32);
    const BitsOf<V> is_endless = is_infinite(x) | is_infinite(y);
    const V factor = is_endless ? V{} : scale;
    return angle_of((is_infinite(x) | (size == 0)) ? signed_by(one, x) : times(x, factor),
                    is_infinite(y) ? signed_by(one, y) : times(y, factor));
}

/// `asin(size)` if that is `small`, and otherwise `acos(size)`.
template <class V>
WEFT_INLINE V lesser_arc(V size, BitsOf<V> small) {
    const V z = small ? times(size, size) : times(1 - size, splat<V>(0.5));
    const V t = small ? size : square_root(z);
    const V arc = multiply_add(fitted(z, arcsine_fit), z * t, t);
    return small ? arc : arc + arc;
}
