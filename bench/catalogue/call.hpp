// How contender.py calls one case of the catalogue in Weft.
#pragma once

#include <weft/fft.hpp>
#include <weft/linalg.hpp>

#include "catalogue/timing.hpp"

namespace bench {

struct Strided {
    void* data;
    weft::Index extents[3], strides[3];
};

struct Call {
    const Strided* operands;
    /// Is shown the row-major result, before the timing.
    void (*check)(const void* data, const char* type, weft::Index count);
    weft::Index simulated_threads;  // or 0
    double seconds;                 // of one evaluation, on the way out
};

template <class T, std::size_t Rank>
auto operand(const Call& call, int number) {
    const Strided& given = call.operands[number];
    std::array<weft::Index, Rank> extents, strides;
    std::copy_n(given.extents, Rank, extents.begin());
    std::copy_n(given.strides, Rank, strides.begin());
    return weft::view(static_cast<const T*>(given.data), weft::detail::DynamicShape<Rank>(extents), strides);
}

template <class Build>
void measure(Call& call, const Build& build) {
    auto result = weft::eval(build());
    using T = typename decltype(result)::value_type;
    call.check(result.data(), std::string(weft::detail::name_of(weft::detail::element_type_of<T>())).c_str(),
               result.size());
    call.seconds = seconds_of([&] { result = build(); }, call.simulated_threads);
}

template <weft::Scalar T>
weft::Tensor<T> single(T value) {
    return value;
}

template <weft::Expression X>
std::vector<typename X::value_type> listed(const X& x) {
    std::vector<typename X::value_type> list(static_cast<std::size_t>(x.size()));
    weft::view(list.data(), x.shape()) = x;
    return list;
}

template <weft::Expression X>
auto sparse(const X& x) {
    const auto [rows, columns] = weft::nonzero(x != 0);
    return weft::Csr<typename X::value_type>::from_triplets(x.shape(), listed(rows), listed(columns),
                                                            listed(weft::compress(x != 0, x)));
}

/// A copy of `x` that `update` has changed.
auto updated(const weft::Expression auto& x, const auto& update) {
    auto copy = weft::eval(x);
    update(copy);
    return copy;
}

}  // namespace bench
