// The same expressions, from files that are built with different flags and linked together.
#pragma once

#include <vector>
#include <weft/arrays/tensor.hpp>

template <class T>
using Rows = std::vector<weft::Array<T, 1>>;

/// So many elements make an inline operand.
inline constexpr weft::Index inline_count = 5;

struct Probe {
    struct Values {
        weft::Array<float, 1> exponentials;
        weft::Array<float, 1> shares;
        weft::Array<float, 1> floored;
        weft::Array<bool, 1> missing;
        weft::Tensor<float> greatest;
        weft::Array<float, 1> reciprocals;  // by a schedule
        weft::Array<float, 1> remainders;   // of 656 times each square, by 41
    };

    /// Each of `for_each_formula` of three rows: fused, and then of their first elements as inline tensors.
    template <class T>
    using Formulas = std::pair<Rows<T>, Rows<T>> (*)(const Rows<T>& operands);

    Values (*values)(const weft::Array<float, 1>& x);
    std::tuple<Formulas<float>, Formulas<double>> formulas;
    /// `(a * b + c) * a`, in the same two ways.
    Formulas<std::complex<float>> complex_formula;
};

extern const Probe probe_fast_math, probe_native, probe_optimised, probe_unoptimised;
