// The circular functions and their inverses on vectors. Included once per instruction set.

/// `quarters` times pi / 4, plus `angle`.
template <class V>
WEFT_INLINE V plus_quarters(V quarters, V angle) {
    return multiply_add(
        quarters, splat<V>(std::numbers::pi_v<LaneOf<V>> / 4),
        pinned(multiply_add(quarters, either<V>(-2.1855694e-08F, 3.061616997868383e-17), angle)));
}

/// The cosine and the sine.
template <class V>
WEFT_INLINE Parts<V> unit_vector(V x) {
    if constexpr (!has_fma)
        return {through_sleef(SleefFunction::cos, x), through_sleef(SleefFunction::sin, x)};
    using Bits = UnsignedOf<V>;
    const V size = magnitude(x);
    const V shifted = pinned(polynomial(size, 2 * std::numbers::inv_pi_v<LaneOf<V>>, shifter_of<V>));
    const V turns = pinned(shifted - shifter_of<V>);
    // pi / 2 in three parts.
    V r = pinned(multiply_add(turns, -splat<V>(std::numbers::pi_v<LaneOf<V>> / 2), size));
    r = pinned(multiply_add(turns, either<V>(4.371139e-08F, -6.123233995736766e-17), r));
    r = multiply_add(turns, either<V>(1.7151245e-15F, 1.4973849048591698e-33), r);
    const V z = r * r;
    const V sine = multiply_add(fitted(z, sine_fit), z * r, r);
    const V cosine = multiply_add(fitted(z, cosine_fit), z, splat<V>(1));

    constexpr int sign_place = 8 * sizeof(LaneOf<V>) - 1;
    const Bits quadrant = as<Bits>(shifted);
    const auto odd = as<BitsOf<V>>(quadrant << sign_place) < 0;
    Parts<V> result{signed_by(odd ? sine : cosine, as<V>((quadrant + 1) << (sign_place - 1))),
                    signed_by(odd ? cosine : sine, as<V>(quadrant << (sign_place - 1) ^ as<Bits>(x)))};
    // Further out, three parts are too few.
    if (const auto far = size > either<V>(0x1p15F, 0x1p30); any_lane(far)) [[unlikely]] {
        result.re = far ? through_sleef(SleefFunction::cos, x) : result.re;
        result.im = far ? through_sleef(SleefFunction::sin, x) : result.im;
    }
    return result;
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

/// `asin(size)` if that is `small`, and otherwise `acos(size)`.
template <class V>
WEFT_INLINE V lesser_arc(V size, BitsOf<V> small) {
    const V z = small ? times(size, size) : times(1 - size, splat<V>(0.5));
    const V t = small ? size : square_root(z);
    const V arc = multiply_add(fitted(z, arcsine_fit), z * t, t);
    return small ? arc : arc + arc;
}
