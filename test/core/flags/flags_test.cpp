// Weft in a user's program: beside the names of `std`, and among files built with other flags.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "probe.hpp"
#include "support/check.hpp"

using namespace std;
using namespace weft;
using namespace support;

TEST_CASE("unqualified calls find Weft for expressions, and the standard library for the rest") {
    const Array<double, 1> x{4, 1, 9};
    CHECK(sqrt(2.0) == numbers::sqrt2);
    CHECK(abs(-2) + pow(2.0, 2) + round(1.5) + exp(0.0) + max(1, 2) + min({3, 4}) == 14);
    CHECK_FALSE(isnan(1.0));
    CHECK(norm(complex(3.0, 4.0)) + real(conj(complex(1.0, 1.0))) == 26);
    vector<int> numbers{3, 1, 2};
    sort(numbers.begin(), numbers.end());
    CHECK(reduce(numbers.begin(), numbers.end()) + numbers[0] == 7);
    CHECK(all_of(numbers.begin(), numbers.end(), [](int value) { return value > 0; }));

    CHECK(same(sqrt(abs(x)) + pow(x, 2) + max(x) + min(x, {0}), list({28, 12, 94})));
    CHECK(same(sort(x), list({1, 4, 9})));
    CHECK(same(reduce(plus<>(), 0.0, x), single(14)));
    CHECK(same(reduce<0>(plus<>(), 0.0, x), single(14)));
    CHECK(same(any_of(isnan(real(conj(x)))), single(0)));
    CHECK(same(norm(narrow(x, 0, 1)), single(4)));
}

TEST_CASE("finite values come out right whatever flags a file has") {
    const Probe probe = GENERATE(probe_fast_math, probe_native, probe_optimised, probe_unoptimised);
    const Plain values = counting({131}, -65) / single(4);
    const Probe::Values result = probe.values(tensor<float, 1>(values));
    CHECK(
        near(result.exponentials, oracle::map(values, [](double value) { return std::exp(value); }), {5e-7}));
    CHECK(near(result.shares, oracle::softmax(values, 0), {1e-6}));
    CHECK(same(result.floored, oracle::relu(values + single(1)) - single(1)));
    CHECK(same(result.greatest, single(16.25)));
    // An estimated quotient would fall just short of these whole numbers.
    CHECK(same(result.remainders, oracle::filled({131}, 0)));
}

TEST_CASE("a file built with -ffast-math does not take NaN away from the others") {
    const Probe probe = GENERATE(probe_native, probe_optimised, probe_unoptimised);
    const Probe::Values result = probe.values(tensor<float, 1>(list({0, not_a_number, -infinity})));
    CHECK(same(result.exponentials, list({1, not_a_number, 0})));
    CHECK(same(result.floored, list({0, not_a_number, -1})));
    CHECK(same(result.reciprocals, list({infinity, not_a_number, 0})));
    CHECK(same(result.missing, list({0, 1, 0})));
    CHECK(same(result.greatest, single(not_a_number)));
}
