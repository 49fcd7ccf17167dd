// Writes a node as a user would write it.
#pragma once

#include <string>

#include "program/program.hpp"

namespace weft::detail {

/// Such as "exp(#2 - #3)" or "matmul(a, b)". Nodes count from #1, and arrays have letters.
std::string text_of_node(const Node& node, const Arguments& arguments);

}  // namespace weft::detail
