// The Eval loops that the library itself needs, and so holds ready made.
#include "kernels/formulas.hpp"

#include <weft/eval/kernel_of.hpp>

#include "core/element_dispatch.hpp"

namespace weft::detail {
namespace {

/// Signed integers wrap as unsigned ones do, so they share their loops.
template <class T>
using Wrapping =
    typename std::conditional_t<IntegerElement<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

template <class T>
constexpr bool is_total = std::same_as<T, bool> || sizeof(T) >= 4;

template <class T>
constexpr Kernel typed(Kernel kernel) {
    kernel.type = element_type_of<T>();
    return kernel;
}

template <class T, class Formula>
ReadyKernel summing() {
    using F = std::conditional_t<std::same_as<T, bool>, LogicalOr, Add>;
    static constexpr Kernel kernel = typed<T>(fold_kernel<F, Formula>);
    static const Fold<F, Formula> closure{};
    return {&kernel, &closure};
}

}  // namespace

const Kernel& copy_kernel(ElementType type) {
    return *with_element(type, []<class T>(T) {
        using Bits = std::conditional_t<sizeof(T) == 16, T, SignedOfSize<sizeof(T)>>;
        static constexpr Kernel kernel = typed<T>(map_kernel<Bits, Load<Bits>>);
        return &kernel;
    });
}

ReadyKernel sum_kernel(ElementType type) {
    return with_element(type, []<class T>(T) {
        if constexpr (is_total<T>) return summing<T, Load<Wrapping<T>>>();
        return ReadyKernel{};
    });
}

ReadyKernel dot_kernel(ElementType factors) {
    return with_element(factors, []<class T>(T) {
        if constexpr (std::same_as<T, std::int16_t>) {
            using Widened = Apply<Convert<std::int32_t, T>, Load<T>>;
            return summing<std::int32_t, Apply<Multiply, Widened, Widened>>();
        } else if constexpr (is_total<T>) {
            using F = std::conditional_t<std::same_as<T, bool>, LogicalAnd, Multiply>;
            return summing<T, Apply<F, Load<Wrapping<T>>, Load<Wrapping<T>>>>();
        }
        return ReadyKernel{};
    });
}

}  // namespace weft::detail
