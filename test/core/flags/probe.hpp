// The same expressions, from files that are built with different flags and linked together.
#pragma once

#include <weft/arrays/tensor.hpp>

struct Probe {
    weft::Array<float, 1> exponentials;
    weft::Array<float, 1> shares;
    weft::Array<float, 1> floored;
    weft::Array<bool, 1> missing;
    weft::Tensor<float> greatest;
};

Probe probe_fast_math(const weft::Array<float, 1>& x);
Probe probe_native(const weft::Array<float, 1>& x);
Probe probe_unoptimised(const weft::Array<float, 1>& x);
