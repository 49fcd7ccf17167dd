// Fusion never changes an element-wise value, whatever flags a file is built with.
#include "formulas.hpp"
#include "probe.hpp"
#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

/// Values that use all their digits. In half of the places the first two rows are equal.
template <class T>
Rows<T> drawn_rows(Index count) {
    Draw draw(static_cast<int>(count));
    const auto row = [&] { return tensor<T, 1>(draw.fractions({count}) / single(0.37)); };
    Rows<T> rows{row(), row(), row()};
    for (Index k = 0; k < count; k += 2) rows[1](k) = rows[0](k);
    return rows;
}

template <class T>
std::vector<Plain> formulas_by(const Rows<T>& in, const auto& step) {
    std::vector<Plain> out;
    for_each_formula(in[0], in[1], in[2], step, [&](const auto& e) { out.push_back(plain(e)); });
    return out;
}

Plain first_of(const Plain& row) { return oracle::stepped(row, 0, 0, inline_count); }

}  // namespace

TEMPLATE_TEST_CASE("a fused formula has the bits of its steps, stored one at a time", "", float, double) {
    using T = TestType;
    const Index count = GENERATE(Index{inline_count}, Index{67}, Index{40'009});
    const Rows<T> in = drawn_rows<T>(count);
    const auto stored = formulas_by(in, [](const auto& e) { return eval(e); });
    const auto erased =
        formulas_by(in, []<class E>(const E& e) { return Expr<typename E::value_type, 1>(e); });
    for (std::size_t k = 0; k < stored.size(); ++k) CHECK(compare(erased[k], stored[k], {}));

    for (int number = 0; const Probe& probe : {probe_unoptimised, probe_optimised, probe_native}) {
        const auto [fused, small] = std::get<Probe::Formulas<T>>(probe.formulas)(in);
        REQUIRE(fused.size() == stored.size());
        for (std::size_t k = 0; k < stored.size(); ++k) {
            CAPTURE(count, number, k);
            CHECK(same(fused[k], stored[k]));
            CHECK(same(small[k], first_of(stored[k])));
        }
        ++number;
    }
}

TEMPLATE_TEST_CASE("arithmetic and sqrt have the bits of IEEE 754, as NumPy's have", "", float, double) {
    using T = TestType;
    constexpr Index count = 1003;
    const Rows<T> in = drawn_rows<T>(count);
    const auto rounded = [](T value) {
        const volatile T kept = value;
        return T{kept};
    };
    std::vector<Line> expected(plain_formulas);
    for (Index k = 0; k < count; ++k) {
        Line* next = expected.data();
        for_each_formula(in[0](k), in[1](k), in[2](k), rounded, [&](T value) { next++->push_back(value); });
    }
    const Rows<T> fused = std::get<Probe::Formulas<T>>(probe_native.formulas)(in).first;
    for (std::size_t k = 0; k < plain_formulas; ++k) CHECK(same(fused[k], list(expected[k])));
    CHECK(fused[0](0) == 0);
}

TEMPLATE_TEST_CASE("fma rounds once", "", float, double) {
    const auto in = drawn_rows<TestType>(1003);
    const auto product = eval(in[0] * in[2]);
    const auto errors = eval(fma(in[0], in[2], -product));
    for (Index k = 0; k < product.size(); ++k)
        REQUIRE(errors(k) == std::fma(in[0](k), in[2](k), -product(k)));
    CHECK(item(mean(errors != 0)) > 0.9);
}

TEST_CASE("fusion does not change a complex value either") {
    const auto parts = drawn_rows<float>(67);
    Rows<std::complex<float>> in;
    for (std::size_t k = 0; k < 3; ++k)
        in.emplace_back(parts[k] + parts[(k + 1) % 3] * std::complex(0.0F, 1.0F));
    const auto stored = eval(eval(eval(in[0] * in[1]) + in[2]) * in[0]);
    for (const Probe& probe : {probe_unoptimised, probe_optimised, probe_native}) {
        const auto [fused, small] = probe.complex_formula(in);
        CHECK(array_equal(fused[0], stored));
        CHECK(array_equal(small[0], narrow<0>(stored, 0, inline_count)));
    }
}
