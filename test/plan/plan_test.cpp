// The planner on plain data: overlap against a count of bytes, and the shape of the plans it makes.
#include "cpu/plan/plan.hpp"

#include <numeric>
#include <set>
#include <weft/engine/sparse.hpp>
#include <weft/functions/functions.hpp>

#include "ops/builders.hpp"
#include "program/rewrites.hpp"
#include "program/symbols.hpp"
#include "run/evaluate.hpp"
#include "support/catch.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace weft::detail;
using support::Draw;

namespace {

/// An array at an address that is never read.
Operand imagined(const PerAxis& extents, ElementType type = ElementType::float32) {
    static Index next = 0;
    const auto size = static_cast<std::uint8_t>(size_of(type));
    return {{{}, pointer_to<void>(next += Index{1} << 40), 0, Source::Kind::memory, type, size},
            extents,
            dense_strides(extents)};
}

/// The plans are made for these caches, whatever the host has.
Plan plan_of(const Operand& value) {
    Machine desktop = machine();
    desktop.l1_bytes = 32 << 10;
    desktop.l2_bytes = 1 << 20;
    desktop.l3_bytes = 32 << 20;
    const Assignment assignment = assignment_to(imagined(value.extents), value);
    const Write write{assignment.value.source.stage(),
                      {&assignment.destination.source, assignment.destination.strides.begin()}};
    Numbering numbering;
    numbering.take({&write, 1});
    Program program = numbering.program();
    place_outputs(program);
    return make_plan(std::move(program), desktop);
}

Operand make_sum(const Operand& values, const PerAxis& axes) {
    return make_fold(FoldKind::sum, values, axes);
}

Operand drawn_view(Draw& draw) {
    const std::array types{ElementType::int8, ElementType::int16, ElementType::int64};
    Operand view = imagined({}, types.at(static_cast<std::size_t>(draw.between(0, 2))));
    view.source.base = pointer_to<void>(4096);
    view.source.offset = draw.between(0, 20);
    for (Index rank = draw.between(0, 3); rank > 0; --rank) {
        view.extents.push_back(draw.between(1, 4));
        view.strides.push_back(draw.between(-12, 12));
    }
    return view;
}

std::multiset<Index> bytes_of(const Operand& view) {
    std::multiset<Index> bytes;
    PerAxis index(view.rank(), 0);
    do {
        const Index first =
            first_address(view.source) + offset_by(index, view.strides.begin()) * view.source.size;
        for (Index k = 0; k < view.source.size; ++k) bytes.insert(first + k);
    } while (advance(index, view.extents));
    return bytes;
}

}  // namespace

TEST_CASE("two views overlap exactly when they share a byte") {
    Draw draw(1);
    int overlapping = 0;
    for (int round = 0; round < 3000; ++round) {
        const Operand a = drawn_view(draw);
        const Operand b = drawn_view(draw);
        const auto bytes = bytes_of(a);
        const bool shared =
            std::ranges::any_of(bytes_of(b), [&](Index byte) { return bytes.contains(byte); });
        REQUIRE(may_overlap(footprint_of(a), footprint_of(b)) == shared);
        overlapping += shared ? 1 : 0;
    }
    CHECK(overlapping > 300);
    CHECK(overlapping < 2700);
}

TEST_CASE("a destination is refused exactly when it reaches an element twice") {
    Draw draw(2);
    for (int round = 0; round < 3000; ++round) {
        const Operand view = drawn_view(draw);
        const auto bytes = bytes_of(view);
        if (std::ranges::adjacent_find(bytes) == bytes.end()) {
            REQUIRE_NOTHROW(check_writable(view));
        } else {
            REQUIRE_THROWS_AS(check_writable(view), ValueError);
        }
    }
}

TEST_CASE("interleaved views of a huge array are told apart") {
    const Operand grid = imagined({1 << 18, 1 << 18});
    const Footprint evens = footprint_of(narrowed(grid, 1, 0, 1 << 17, 2));
    CHECK_FALSE(may_overlap(evens, footprint_of(narrowed(grid, 1, 1, 1 << 17, 2))));
    CHECK_FALSE(
        may_overlap(footprint_of(narrowed(grid, 1, 0, 100)), footprint_of(narrowed(grid, 1, 100, 100))));
    CHECK(may_overlap(evens, footprint_of(narrowed(grid, 1, 1, 100, 3))));
}

TEST_CASE("small work is one tile on one thread, and large work has tiles for 64") {
    const Loop small = plan_of(make_sum(imagined({30, 30}), {0})).loops.at(0);
    CHECK(small.tiles == 1);
    CHECK_FALSE(small.parallel);

    const Operand square = imagined({4096, 4096});
    for (const Operand& value : {permuted(square, {1, 0}), make_sum(square, {0}), make_sum(square, {0, 1}),
                                 make_matmul(square, square), make_matmul(square, imagined({4096})),
                                 make_matmul(imagined({1024, 1024}), imagined({1024, 1024}))}) {
        const Plan plan = plan_of(value);
        REQUIRE(plan.loops.size() == 1);
        CHECK(plan.loops[0].tiles >= 64);
        CHECK(plan.loops[0].parallel);
        CHECK(plan.loops[0].scratch_bytes <= 4 << 20);
    }
}

TEST_CASE("rows stay whole although their axis halves more evenly than the one before") {
    const Loop loop = plan_of(make_sum(imagined({1080, 1920, 3}), {2})).loops.at(0);
    CHECK(loop.tiles > 1);
    CHECK(loop.tile[1] == 1920);
}

