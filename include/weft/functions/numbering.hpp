// Gives each of a list of scalar functions its opcode, and finds either from the other.
#pragma once

#include <weft/functions/about.hpp>

namespace weft::detail {

template <Opcode Op, class F>
struct WithOpcode {};

constexpr Opcode nth_opcode(std::size_t place) {
    return static_cast<Opcode>(static_cast<std::size_t>(Opcode::first_function) + place);
}

template <class Places, class... Functions>
struct NumberedFunctions;
template <std::size_t... Place, class... Functions>
struct NumberedFunctions<std::index_sequence<Place...>, Functions...>
    : WithOpcode<nth_opcode(Place), Functions>... {};

template <class... Functions>
NumberedFunctions<std::index_sequence_for<Functions...>, Functions...> numbered(TypeList<Functions...>);

template <class List>
using Numbered = decltype(numbered(List{}));

template <Opcode Op, class F>
std::type_identity<F> function_with(WithOpcode<Op, F>);

template <class F, Opcode Op>
constexpr Opcode opcode_in(WithOpcode<Op, F>) {
    return Op;
}

}  // namespace weft::detail
