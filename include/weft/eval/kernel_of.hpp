// Instantiates the kernel of a formula.
#pragma once

#include <weft/eval/kernel.hpp>
#include <weft/eval/plain_loops.hpp>
#include <weft/simd/regions.hpp>

namespace weft::detail::inline WEFT_MATH {

/// The closure of a fold.
template <class F, class Formula>
struct Fold {
    Formula formula;
    F function;
    typename Formula::type identity;
};

template <class Formula>
inline char formula_id = 0;

template <class Closure>
struct ClosureFunctions {
    static constexpr bool is_fold = requires { &Closure::identity; };

    static const Closure& get(const void* closure) { return *static_cast<const Closure*>(closure); }
    static const auto& formula_of(const void* closure) {
        if constexpr (is_fold) {
            return get(closure).formula;
        } else {
            return get(closure);
        }
    }
    using Formula = std::remove_cvref_t<decltype(formula_of(nullptr))>;

    static const void* copy(const void* closure) { return new Closure(get(closure)); }
    static void destroy(const void* closure) { delete &get(closure); }
    static const void* formula(const void* closure) { return &formula_of(closure); }
    static bool same(const void* a, const void* b) {
        // The library's folds have no state, and a user's are never taken for equal.
        if constexpr (is_fold && !requires { get(a).function == get(b).function; }) return false;
        return same_formula(formula_of(a), formula_of(b));
    }

    static constexpr ClosureType type{copy, destroy, same, formula, &formula_id<Formula>};
};

template <class Out, class Formula>
constexpr Kernel describe_map() {
    Kernel kernel{{},
                  {},
                  {},
                  ClosureFunctions<Formula>::type,
                  element_type_of<Out>(),
                  sizeof(Out),
                  sizeof(Out),
                  FoldKind::none,
                  Formula::cost,
                  std::same_as<Formula, Load<Out>>};
    if constexpr (Formula::vectorisable) {
        kernel.loops = {baseline::map_loop<Out, Formula>, avx2::map_loop<Out, Formula>,
                        avx512::map_loop<Out, Formula>};
    } else {
        kernel.loops.fill(plain::map_loop<Out, Formula>);
        kernel.cost *= 16;
    }
    return kernel;
}

template <class F, class Formula>
constexpr Kernel describe_fold() {
    using T = typename Formula::type;
    using C = Fold<F, Formula>;
    constexpr FoldKind kind = std::same_as<F, Add>        ? FoldKind::sum
                              : std::same_as<F, Multiply> ? FoldKind::product
                              : std::same_as<F, Minimum>  ? FoldKind::minimum
                              : std::same_as<F, Maximum>  ? FoldKind::maximum
                                                          : FoldKind::other;
    Kernel kernel{{},        {},        {},   ClosureFunctions<C>::type, element_type_of<T>(),
                  sizeof(T), sizeof(T), kind, Formula::cost + F::cost,   false};
    if constexpr (Formula::vectorisable && std::equality_comparable<F>) {
        kernel.loops = {baseline::fold_along_rows<C>, avx2::fold_along_rows<C>, avx512::fold_along_rows<C>};
        kernel.across = {baseline::fold_across_rows<C>, avx2::fold_across_rows<C>,
                         avx512::fold_across_rows<C>};
        kernel.merge = {baseline::merge_rows<C>, avx2::merge_rows<C>, avx512::merge_rows<C>};
    } else {
        kernel.loops.fill(plain::fold_along_rows<C>);
        kernel.across.fill(plain::fold_across_rows<C>);
        kernel.merge.fill(plain::merge_rows<C>);
        kernel.cost *= 16;
    }
    return kernel;
}

template <class Out, class Formula>
inline constexpr Kernel map_kernel = describe_map<Out, Formula>();

template <class F, class Formula>
inline constexpr Kernel fold_kernel = describe_fold<F, Formula>();

/// The kernel that stores the formula's values as `Out`.
template <class Out, class Formula>
const Kernel& kernel_of() {
    if constexpr (std::same_as<Formula, Load<Out>>) {
        return copy_kernel(element_type_of<Out>());
    } else {
        return map_kernel<Out, Formula>;
    }
}

}  // namespace weft::detail::inline WEFT_MATH
