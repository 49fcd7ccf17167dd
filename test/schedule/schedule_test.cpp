// Schedules: their conflicts, their errors, and that they give what running in order gives.
#include <oneapi/tbb/task_group.h>

#include <functional>
#include <sstream>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

using Statements = std::vector<Schedule::Statement>;

TEST_CASE("the manual's schedule knows what waits for what") {
    const Array<float, 2> a{{1, 2}, {3, 4}};
    const Array<float, 2> w{{0, 1}, {1, 0}};
    Array<float, 2> p(shape(2, 2));
    Array<float, 2> q(shape(2, 2));
    Array<float, 2> total(shape(2, 2));

    Schedule step;
    const auto first = step.add(p, a + 1);               // p = a + 1
    const auto second = step.add(q, matmul(p, w));       // waits for the first
    const auto third = step.add(total, Update::add, a);  // total += a, beside the other two
    for (int time = 0; time < 3; ++time) step.run();

    CHECK(same(q, table({{3, 2}, {5, 4}})));
    CHECK(same(total, table({{3, 6}, {9, 12}})));
    CHECK(step.conflicts(second) == Statements{first});
    CHECK(step.conflicts(third).empty());
    CHECK(step.conflicts(p, total * 2) == Statements{first, second, third});
    CHECK(step.conflicts(total, Update::divide, 2) == Statements{third});
    CHECK(step.size() == 3);

    step.add(p, q);
    std::ostringstream printed;
    printed << step;
    CHECK_THAT(printed.str(), ContainsSubstring("waits for 1: write after write") &&
                                  ContainsSubstring("waits for 2: read after write, write after read"));

    step.remove(first);
    CHECK(step.conflicts(second).empty());
    CHECK_THROWS_AS(step.remove(first), ValueError);
    CHECK_THROWS_AS(Schedule().conflicts(second), ValueError);
    p = 7;
    step.run();
    CHECK(same(q, oracle::filled({2, 2}, 7)));
}

TEST_CASE("the manual's time step alternates between two buffers") {
    Array<float, 1> now{0, 0, 8, 0, 0};
    Array<float, 1> next(now.shape());
    Tensor<float> rate = 0.25F;  // a tensor, so that it can change between runs

    const auto diffused = [&](const Array<float, 1>& u) {
        const auto centre = slice(u, range(1, -1));
        return centre + rate * (slice(u, range(0, -2)) - 2 * centre + slice(u, range(2, none)));
    };
    Schedule two_steps;
    two_steps.add(slice(next, range(1, -1)), diffused(now));
    two_steps.add(slice(now, range(1, -1)), diffused(next));
    two_steps.run();

    CHECK(same(now, list({0, 2, 3, 2, 0})));
    rate = 0.5F;
    two_steps.run();
    CHECK(same(now, list({0, 1, 1.5, 1, 0})));
}

TEST_CASE("disjoint slices of one array do not conflict") {
    Array<int, 2> grid(shape(6, 6));
    Schedule step;
    const auto evens = step.add(slice(grid, all, range(0, none, 2)), 1);
    const auto odds = step.add(slice(grid, all, range(1, none, 2)), 2);
    CHECK(step.conflicts(odds).empty());
    CHECK(step.conflicts(slice(grid, all, 2), 3) == Statements{evens});
    CHECK(step.conflicts(slice(grid, 2), 3) == Statements{evens, odds});
    CHECK(step.conflicts(slice(grid, range(0, 0)), 3).empty());
}

TEST_CASE("a statement is checked when it is added, and keeps its storage alive") {
    Array<float, 1> x{1, 2};
    Schedule step;
    CHECK_THROWS_AS(step.add(x, Array<float, 1>(shape(3))), ShapeError);
    CHECK_THROWS_AS(step.add(view(x.data(), shape(2), {0}), 1), ValueError);
    CHECK(step.size() == 0);
    step.add(x, Update::multiply, Array<float, 1>{3, 4});
    step.add(x, Update::subtract, flip<0>(x));
    step.add(Array<float, 1>(shape(2)), x);
    Schedule moved = std::move(step);
    moved.run();
    CHECK(same(x, list({-5, 5})));
}

TEST_CASE("an exception reaches the caller, and nothing that waits for its statement runs") {
    const Index n = GENERATE(4, 5000);
    const Array<float, 1> values(shape(n));
    Array<Index, 1> indices(shape(n));
    Array<float, 2> rows(shape(12, n));
    Schedule step;
    step.add(slice(rows, 0), take<0>(values, indices));
    step.add(slice(rows, 1), slice(rows, 0) + 1);
    step.add(slice(rows, 2), slice(rows, 1) + 1);
    for (Index row = 3; row < 12; ++row) step.add(slice(rows, row), exp(values));
    on_threads(7, [&] {
        indices(n - 1) = n;
        CHECK_THROWS_AS(step.run(), IndexError);
        CHECK(same(slice(rows, range(1, 3)), oracle::filled({2, n}, 0)));
        indices(n - 1) = 0;
        tbb::task_group cancelled;
        cancelled.run_and_wait([&] {
            cancelled.cancel();
            step.run();
        });
        CHECK(same(slice(rows, 2), oracle::filled({n}, 2)));
    });
}

TEST_CASE("random schedules give what running in order gives") {
    const int seed = GENERATE(Catch::Generators::range(0, 24));
    Draw draw(seed);
    const Index n = draw.one_of({3, 17, 70});
    const Plain start = draw.fractions({3 * n, 3 * n});
    auto scheduled = tensor<float, 2>(start);
    auto plainly = tensor<float, 2>(start);

    Schedule step;
    std::vector<std::pair<Schedule::Statement, std::function<void()>>> statements;
    for (int count = 0; count < 16; ++count) {
        const auto corner = [&] { return draw.one_in(5) ? draw.between(0, 2 * n) : n * draw.between(0, 2); };
        const std::array corners{corner(), corner(), corner(), corner(), corner(), corner()};
        const Index kind = draw.between(0, 3);
        const auto with = [=](Array<float, 2>& grid, const auto& use) {
            const auto block = [&](std::size_t k) {
                return narrow<1>(narrow<0>(grid, corners[k], n), corners[k + 3], n);
            };
            if (kind == 0) use(block(0), tanh(block(1) - transpose(block(2))));
            if (kind == 1) use(block(0), tanh(block(0) - block(1)));
            if (kind == 2) use(block(0), tanh(matmul(block(1), block(2)) - block(0)));
            if (kind == 3) use(block(0), mean<0>(block(1)));
        };
        with(scheduled, [&](const auto& to, const auto& value) {
            statements.emplace_back(step.add(to, value), [&plainly, with] {
                with(plainly, [](const auto& destination, const auto& x) { destination = x; });
            });
        });
    }
    for (const int threads : {1, 2, 7}) {
        on_threads(threads, [&] { step.run(); });
        for (const auto& statement : statements) statement.second();
        INFO("seed " << seed << '\n' << step);
        REQUIRE(same(scheduled, plain(plainly)));
        const auto removed = statements.begin() + draw.between(0, std::ssize(statements) - 1);
        step.remove(removed->first);
        statements.erase(removed);
    }
}
