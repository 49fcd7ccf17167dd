// Runs a small box as a single block, in less time than a sweep takes to prepare.
#pragma once

#include "cpu/sweep/fold_sweep.hpp"
#include "cpu/sweep/map_sweep.hpp"
#include "cpu/sweep/product_sweep.hpp"

namespace weft::detail {

// Each returns false, with nothing done, if the box is too large or its axes do not merge into two.

bool map_one_block(const Mapper& mapper, const Work& work);
bool fold_one_block(const Folder& folder, const Work& work);
bool multiply_one_block(const Product& product, const Work& work);

}  // namespace weft::detail
