// The stage that puts pieces side by side.
#pragma once

#include <weft/nodes/join.hpp>

#include "stages/stage.hpp"

namespace weft::detail {

struct Piece {
    Operand operand;
    PerAxis begin;
};

/// The pieces, which are all of one type, cover `extents` without overlap.
Operand make_join(const char* name, const PerAxis& extents, std::span<const Piece> pieces);

}  // namespace weft::detail
