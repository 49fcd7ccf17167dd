// All the scalar functions, in the order of their opcodes. Included once per instruction set.

// clang-format off
#include <weft/functions/arithmetic.inl>
#include <weft/functions/signs.inl>
#include <weft/functions/logic.inl>
#include <weft/functions/conversion.inl>
#include <weft/functions/logarithms.inl>
#include <weft/functions/roots.inl>
#include <weft/functions/powers.inl>
#include <weft/functions/hyperbolic.inl>
#include <weft/functions/trigonometry.inl>
#include <weft/functions/special.inl>
#include <weft/functions/activations.inl>
// clang-format on

using AllFunctions =
    decltype(ArithmeticFunctions{} + SignFunctions{} + LogicFunctions{} + ConversionFunctions{} +
             LogarithmicFunctions{} + RootFunctions{} + PowerFunctions{} + HyperbolicFunctions{} +
             TrigonometricFunctions{} + SpecialFunctions{} + ActivationFunctions{});

/// The function of `Op`, with the vector form for this instruction set.
template <Opcode Op>
using FunctionOf = typename decltype(function_with<Op>(Numbered<AllFunctions>{}))::type;
