// What the kernels need from outside their region, where no header may be included.
//
// As in users' files, the instruction set comes from a pragma and not from flags. So no inline
// function from a header is ever compiled for more than the baseline.
#pragma once

#include <numbers>
#include <weft/simd/plain_loops.hpp>
#include <weft/simd/regions.hpp>

#include "core/axes.hpp"
#include "core/compensated.hpp"
#include "core/element_dispatch.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/signatures.hpp"
#include "cpu/kernels/sleef_calls.hpp"
#include "cpu/kernels/sort_key.hpp"