TEST_CASE("large work is shared among threads, however badly its axes halve") {
    const auto add = [](Symbol x, Symbol y) { return x + y; };
    Draw draw(1);
    for (int round = 0; round < 300; ++round) {
        const Index a = draw.between(17, 150), b = draw.between(65, 180), c = draw.between(17, 250);
        CAPTURE(a, b, c);
        const Operand x = imagined({a, b, c + 100}), turned = permuted(imagined({a, c + 100, b}), {0, 2, 1});
        CHECK(plan_of(computed(add, x, turned)).loops.at(0).parallel);
        CHECK(plan_of(make_sort(imagined({a, b, c}), 1)).loops.at(0).parallel);
    }
}

TEST_CASE("work along a middle axis is one loop of whole rows, though the first axis halves badly") {
    const Operand x = imagined({144, 64, 196}, ElementType::float64);
    const Operand squares = computed([](Symbol each) { return each * each; }, x);
    const Plan plan = plan_of(computed([](Symbol each) { return each + each; }, make_sort(squares, 1)));
    REQUIRE(plan.loops.size() == 1);
    CHECK(plan.loops[0].tile[2] == 196);
}

TEST_CASE("shifted views of a large array are read as one, and its halves as two") {
    const auto bytes_read_by = [](const Operand& a, const Operand& b) {
        const Operand difference = computed([](Symbol x, Symbol y) { return x - y; }, a, b);
        return plan_of(difference).loops.at(0).read_bytes;
    };
    const Operand x = imagined({2000, 1000}), other = imagined({1999, 1000});
    CHECK(bytes_read_by(narrowed(x, 0, 1, 1999), narrowed(x, 0, 0, 1999)) == 1999 * 1000 * 4);
    CHECK(bytes_read_by(narrowed(x, 0, 1, 1999), other) == 2 * 1999 * 1000 * 4);
    CHECK(bytes_read_by(narrowed(x, 0, 0, 1000), narrowed(x, 0, 1000, 1000)) == 2000 * 1000 * 4);
    CHECK(bytes_read_by(narrowed(x, 1, 0, 500), narrowed(x, 1, 500, 500)) > 1999 * 1000 * 4);
}

TEST_CASE("a deep, narrow product is split along its depth") {
    CHECK(plan_of(make_matmul(imagined({64, 100'000}), imagined({100'000, 64})))
              .loops.at(0)
              .steps.back()
              .parts > 1);
}

TEST_CASE("a product writes straight to its destination, and equal products are one node") {
    const Operand a = imagined({300, 300});
    CHECK(plan_of(make_matmul(a, a)).program.size() == 1);
    CHECK(plan_of(make_matmul(make_matmul(a, a), make_matmul(a, a))).program.size() == 2);
    CHECK(plan_of(make_matmul(make_matmul(a, a), make_matmul(a, narrowed(a, 0, 299, 300, -1))))
              .program.size() == 3);
}

TEST_CASE("a product is kept in the destination of a map that reads it in step, unless that is streamed") {
    const auto is_kept_there = [](Index rows, Index step) {
        const Operand product = make_matmul(imagined({rows, 32}), imagined({32, 64}));
        const Operand read = narrowed(product, 1, step > 0 ? 0 : 63, 64, step);
        const Plan plan = plan_of(through(read, {{opcode_of<fn::Negate>, ElementType::float32}}));
        return plan.loops.at(0).steps.at(0).is_in_output;
    };
    CHECK(is_kept_there(50'000, 1));
    CHECK_FALSE(is_kept_there(50'000, -1));
    CHECK_FALSE(is_kept_there(500'000, 1));
}

TEST_CASE("a slice of a product computes only what it keeps") {
    const Operand a = imagined({300, 300});
    const Plan plan = plan_of(narrowed(narrowed(make_matmul(a, a), 0, 10, 2), 1, 20, 3));
    CHECK(PerAxis(plan.loops.at(0).steps.at(0).box) == PerAxis{2, 3, 300});
}

TEST_CASE("temporaries share their memory along a chain") {
    const Operand a = imagined({256, 256});
    Operand chain = a;
    for (int step = 0; step < 20; ++step) chain = make_matmul(chain, chain);
    const Plan plan = plan_of(chain);
    CHECK(plan.loops.size() == 20);
    CHECK(plan.shared_bytes == 2 * 256 * 256 * 4);
}

TEST_CASE("a sparse product is cut by its entries, and not by its rows") {
    constexpr Index rows = 20'000;
    constexpr Index heavy_rows = 100;
    constexpr Index heavy = 2000;
    std::vector<Index> offsets{0};
    std::vector<Index> columns;
    for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < (row < heavy_rows ? heavy : 1); ++column) columns.push_back(column);
        offsets.push_back(std::ssize(columns));
    }
    const Operand values = new_array(ElementType::float32, {offsets.back()});
    std::fill_n(pointer_to<float>(first_address(values.source)), offsets.back(), 1.0F);
    const Plan plan = plan_of(
        make_sparse_product(sparse_from_rows({rows, rows}, offsets, columns, values), imagined({rows})));
    const std::vector<Index>& cuts = plan.loops.at(0).row_cuts;
    REQUIRE(cuts.size() > 8);
    for (std::size_t k = 1; k < cuts.size(); ++k) {
        CHECK(offsets.at(static_cast<std::size_t>(cuts[k])) -
                  offsets.at(static_cast<std::size_t>(cuts[k - 1])) <
              offsets.back() / 4);
    }
}
