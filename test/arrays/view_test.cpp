// Views: what they borrow, how they are assigned to, and assignments whose two sides overlap.
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "support/check.hpp"

using namespace weft;
using namespace support;

namespace {

template <class X>
concept CanBeViewed = requires(X&& x) { view(std::forward<X>(x)); };

float corner(const ArrayView<const float, 2>& x) { return x(0, x.shape()[1] - 1); }

/// One page of memory. Its neighbours fault on any access.
class FencedPage {
public:
    FencedPage() { REQUIRE(mprotect(first_ + size_, size_, PROT_READ | PROT_WRITE) == 0); }
    FencedPage(const FencedPage&) = delete;
    FencedPage& operator=(const FencedPage&) = delete;
    ~FencedPage() { munmap(first_, 3 * size_); }

    template <class T>
    std::span<T> elements() const {
        return {reinterpret_cast<T*>(first_ + size_), size_ / sizeof(T)};
    }

private:
    std::size_t size_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    char* first_ =
        static_cast<char*>(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

}  // namespace

TEST_CASE("a view borrows the caller's memory, with strides of any sign") {
    std::vector<float> memory{0, 1, 2, 3, 4, 5};
    CHECK(same(view(memory) * 1, counting({6})));
    CHECK(same(view(std::span(memory).subspan(4)) * 1, list({4, 5})));
    CHECK(same(view(memory.data(), shape(2, 3)) * 1, counting({2, 3})));
    CHECK(same(view(memory.data() + 2, shape(3, 2), {-1, 3}) * 1, table({{2, 5}, {1, 4}, {0, 3}})));
    view(memory.data(), shape(2), {5}) = 9;
    CHECK(memory == std::vector<float>{9, 1, 2, 3, 4, 9});
}

TEST_CASE("a view refuses a temporary and a null pointer") {
    STATIC_REQUIRE(CanBeViewed<std::vector<float>&>);
    STATIC_REQUIRE(!CanBeViewed<std::vector<float>>);
    STATIC_REQUIRE(!CanBeViewed<Array<float, 1>>);
    STATIC_REQUIRE(!CanBeViewed<InlineTensor<float, 2>>);
    float* const null = nullptr;
    CHECK_THROWS_AS(view(null, shape(3)), ValueError);
    CHECK(same(view(null, shape(0)) * 1, list({})));
}

TEST_CASE("stored data converts to a view, so that functions need not be templates") {
    const Tensor<float, 2, 2> a{{1, 2}, {3, 4}};
    CHECK(corner(a) == 2);
    CHECK(corner(transpose(a)) == 3);
    CHECK(corner(slice(a, range(1, none))) == 4);
    STATIC_REQUIRE(std::same_as<decltype(view(a)), View<const float, 2, 2>>);
    STATIC_REQUIRE(!std::is_convertible_v<decltype((a)), ArrayView<float, 2>>);
    STATIC_REQUIRE(!std::is_convertible_v<decltype(a * 2), ArrayView<const float, 2>>);
    Array<float, 1> three(shape(3));
    CHECK_THROWS_AS((View<float, 2>(three)), ShapeError);
}

TEST_CASE("the iterators of a view serve the standard algorithms") {
    Array<int, 2> a{{5, 3, 1}, {4, 2, 0}};
    const auto columns = transpose(a);
    STATIC_REQUIRE(std::ranges::random_access_range<decltype(columns)>);
    CHECK(columns.strides() == std::array<Index, 2>{1, 3});
    CHECK(columns.end() - columns.begin() == 6);
    std::sort(columns.begin(), columns.end());
    CHECK(same(a, table({{0, 2, 4}, {1, 3, 5}})));
}

TEST_CASE("assigning to a view copies elements, and never rebinds or resizes") {
    Array<float, 2> a(shape(2, 2));
    Array<float, 2> b{{1, 2}, {3, 4}};
    slice(a, 0) = slice(b, 1);
    CHECK(same(a, table({{3, 4}, {0, 0}})));
    transpose(a) = b;
    CHECK(same(a, table({{1, 3}, {2, 4}})));
    view(a) = Array<float, 2>{{7, 8}};
    CHECK(same(a, table({{7, 8}, {7, 8}})));
    CHECK_THROWS_AS(view(a) = ones<float>(shape(3, 2)), ShapeError);

    auto first = view(a);
    first = view(b);
    CHECK(first.data() == a.data());
    CHECK(same(a, plain(b)));
    first.rebind(view(b));
    CHECK(first.data() == b.data());
}

TEST_CASE("what is not writable cannot be assigned to") {
    Array<float, 2> a(shape(2, 2));
    using Doubled = decltype(slice(a, 0) * 2);
    STATIC_REQUIRE(!std::is_assignable_v<Doubled&, Doubled>);
    STATIC_REQUIRE(!std::is_assignable_v<decltype(view(std::as_const(a))), float>);
    STATIC_REQUIRE(!std::is_assignable_v<decltype(broadcast(a, shape(3, 2, 2))), float>);
    STATIC_REQUIRE(!std::is_assignable_v<decltype(sliding_window<0>(a, {2})), float>);
    STATIC_REQUIRE(!std::is_assignable_v<decltype(flatten(transpose(a))), float>);
    STATIC_REQUIRE(!std::is_swappable_v<ArrayView<float, 2>>);
}

TEST_CASE("a view that reaches an element twice refuses assignment") {
    std::vector<float> memory(8);
    CHECK_THROWS_AS(view(memory.data(), shape(3), {0}) = 1, ValueError);
    CHECK_THROWS_AS(view(memory.data(), shape(3, 3), {1, 1}) = 1, ValueError);
    CHECK_THROWS_AS(view(memory.data(), shape(2, 3), {2, 1}) += 1, ValueError);
    CHECK(memory == std::vector<float>(8));
    view(memory.data(), shape(1, 2), {0, 1}) = 1;
    CHECK(memory[1] == 1);
}

TEST_CASE("a matrix can be assigned a function of itself") {
    Array<float, 2> m{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
    SECTION("its sum with its transpose") {
        m += transpose(m);
        CHECK(same(m, table({{2, 6, 10}, {6, 10, 14}, {10, 14, 18}})));
    }
    SECTION("its square") {
        m = matmul(m, m);
        CHECK(same(m, table({{30, 36, 42}, {66, 81, 96}, {102, 126, 150}})));
    }
    SECTION("itself less its first column") {
        m -= slice(m, all, range(0, 1));
        CHECK(same(m, table({{0, 1, 2}, {0, 1, 2}, {0, 1, 2}})));
    }
}

TEST_CASE("an assignment gives what it would if the right side were copied first") {
    const Index n = GENERATE(3, 521);
    const Plain before = oracle::map(counting({n, n}), [](double k) { return std::fmod(k, 7); });
    const Plain transposed = oracle::transpose(before, {1, 0});
    const auto after = [&](void (*change)(Array<float, 2>&), const Plain& expected) {
        const auto run = [&] {
            auto m = tensor<float, 2>(before);
            change(m);
            return plain(m);
        };
        return compare_every_way(run, expected);
    };
    using Matrix = Array<float, 2>;
    CHECK(after([](Matrix& m) { m = transpose(m); }, transposed));
    CHECK(after([](Matrix& m) { m = transpose(slice(m, range(1, none))); },
                oracle::stepped(transposed, 1, 1, n - 1)));
    CHECK(after([](Matrix& m) { m += transpose(m); }, before + transposed));
    CHECK(after([](Matrix& m) { m = matmul(m, m); }, oracle::matmul(before, before)));
    CHECK(
        after([](Matrix& m) { m -= slice(m, all, range(0, 1)); }, before - oracle::stepped(before, 1, 0, 1)));
    CHECK(after([](Matrix& m) { m = flip<0>(m); }, oracle::stepped(before, 0, n - 1, n, -1)));
    CHECK(after([](Matrix& m) { m -= sum<0>(m); }, before - oracle::reduce(before, {0}, oracle::sum)));
    CHECK(after([](Matrix& m) { m -= sum<1>(m); }, before - oracle::reduce(before, {1}, oracle::sum)));
    CHECK(after([](Matrix& m) { m -= sum<1>(m, keepdims); },
                before - oracle::reduce(before, {1}, oracle::sum, true)));
    CHECK(after([](Matrix& m) { m = take<0>(m, flip(arange(m.shape()[0]))); },
                oracle::stepped(before, 0, n - 1, n, -1)));
    CHECK(after(
        [](Matrix& m) { m = roll<0>(m, -1); },
        oracle::concatenate({oracle::stepped(before, 0, 1, n - 1), oracle::stepped(before, 0, 0, 1)}, 0)));
}

TEST_CASE("a shifted sum reads the old values") {
    const Index n = GENERATE(5, 400'001);
    auto b = tensor<float, 1>(counting({n}, 1));
    slice(b, range(1, none)) += slice(b, range(none, -1));
    CHECK(same(b, counting({n}) + counting({n}, 1)));
}

TEST_CASE("two views of one raw buffer are seen to overlap") {
    const Index n = GENERATE(4, 400'001);
    const Index shift = GENERATE(-1, 1);
    auto memory = tensor<float, 1>(counting({n + 2}));
    const auto destination = view(memory.data() + 1, shape(n));
    destination = view(memory.data() + 1 + shift, shape(n));
    CHECK(same(destination, counting({n}, static_cast<double>(1 + shift))));
}

TEST_CASE("views of one buffer with different element types are seen to overlap") {
    Array<std::uint32_t, 1> words(shape(1000));
    const auto bytes = view(reinterpret_cast<std::uint8_t*>(words.data()), shape(1000));
    bytes = 7;
    words = bytes;
    CHECK(same(words, oracle::filled({1000}, 7)));
}

TEST_CASE("an overlap that is harmless needs no temporary") {
    const Index n = GENERATE(4, 600);
    const Plain before = counting({n, n});
    auto m = tensor<float, 2>(before);
    const auto flat = flatten(m);
    const auto evens = slice(flat, range(0, none, 2));
    const auto odds = slice(flat, range(1, none, 2));
    CHECK(explain(m, m * 2 + m).temporary_bytes == 0);
    CHECK(explain(slice(m, all, 0), slice(m, all, 1)).temporary_bytes == 0);
    CHECK(explain(evens, odds).temporary_bytes == 0);
    CHECK(explain(m, transpose(m)).temporary_bytes == sizeof(float) * before.values.size());

    m = m * 2 + m;
    CHECK(same(m, before * single(3)));
    slice(m, all, 0) = slice(m, all, 1);
    CHECK(same(slice(m, all, 0), plain(slice(m, all, 1))));
    const Plain old_odds = plain(odds);
    evens = odds;
    CHECK(same(evens, old_odds));
    CHECK(same(odds, old_odds));
}

TEMPLATE_TEST_CASE("no access leaves a view that ends or begins at an unmapped page", "", std::uint8_t,
                   float16, float, double) {
    const FencedPage page;
    const std::span<TestType> memory = page.elements<TestType>();
    for (const Index n : {1, 2, 3, 5, 7, 9, 15, 17, 21}) {
        for (TestType* const first : {memory.data(), memory.data() + std::ssize(memory) - n * n}) {
            const auto x = view(first, shape(n, n));
            const auto count = static_cast<double>(n);
            x = 1;
            x += x;
            CHECK(same(transpose(x) + flip(x), oracle::filled({n, n}, 4)));
            CHECK(same(sum<0>(x), oracle::filled({n}, 2 * count)));
            CHECK(same(sum<1>(x), oracle::filled({n}, 2 * count)));
            CHECK(same(argmax<1>(x), oracle::filled({n}, 0)));
            CHECK(same(matmul(x, x), oracle::filled({n, n}, 4 * count)));
            CHECK(same(matmul(slice(x, -1), transpose(x)), oracle::filled({n}, 4 * count)));
            transpose(x) = Array<TestType, 2>(ones<TestType>(shape(n, n)));
            CHECK(same(x, oracle::filled({n, n}, 1)));
        }
    }
}
