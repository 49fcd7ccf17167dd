// Writes a node as a user would write it.
#include "program/formula_text.hpp"

#include <charconv>

#include "core/element_dispatch.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

constexpr std::size_t most_listed_inputs = 8;

/// C++'s operators, from the loosest to the tightest.
constexpr std::string_view operator_levels[] = {" || ",    " && ",   " | ",     " ^ ",   " & ",
                                                " == != ", " < <= ", " << >> ", " + - ", " * / % "};
constexpr int unary_level = std::size(operator_levels);
constexpr int primary_level = unary_level + 1;

struct Phrase {
    std::string text;
    int level = primary_level;

    std::string within(int least_level) const { return level >= least_level ? text : "(" + text + ")"; }
};

std::string text_of_input(const Input& input) {
    constexpr int letters = 26;
    const int number = input.source.number;
    if (input.source.kind == Source::Kind::positions) return "position";
    if (input.source.kind == Source::Kind::stage)
        return number == no_node ? "empty" : text_of("#", number + 1);
    return static_cast<char>('a' + number % letters) + (number < letters ? "" : text_of(number / letters));
}

template <class T>
std::string text_of_scalar(T value) {
    if constexpr (ComplexElement<T>) {
        return text_of("complex(", text_of_scalar(value.real()), ", ", text_of_scalar(value.imag()), ")");
    } else if constexpr (std::same_as<T, bool>) {
        return value ? "true" : "false";
    } else {
        char digits[32];
        return {digits, std::to_chars(std::begin(digits), std::end(digits), Computed<T>(value)).ptr};
    }
}

Phrase phrase_of_function(const Instruction& instruction, const std::vector<Phrase>& phrases) {
    std::string name = about(instruction.op).name;
    const Phrase& first = phrases[instruction.fields[0]];
    if (name[0] < 'a' || name[0] > 'z') {
        if (instruction.arity() == 1) return {name + first.within(primary_level), unary_level};
        const std::string spaced = " " + name + " ";
        int level = 0;
        while (operator_levels[level].find(spaced) == std::string_view::npos) ++level;
        return {first.within(level) + spaced + phrases[instruction.fields[1]].within(level + 1), level};
    }
    if (name == "cast") name += text_of("<", name_of(instruction.type), ">");
    std::string list;
    for (const Value argument : instruction.arguments())
        list += (list.empty() ? "" : ", ") + phrases[argument].text;
    return {name + "(" + list + ")"};
}

/// A value that is used twice gets a name, which `definitions` explains. Otherwise the text could double
/// at each step.
std::string text_of_formula(const Node& node, const Arguments& arguments, std::string& definitions) {
    const std::span<const Instruction> code = node.stage.formula.code;
    std::vector<int> uses(code.size());
    for (const Instruction& instruction : code) {
        for (const Value argument : instruction.arguments()) ++uses[argument];
    }
    std::vector<Phrase> phrases;
    int named = 0;
    for (const Instruction& instruction : code) {
        const auto argument = [&](std::size_t k) { return phrases[instruction.fields[k]].text; };
        Phrase phrase;
        if (instruction.op == Opcode::load) {
            phrase.text = text_of_input(node.stage.inputs[instruction.index()]);
        } else if (instruction.op == Opcode::constant) {
            const auto* const bytes = reinterpret_cast<const std::byte*>(
                &arguments.constants[node.first_word + instruction.index()]);
            phrase.text =
                with_element(instruction.type, [&]<class T>(T) { return text_of_scalar(read<T>(bytes)); });
        } else if (instruction.op == Opcode::object) {
            const auto slot = static_cast<std::size_t>(node.stage.inputs[instruction.index()].source.number);
            phrase.text = pointer_to<const Callable>(arguments.slots[slot])->name;
        } else if (instruction.op == Opcode::list) {
            phrase.text = argument(0) + (instruction.arity() == 2 ? ", " + argument(1) : "");
        } else if (instruction.op == Opcode::call) {
            phrase.text = argument(0) + "(" + argument(1) + ")";
        } else {
            phrase = phrase_of_function(instruction, phrases);
        }
        if (uses[phrases.size()] > 1 && instruction.op >= Opcode::call) {
            const std::string name = text_of("$", ++named);
            definitions += text_of(named == 1 ? " with " : ", ", name, " = ", phrase.text);
            phrase = {name};
        }
        phrases.push_back(std::move(phrase));
    }
    return phrases.back().text;
}

const char* name_of_fold(const op::Fold& fold, ElementType type) {
    const bool of_truths = type == ElementType::boolean;
    switch (fold.kind) {
        case FoldKind::sum: return fold.divisor == 1 ? "sum" : "mean";
        case FoldKind::product: return "prod";
        case FoldKind::minimum: return of_truths ? "all_of" : "min";
        case FoldKind::maximum: return of_truths ? "any_of" : "max";
        default: return "reduce";
    }
}

}  // namespace

std::string text_of_node(const Node& node, const Arguments& arguments) {
    const Stage& stage = node.stage;
    if (stage.has_formula()) {
        std::string definitions;
        const std::string text = text_of_formula(node, arguments, definitions);
        if (stage.is<op::Map>()) return text + definitions;
        if (const auto* const attention = std::get_if<op::Attention>(&stage.operation)) {
            return text_of(stage.name, "(", text, ", keys ", text_of_input(stage.inputs[attention->keys]),
                           ", values ", text_of_input(stage.inputs[attention->values()]), ")", definitions);
        }
        return text_of(name_of_fold(stage.as<op::Fold>(), stage.type), "(", text, ")", definitions);
    }
    std::string list;
    std::size_t listed = 0;
    for (const Input& input : stage.inputs) {
        // Those that are neither stages nor memory are the operation's own bookkeeping.
        if (input.source.kind != Source::Kind::memory && input.source.kind != Source::Kind::stage) continue;
        if (listed++ == most_listed_inputs) return text_of(stage.name, "(", list, ", ...)");
        list += (list.empty() ? "" : ", ") + text_of_input(input);
    }
    return text_of(stage.name, "(", list, ")");
}

}  // namespace weft::detail
