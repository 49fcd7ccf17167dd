// Lets a product read a factor as it is stored, where a kernel converts it in registers or needs no
// conversion.
#pragma once

#include "program/program.hpp"

namespace weft::detail {

/// What a map reads, if it only converts that and perhaps scales it.
struct Unpacked {
    Input values;
    std::optional<Input> scale;
};

/// Of a `factor` that is read over these `extents`.
std::optional<Unpacked> unpacked(const Program& program, const Input& factor, const AxisList& extents);

}  // namespace weft::detail
