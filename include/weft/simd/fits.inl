// The polynomials behind the elementary functions. Included once per instruction set.
//
// Each starts at the highest power. Unless it says otherwise, it interpolates its function at the Chebyshev
// nodes of its interval.

template <std::size_t Single, std::size_t Twice>
struct Fit {
    float of_float[Single];
    double of_double[Twice];
};

/// Even and odd powers are summed apart, which halves the chain of dependent steps.
template <class V, class T, std::size_t Count>
WEFT_INLINE V polynomial_of(V x, const T (&coefficients)[Count]) {
    const V square = x * x;
    V sums[2] = {splat<V>(coefficients[0]), splat<V>(coefficients[1])};
    WEFT_UNROLL
    for (std::size_t k = 2; k < Count - 1; ++k)
        sums[k % 2] = multiply_add(sums[k % 2], square, splat<V>(coefficients[k]));
    // The constant term comes last, so that it is rounded only once.
    return multiply_add(multiply_add(sums[(Count - 1) % 2], x, sums[Count % 2]), x,
                        splat<V>(coefficients[Count - 1]));
}

template <class V, std::size_t Single, std::size_t Twice>
WEFT_INLINE V fitted(V x, const Fit<Single, Twice>& fit) {
    if constexpr (FloatLanes<V>) {
        return polynomial_of(x, fit.of_float);
    } else {
        return polynomial_of(x, fit.of_double);
    }
}

#if WEFT_VECTOR_BYTES >= 32
template <std::size_t... Lane>
WEFT_INLINE Vector<float> in_each_four_lanes(const float (&table)[4], std::index_sequence<Lane...>) {
    return Vector<float>{table[Lane % 4]...};
}

/// For each lane, the entry of `table` that the two lowest bits of `place` number.
template <class V>
WEFT_INLINE V looked_up(const float (&table)[4], V place) {
    const auto entries = in_each_four_lanes(table, std::make_index_sequence<vector_bytes / sizeof(float)>{});
#if WEFT_VECTOR_BYTES == 64
    return as<V>(_mm512_maskz_permutevar_ps(0xffff, as<__m512>(entries), as<__m512i>(place)));
#else
    return as<V>(_mm256_permutevar_ps(as<__m256>(entries), as<__m256i>(place)));
#endif
}
#endif

/// `(exp(r) - 1 - r) / r^2`, for `|r| <= ln 2 / 2`.
inline constexpr Fit<5, 11> exp_fit{
    {0.001392625F, 0.008363233F, 0.041666552F, 0.16666576F, 0.5F},
    {2.090861119311475e-09, 2.5105312729622103e-08, 2.7557293814102314e-07, 2.755725517000089e-06,
     2.4801587301203094e-05, 0.0001984126987500228, 0.0013888888888896598, 0.008333333333326084,
     0.041666666666666644, 0.1666666666666667, 0.5}};

/// `(2 atanh(s) / s - 2) / z` in `z = s^2`, for `|s| <= 3 - 2 sqrt(2)`.
inline constexpr Fit<3, 7> log_fit{
    {0.2957995F, 0.3998878F, 0.66666687F},
    {0.14616449685043406, 0.15331721600556042, 0.18182889125261723, 0.2222221113479508, 0.28571428625975487,
     0.39999999999899505, 0.666666666666667}};

/// `(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5`, likewise, by Taylor's series.
inline constexpr double atanh_tail[]{2 / 25.0, 2 / 23.0, 2 / 21.0, 2 / 19.0, 2 / 17.0, 2 / 15.0,
                                     2 / 13.0, 2 / 11.0, 2 / 9.0,  2 / 7.0,  2 / 5.0};

/// `(sin(r) / r - 1) / z` in `z = r^2`, for `|r| <= pi / 4`.
inline constexpr Fit<3, 6> sine_fit{{-0.00019582831F, 0.008332725F, -0.16666664F},
                                    {1.5915309183057952e-10, -2.5051092308431318e-08, 2.7557315910939e-06,
                                     -0.00019841269836385435, 0.0083333333333307, -0.16666666666666666}};

/// `(cos(r) - 1) / z`, likewise.
inline constexpr Fit<4, 7> cosine_fit{
    {2.4457044e-05F, -0.0013887536F, 0.04166665F, -0.5F},
    {-1.1365942454032322e-11, 2.0875851505773207e-09, -2.755731534181856e-07, 2.4801587293040553e-05,
     -0.0013888888888879927, 0.04166666666666663, -0.5}};

/// `(atan(t) / t - 1) / z` in `z = t^2`, for `|t| <= 1 / 2`.
inline constexpr Fit<5, 13> arctangent_fit{
    {-0.055816628F, 0.10422716F, -0.14227204F, 0.19998212F, -0.33333325F},
    {-0.009215792047089858, 0.025006503566489507, -0.03806653672057366, 0.04628024868570153,
     -0.05240099507994713, 0.05879578429582425, -0.06666435677235948, 0.07692294712540285,
     -0.09090908620322523, 0.11111111100917376, -0.14285714285599188, 0.19999999999999488,
     -0.3333333333333333}};

