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

/// The first and the end of a run of the inputs of `stage`, outside which the box of `work` reads none.
/// A join may have far more pieces than a tile has.
std::pair<std::size_t, std::size_t> inputs_in_box(const Stage& stage, const Work& work);

}  // namespace weft::detail
