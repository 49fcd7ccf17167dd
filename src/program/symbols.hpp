// Lets compiled code write formulas with operators, as users do: `g * (1 - y * y)`.
#pragma once

#include <weft/functions/functions.hpp>

#include "program/formulas.hpp"

namespace weft::detail {

class Sketch;

/// A value of a formula that is being written.
struct Symbol {
    Sketch* sketch;
    Value value;
    ElementType type;
};

/// Formulas over one space of axes, which share their values.
class Sketch {
public:
    explicit Sketch(const PerAxis& extents) : extents_(extents) {}
    Sketch(const Sketch&) = delete;
    Sketch& operator=(const Sketch&) = delete;
    ~Sketch() = default;

    /// `operand` broadcasts to the space.
    Symbol read(const Operand& operand);
    /// `type` is `float` or `double`.
    Symbol number(double value, ElementType type);
    Symbol apply(Opcode op, ElementType type, std::initializer_list<Symbol> arguments);
    Symbol converted(Symbol x, ElementType type);
    /// `function` of `arguments`, which gives a `type`.
    Symbol call(std::shared_ptr<const Callable> function, ElementType type,
                std::span<const Symbol> arguments);
    /// `function` of the arguments of `call`, and of its type.
    Symbol call_like(const Instruction& call, std::shared_ptr<const Callable> function);

    /// Adds the formula of `stage`, reading `sources` in place of its inputs'. Returns its value for each
    /// instruction.
    std::vector<Value> add_formula(const Stage& stage, std::span<const Source> sources);

    Symbol symbol(Value value) { return {this, value, code()[value].type}; }
    std::span<const Instruction> code() const { return builder_.code(); }
    const Source& source_of(const Instruction& leaf) const { return builder_.input_of(leaf).source; }

    const PerAxis& extents() const { return extents_; }
    std::vector<AxisSet> axes_of_values() const { return detail::axes_of_values(code(), builder_.inputs()); }

    /// Makes a stage of each costly part that several of the `results` need, so that it is computed once.
    void share_costly_parts(std::span<const Symbol> results);

    /// The values of `x` over the space. They are computed only along the axes that they change along.
    Operand finish(Symbol x) const;

private:
    PerAxis extents_;
    FormulaBuilder builder_;
    std::vector<Word> constants_;
};

template <class X>
concept SymbolOrNumber = std::same_as<X, Symbol> || std::is_arithmetic_v<X>;

template <class... X>
concept Symbolic = (SymbolOrNumber<X> && ...) && (std::same_as<X, Symbol> || ...);

/// What `of<F>` does with symbols. Numbers take the type of the last symbol.
template <class F, class... X>
    requires Symbolic<X...>
Symbol apply_to_terms(std::type_identity<F>, const X&... xs) {
    Symbol last{};
    (
        [&] {
            if constexpr (std::same_as<X, Symbol>) last = xs;
        }(),
        ...);
    const auto as_symbol = [&]<class Term>(const Term& x) {
        if constexpr (std::same_as<Term, Symbol>) {
            return x;
        } else {
            return last.sketch->number(static_cast<double>(x), last.type);
        }
    };
    constexpr bool gives_bool = std::same_as<decltype(F::scalar((void(xs), 0.0)...)), bool>;
    return last.sketch->apply(opcode_of<F>, gives_bool ? ElementType::boolean : last.type,
                              {as_symbol(xs)...});
}

#define WEFT_SYMBOLIC(symbol, Function, first, second) \
    template <class A, class B>                        \
        requires Symbolic<A, B>                        \
    Symbol operator symbol(const A& a, const B& b) {   \
        return of<fn::Function>(first, second);        \
    }
WEFT_SYMBOLIC(+, Add, a, b)
WEFT_SYMBOLIC(-, Subtract, a, b)
WEFT_SYMBOLIC(*, Multiply, a, b)
WEFT_SYMBOLIC(/, Divide, a, b)
WEFT_SYMBOLIC(<, Less, a, b)
WEFT_SYMBOLIC(>, Less, b, a)
WEFT_SYMBOLIC(<=, LessEqual, a, b)
WEFT_SYMBOLIC(>=, LessEqual, b, a)
WEFT_SYMBOLIC(==, Equal, a, b)
WEFT_SYMBOLIC(!=, NotEqual, a, b)
WEFT_SYMBOLIC(&&, LogicalAnd, a, b)
WEFT_SYMBOLIC(||, LogicalOr, a, b)
#undef WEFT_SYMBOLIC

inline Symbol operator-(const Symbol& x) { return of<fn::Negate>(x); }

template <class A, class B>
    requires Symbolic<A, B>
Symbol where(const Symbol& condition, const A& a, const B& b) {
    return of<fn::Select>(condition, a, b);
}

/// A gradient times a slope: 0 where the gradient is, whatever the slope.
inline Symbol chain(Symbol gradient, Symbol slope) { return of<fn::Chain>(gradient, slope); }

/// `formula` of `operands`, which broadcast. It is given one symbol for each.
template <class Formula, std::same_as<Operand>... Operands>
Operand computed(const Formula& formula, const Operands&... operands) {
    PerAxis extents;
    ((extents = common_extents("grad", extents, operands.extents)), ...);
    Sketch sketch(extents);
    return sketch.finish(std::apply(formula, std::array{sketch.read(operands)...}));
}

}  // namespace weft::detail