/// `(asin(t) / t - 1) / z`, likewise.
inline constexpr Fit<5, 13> arcsine_fit{
    {0.038085025F, 0.026554542F, 0.04500138F, 0.07498855F, 0.16666673F},
    {0.028757851367421566, -0.014851887071247204, 0.01740087944269402, 0.005457506718640358,
     0.01032281435018578, 0.011479177415184906, 0.013971212973552933, 0.017352392720869973,
     0.02237217294214989, 0.030381944138531247, 0.04464285714635543, 0.07499999999998433,
     0.16666666666666669}};

/// `erf(x) / x - 1` in `x^2`, for `|x| <= 1`.
inline constexpr Fit<7, 13> erf_fit{
    {7.875875e-05F, -0.00080168643F, 0.0051890872F, -0.026854211F, 0.11283594F, -0.37612626F, 0.12837917F},
    {5.957176147748911e-11, -1.1372848856791674e-09, 1.4659775274047436e-08, -1.6350312701054695e-07,
     1.6461000484121368e-06, -1.4925595266831182e-05, 0.0001205533111164271, -0.000854832698083379,
     0.0052239776248180145, -0.026866170645076792, 0.11283791670954879, -0.3761263890318375,
     0.1283791670955126}};

/// `log(erfc(x))` in `x - 1`, from 1 to where `erf` rounds to 1. By least squares, weighted with `erfc`.
inline constexpr double log_erfc_fit[]{
    1.689635903442928e-11,   -3.526630544001113e-10, 3.111795251498792e-09,   -1.3387189060560062e-08,
    6.333587612819758e-09,   3.00778069622876e-07,   -2.2618741717055576e-06, 9.800141301190635e-06,
    -2.7291927307357773e-05, 2.6344569140522587e-05, 0.00023729884094834199,  -0.0019778968635633092,
    0.010033824487107112,    -0.04156109796008069,   -0.8431072563625377,     -2.638967514234718,
    -1.8496055099332485};

/// `erf` of a `float` from 0 to 4, in four pieces of length 1, which have a column each.
struct ErfPieces {
    static constexpr std::size_t terms = 8;
    float centres[4];
    float leading[4];              // `erf` of the centre, where that is not 0
    float coefficients[terms][4];  // of the rest over `x - centre`, in `x - centre`
};

/// Minimax fits of the relative error. The centres are where `erf` is very nearly a `float`.
inline constexpr ErfPieces erf_pieces{{0.0F, 1.4978027F, 2.498108F, 3.505249F},
                                      {1.0F, 0.96584296F, 0.9995889F, 0.9999993F},
                                      {{0.009618701F, -0.0024322555F, 0.0003098216F, -3.719928e-05F},
                                       {-0.034176182F, -0.0037928468F, 0.00039938118F, 6.521853e-05F},
                                       {0.0021888379F, 0.019406946F, -0.0028151437F, -7.465619e-05F},
                                       {0.11304951F, -0.0152882505F, 0.006174815F, 7.814537e-05F},
                                       {-0.0002902092F, -0.044435125F, -0.008679576F, -6.56938e-05F},
                                       {-0.37606493F, 0.13915467F, 0.008413827F, 4.100031e-05F},
                                       {-4.114702e-06F, -0.1793113F, -0.005493315F, -1.824013e-05F},
                                       {0.12837921F, 0.119716056F, 0.0021990126F, 5.2027094e-06F}}};

/// `exp(x^2) erfc(x) / t` in `2t - 1`, where `t = 3 / (3 + x)`, for `0 <= x <= 28`.
inline constexpr Fit<10, 23> erfc_fit{
    {9.464813e-05F, -0.000134407F, -0.0010285929F, -0.00042953243F, 0.0089532F, 0.039848212F, 0.10348689F,
     0.19674234F, 0.29446495F, 0.3580023F},
    {-5.377283000108533e-10,  2.128101489411479e-09,  8.276520755101915e-10,   -1.6271005977536553e-08,
     1.3364198034350175e-08,  7.772906446136499e-08,  -1.3415980673912e-07,    -3.331670696210395e-07,
     9.207785511832633e-07,   1.5832610819417568e-06, -5.823164510634471e-06,  -1.0132797000335223e-05,
     3.5853749703822525e-05,  9.225929944904131e-05,  -0.00018276988652596166, -0.0010113540026577765,
     -0.00040413887656825414, 0.008942411541650066,   0.03984258709579598,     0.10348908730018422,
     0.1967427857013668,      0.2944648177232946,     0.3580023023627799}};
