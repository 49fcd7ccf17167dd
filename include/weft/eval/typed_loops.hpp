// The formula of a tree: its instructions, and the Eval loops that are compiled for it.
//
// Without optimisation none are, since the library's interpreter is then faster. Nor are they for
// x86-64 without AVX2, which few still run.
#pragma once

#include <weft/functions/folds.hpp>
#include <weft/functions/tree.hpp>

#ifdef __OPTIMIZE__
#include <weft/simd/regions.hpp>
#endif

namespace weft::detail::inline WEFT_BUILD {

#ifdef __OPTIMIZE__
#ifdef __x86_64__
template <class Tree>
inline constexpr TypedLoops map_loops{{nullptr, avx2::map_loop<Tree>, avx512::map_loop<Tree>}};
template <Opcode Op, class Tree>
inline constexpr TypedLoops fold_loops{
    {nullptr, avx2::fold_along_rows<Op, Tree>, avx512::fold_along_rows<Op, Tree>},
    {nullptr, avx2::fold_across_rows<Op, Tree>, avx512::fold_across_rows<Op, Tree>}};
#else
template <class Tree>
inline constexpr TypedLoops map_loops{{baseline::map_loop<Tree>}};
template <Opcode Op, class Tree>
inline constexpr TypedLoops fold_loops{{baseline::fold_along_rows<Op, Tree>},
                                       {baseline::fold_across_rows<Op, Tree>}};
#endif
#endif

template <class Tree>
inline constexpr FormulaRef interpreted_formula{code_of<Tree>, Tree::facts.cost, nullptr};

/// Up to this cost, which takes in a product, one function of complex numbers waits for memory.
inline constexpr int costliest_cheap_complex_tree = 10;

template <class Tree>
inline constexpr FormulaRef map_formula = [] {
    FormulaRef formula = interpreted_formula<Tree>;
#ifdef __OPTIMIZE__
    // The library's loop for a single function of complex numbers serves, unless memory is the limit.
    if constexpr (Tree::facts.vectorisable && (!Tree::facts.has_complex || Tree::facts.functions > 1 ||
                                               Tree::facts.cost <= costliest_cheap_complex_tree))
        formula.loops = &map_loops<Tree>;
#endif
    return formula;
}();

template <Opcode Op, class Tree>
inline constexpr FormulaRef fold_formula = [] {
    FormulaRef formula = interpreted_formula<Tree>;
#ifdef __OPTIMIZE__
    // The library has loops for a single load, and alone folds complex numbers.
    if constexpr (Tree::facts.vectorisable && Tree::facts.length > 1 && !ComplexElement<typename Tree::type>)
        formula.loops = &fold_loops<Op, Tree>;
#endif
    return formula;
}();

template <class T>
inline constexpr Instruction copy_code[] = {Instruction::leaf(Opcode::load, element_type_of<T>(), 0)};

template <class T>
inline constexpr FormulaRef copy_formula{copy_code<T>, 1, nullptr};

/// `Tree` without a last rounding to `T`, which storing does anyway.
template <class T, class Tree>
struct Unrounded {
    using type = Tree;
};
template <HalfElement T, Opcode Op, class Argument>
    requires(Op == opcode_of<fn::RoundTo<T>> && std::same_as<typename Argument::type, float>)
struct Unrounded<T, Apply<Op, float, Argument>> {
    using type = Argument;
};

/// The formula that stores the values of `Tree` as `T`.
template <class T, class Tree>
constexpr const FormulaRef& formula_storing() {
    if constexpr (std::same_as<Tree, Load<Fixed<T>>>) {
        return copy_formula<Fixed<T>>;
    } else {
        return map_formula<Converted<T, Converted<Computed<T>, typename Unrounded<T, Tree>::type>>>;
    }
}

}  // namespace weft::detail::inline WEFT_BUILD
