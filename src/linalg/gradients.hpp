// The gradients of the factorisations of real matrices.
#pragma once

#include <weft/engine/external.hpp>

namespace weft::detail {

/// `pullback.setting` is the `Factorisation`.
std::vector<Operand> factorisation_gradients(const ExternalPullback& pullback);

}  // namespace weft::detail
