// Numbers as text, in the forms that NumPy prints with its default options.
#pragma once

#include <string>
#include <vector>
#include <weft/core/element.hpp>

namespace weft::detail {

/// Words of equal width, whose points line up. `type` is the floating type that `values` came from.
std::vector<std::string> aligned_floats(const std::vector<double>& values, ElementType type, bool plus_sign);

/// One number by itself, with the fewest digits that tell it from its neighbours in `type`.
std::string lone_float(double value, ElementType type);
std::string lone_complex(std::complex<double> value, ElementType part_type);

/// `text` after as many spaces as make up `width`.
std::string right_aligned(const std::string& text, std::size_t width);

}  // namespace weft::detail
