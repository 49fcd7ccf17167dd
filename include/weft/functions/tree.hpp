// A formula as a C++ type: a tree of scalar functions, from which Eval loops are compiled.
//
// The types hold no data. From left to right, the k-th leaf that loads reads the k-th operand, and the
// constants follow one another in a list of words. Their element types are all `Fixed`.
#pragma once

#include <weft/core/hana.hpp>
#include <weft/functions/functions.hpp>

namespace weft::detail {

/// What is known of a tree, with its leaves and all.
struct TreeFacts {
    std::size_t operands = 0;
    std::size_t words = 0;
    std::size_t length = 1;  // in instructions
    std::size_t widest = 1;  // of the sizes of its values, or of their parts
    int cost = 0;
    bool vectorisable = true;
    bool has_complex = false;
    bool has_costly_floats = false;
    std::size_t functions = 0;
};

/// Whether the function takes long enough, from `float` to `float`, to join two half vectors for it.
template <class T, class... Arguments>
constexpr bool is_costly_on_floats(const About& about) {
    constexpr int least_cost = 8;
    return std::same_as<T, float> && (std::same_as<Arguments, float> && ...) && about.cost >= least_cost;
}

template <class T>
inline constexpr std::size_t words_of = (sizeof(T) + sizeof(Word) - 1) / sizeof(Word);

/// Reads an element that is stored as a `T`.
template <class T>
struct Load {
    using stored_type = T;
    using type = Computed<T>;
    static constexpr Opcode op = Opcode::load;
    static constexpr TreeFacts facts{.operands = 1,
                                     .length = HalfElement<T> ? 2 : 1,
                                     .widest = sizeof(RealOf<type>),
                                     .cost = 1,
                                     .has_complex = ComplexElement<T>};
};

template <class T>
struct Constant {
    using type = T;
    static constexpr Opcode op = Opcode::constant;
    static constexpr TreeFacts facts{
        .words = words_of<T>, .widest = sizeof(RealOf<T>), .has_complex = ComplexElement<T>};
};

/// The operand that is a `Callable`.
struct CalledObject {
    using type = std::uint8_t;
    static constexpr Opcode op = Opcode::object;
    static constexpr TreeFacts facts{.operands = 1, .vectorisable = false};
};

template <Opcode Op, class T, class... Arguments>
constexpr TreeFacts facts_of_node() {
    TreeFacts facts{.widest = sizeof(RealOf<T>),
                    .cost = Op == Opcode::call ? cost_of_call : 0,
                    .vectorisable = false,
                    .has_complex = ComplexElement<T>};
    if constexpr (Op >= Opcode::first_function) {
        constexpr About about = fn::FunctionOf<Op>::about;
        constexpr ElementType last = (element_type_of<typename Arguments::type>(), ...);
        static_assert((about.takes & type_bit(last)) != 0, "the function does not take this element type");
        facts.cost = cost_on(about, last);
        // An elementary function of complex numbers hides the interpreter, and takes long to compile.
        facts.vectorisable = ComplexElement<T> || (type_bit(last) & types::complexes) != 0
                                 ? !about.approximate
                                 : (about.scalar_only & type_bit(last)) == 0;
        facts.functions = 1;
        facts.has_costly_floats = is_costly_on_floats<T, typename Arguments::type...>(about);
    }
    for (const TreeFacts& argument : {Arguments::facts...}) {
        facts.operands += argument.operands;
        facts.words += argument.words;
        facts.length += argument.length;
        facts.widest = argument.widest > facts.widest ? argument.widest : facts.widest;
        facts.cost += argument.cost;
        facts.vectorisable = facts.vectorisable && argument.vectorisable;
        facts.functions += argument.functions;
        facts.has_complex = facts.has_complex || argument.has_complex;
        facts.has_costly_floats = facts.has_costly_floats || argument.has_costly_floats;
    }
    return facts;
}

/// An instruction of other trees, whose value is a `T`.
template <Opcode Op, class T, class... Arguments>
struct Apply {
    using type = T;
    using Children = boost::hana::basic_tuple<Arguments...>;
    static constexpr Opcode op = Op;
    static constexpr TreeFacts facts = facts_of_node<Op, T, Arguments...>();
};

template <class Tree>
concept IsLoad = Tree::op == Opcode::load;

/// The type that the library's function `F` gives for arguments of the types `A`.
template <class F, class... A>
using ResultOfFunction = decltype(F::scalar(std::declval<A>()...));

template <class F, class... Arguments>
using Applied = Apply<opcode_of<F>, ResultOfFunction<F, typename Arguments::type...>, Arguments...>;

/// `Tree`, with values of the type `To`.
template <class To, class Tree>
using Converted = std::conditional_t<std::same_as<Fixed<To>, typename Tree::type>, Tree,
                                     Apply<conversion_to(element_type_of<To>()), Fixed<To>, Tree>>;

template <class First, class... Rest>
struct ListOf {
    using type = Apply<Opcode::list, bool, First, typename ListOf<Rest...>::type>;
};
template <class Last>
struct ListOf<Last> {
    using type = Apply<Opcode::list, bool, Last>;
};

/// A call of the first operand, which gives a `T`.
template <class T, class... Arguments>
using Called = Apply<Opcode::call, Fixed<T>, CalledObject, typename ListOf<Arguments...>::type>;

/// Lists the instructions of a tree, each after its arguments.
template <std::size_t Length>
class Listing {
public:
    std::array<Instruction, Length> code{};

    /// Returns the number of the tree's last instruction.
    template <class Tree>
    constexpr std::uint16_t append(Tree) {
        constexpr ElementType type = element_type_of<typename Tree::type>();
        if constexpr (IsLoad<Tree>) {
            constexpr ElementType stored = element_type_of<typename Tree::stored_type>();
            const std::uint16_t loaded = push(Instruction::leaf(Tree::op, stored, operands_++));
            if (stored == type) return loaded;
            return push({conversion_to(type), type, {loaded, Instruction::unused, Instruction::unused}});
        } else if constexpr (Tree::op == Opcode::object) {
            return push(Instruction::leaf(Tree::op, type, operands_++));
        } else if constexpr (Tree::op == Opcode::constant) {
            return push(Instruction::leaf(Tree::op, type, std::exchange(words_, words_ + Tree::facts.words)));
        } else {
            Instruction instruction{Tree::op, type};
            std::size_t place = 0;
            boost::hana::for_each(typename Tree::Children{},
                                  [&](auto child) { instruction.fields[place++] = this->append(child); });
            return push(instruction);
        }
    }

private:
    constexpr std::uint16_t push(Instruction instruction) {
        code[length_] = instruction;
        return length_++;
    }

    std::uint16_t length_ = 0;
    std::size_t operands_ = 0;
    std::size_t words_ = 0;
};

template <class Tree>
inline constexpr auto code_of = [] {
    Listing<Tree::facts.length> listing;
    listing.append(Tree{});
    return listing.code;
}();

template <class Tree>
constexpr std::size_t size_of_operand(std::size_t number) {
    for (const Instruction& instruction : code_of<Tree>) {
        if (instruction.op == Opcode::load && instruction.index() == number)
            return static_cast<std::size_t>(size_of(instruction.type));
    }
    return 0;
}

}  // namespace weft::detail
