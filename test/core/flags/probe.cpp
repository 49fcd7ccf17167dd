// Built once for each set of flags, with PROBE as the name of its object.
#include "probe.hpp"

#include "formulas.hpp"

using namespace weft;

namespace {

Probe::Values values(const Array<float, 1>& x) {
    Array<float, 1> reciprocals = ones<float>(x.shape());
    Schedule schedule;
    schedule.add(reciprocals, Update::divide, x);
    schedule.run();
    return {exp(x), softmax<0>(x), maximum(-1, x), isnan(x), max(x), reciprocals, fmod(x * x * 656, 41)};
}

template <class T>
InlineTensor<T, inline_count> first_of(const Array<T, 1>& row) {
    return narrow<0>(row, 0, inline_count);
}

template <class T>
std::pair<Rows<T>, Rows<T>> formulas(const Rows<T>& in) {
    std::pair<Rows<T>, Rows<T>> out;
    const auto fused = [](const auto& e) { return e; };
    for_each_formula(in[0], in[1], in[2], fused, [&](const auto& e) { out.first.emplace_back(e); });
    for_each_formula(first_of(in[0]), first_of(in[1]), first_of(in[2]), fused,
                     [&](const auto& e) { out.second.emplace_back(e); });
    return out;
}

template <class T>
std::pair<Rows<T>, Rows<T>> complex_formula(const Rows<T>& in) {
    const auto formula = [](const auto& a, const auto& b, const auto& c) { return Rows<T>{(a * b + c) * a}; };
    return {formula(in[0], in[1], in[2]), formula(first_of(in[0]), first_of(in[1]), first_of(in[2]))};
}

}  // namespace

const Probe PROBE{values, {formulas<float>, formulas<double>}, complex_formula<std::complex<float>>};
