// Calls LAPACK on one matrix, which is stored by columns and may be overwritten.
#pragma once

#include <weft/engine/external.hpp>
#include <weft/engine/lapack.hpp>

namespace weft::detail {

/// `call.setting` is the `Factorisation`.
ExternalFailure call_lapack(const ExternalCall& call);

}  // namespace weft::detail
