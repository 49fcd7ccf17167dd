// Evaluation where the process is short of something: stack, memory, or the threads that it had.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "support/check.hpp"
#include "support/draw.hpp"

using namespace weft;
using namespace support;

namespace {

/// Allocations fail while this is false. Only the tests of this program replace `operator new`.
thread_local bool may_allocate = true;
thread_local Index allocations = 0;

/// Whether `work` returns true in a child of `fork`, and does not hang.
bool succeeds_in_child(const std::function<bool()>& work) {
    constexpr unsigned patience_in_seconds = 60;
    const pid_t child = fork();
    if (child == 0) {
        std::signal(SIGABRT, SIG_DFL);
        alarm(patience_in_seconds);
        _exit(work() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0;
}

Index allocations_of_repeat(const std::function<void()>& statement) {
    statement();
    const Index before = allocations;
    statement();
    return allocations - before;
}

/// Of the whole process, in pages: its address space, and what is in memory.
std::pair<Index, Index> mapped_and_resident() {
    std::pair<Index, Index> pages;
    std::ifstream("/proc/self/statm") >> pages.first >> pages.second;
    return pages;
}

}  // namespace

void* operator new(std::size_t bytes) {
    ++allocations;
    void* const memory = may_allocate ? std::malloc(std::max<std::size_t>(bytes, 1)) : nullptr;
    return memory ? memory : throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

// It must be the first to want a thread, so it has a run of its own.
TEST_CASE("evaluation carries on when no thread can be started", "[.no_threads]") {
    const auto x = eval(ones<double>(shape(8)));
    const auto total = sum(broadcast(x, shape(1 << 20, 8)) * 2);
    Tensor<double> first, second;
    Schedule both;
    both.add(first, sum(scan<0>(std::plus<>(), 0.0, broadcast(slice(x, 0), shape(30'000)))));
    both.add(second, total);
    // Room for the work, but not for a thread's stack.
    constexpr Index spare_bytes = 3 << 20;
    on_threads(4, [&] {
        const auto bytes = static_cast<rlim_t>(mapped_and_resident().first * getpagesize() + spare_bytes);
        const rlimit limit{bytes, bytes};
        REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
        for (int round = 0; round < 3; ++round) {
            CHECK(item(total) == 1 << 24);
            both.run();
            CHECK(second() == 1 << 24);
        }
    });
    CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) == 1);
}

TEST_CASE("a child of fork evaluates, on one thread") {
    const auto x = eval(ones<float>(shape(300, 300)));
    Array<float, 2> p(x.shape()), q(x.shape());
    Schedule both;
    both.add(p, matmul(x, x));
    both.add(q, cumsum<0>(x));
    on_threads(4, [&] {
        for (int round = 0; round < 20; ++round) {
            both.run();
            REQUIRE(succeeds_in_child([&] {
                both.run();
                return item(max(matmul(p, x))) == 90'000 &&
                       explain(matmul(x, x)).text.find("on 1 thread") != std::string::npos;
            }));
        }
    });
}

TEST_CASE("every kind of stage runs on a stack of 32 KiB") {
    const Index n = GENERATE(2, 40, 300);
    const auto x = tensor<double, 2>(Draw(1).fractions({n, n}));
    const auto indices = eval(flip(arange(n)));
    const auto sparse = Csr<double>::from_triplets(shape(n, n), {0}, {1}, {2});
    const std::vector<Expr<double, 2>> statements{
        transpose(x),
        softmax<0>(x) + var(x) + argmax<0>(x),
        matmul(transpose(x), exp(x)),
        matmul(x, slice(x, 0)) + matmul(sparse, x),
        inverse(x) + adjugate(narrow<1>(narrow<0>(x, 0, 2), 0, 2)).at(0, 0),
        x + sum(det(broadcast(eye<double>(16), shape(9, 16, 16)))),
        sort<0>(cumsum<1>(x)) + searchsorted(indices, x),
        roll<1>(take<0>(x, indices), 1) + bincount(indices, n)};
    for (const auto& e : statements) {
        const Plain expected = plain(e);
        Array<double, 2> result(x.shape());
        release_memory();
        on_stack_of(32 << 10, [&] { result = e; });
        CHECK(same(result, expected));
    }
    const Plain expected = plain(std::get<0>(grad(sum(statements[2] * statements[4]), x)));
    Array<double, 2> gradient;
    on_stack_of(64 << 10, [&] { gradient = std::get<0>(grad(sum(statements[2] * statements[4]), x)); });
    CHECK(same(gradient, expected));
}

TEST_CASE("destroying a long chain needs no memory") {
    const auto token = std::make_shared<int>();
    std::optional<Expr<double, 1>> chain = generate(shape(2), [token](Index) { return 1.0; });
    for (int step = 0; step < 50'000; ++step) *chain = cache(*chain) + cache(-*chain);
    may_allocate = false;
    chain.reset();
    may_allocate = true;
    CHECK(token.use_count() == 1);
}

TEST_CASE("a repeated statement allocates nothing") {
    const Index n = GENERATE(8, 400);
    const ThreadLimit limit(1);
    Array<float, 2> x(shape(n, n)), y(x.shape()), z(x.shape());
    const auto layer = softmax(relu(matmul(x, x) + 1));
    const Expr<float, 2> chained = Expr<float, 2>(x * 2) + y;
    Schedule step;
    step.add(into(y, z), layer, z + std::get<0>(lazy_grad(sum(square(layer)), x)));
    CHECK(allocations_of_repeat([&] { y = x * 2 + transpose(y); }) == 0);
    CHECK(allocations_of_repeat([&] { y = layer; }) == 0);
    CHECK(allocations_of_repeat([&] { y = chained; }) == 0);
    CHECK(allocations_of_repeat([&] { step.run(); }) == 0);
    CHECK(allocations_of_repeat([&] { static_cast<void>(sum(x)); }) > 0);
}

TEMPLATE_TEST_CASE("a sort allocates nothing once it writes the destination", "", std::int8_t, std::int16_t,
                   float) {
    const ThreadLimit limit(1);
    const Array<TestType, 2> x = cast<TestType>(reshape(arange(3 * 1001) * 37 % 101, 3, 1001));
    Array<TestType, 2> y(x.shape());
    Schedule step;
    step.add(y, sort(x));
    CHECK(allocations_of_repeat([&] { step.run(); }) == 0);
}

TEST_CASE("freed buffers are used again, until release_memory returns them") {
    const ThreadLimit limit(1);
    auto u = eval(ones<float>(shape(3000, 3000)));
    const auto faults_of_step = [&] {
        rusage before{}, after{};
        getrusage(RUSAGE_SELF, &before);
        const auto flux = eval(slice(u, range(1, none)) - slice(u, range(0, -1)));
        const auto change = eval(slice(flux, range(1, none)) - slice(flux, range(0, -1)));
        slice(u, range(1, -1)) += 0.1F * change;
        getrusage(RUSAGE_SELF, &after);
        return after.ru_minflt - before.ru_minflt;
    };
    CHECK(faults_of_step() > 0);
    CHECK(faults_of_step() + faults_of_step() == 0);
    CHECK(item(max(Array<float, 2>(u.shape()))) == 0);

    const Index kept = mapped_and_resident().second;
    release_memory();
    CHECK((kept - mapped_and_resident().second) * getpagesize() > 64 << 20);
}
