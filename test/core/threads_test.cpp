// Evaluation among the caller's own threads and tasks, and the limits on those it starts.
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "support/check.hpp"
#include "support/draw.hpp"
#include "support/tasks.hpp"

using namespace weft;
using namespace support;

namespace {

/// A chain that packs operands and holds panels, so that shared scratch would show.
struct Job {
    Plain values;
    Array<float, 2> x = tensor<float, 2>(values);
    Plain product = oracle::matmul(values, oracle::transpose(values, {1, 0}));
    Plain expected = product - oracle::reduce(product, {1}, oracle::max, true);

    explicit Job(int seed) : values(Draw(seed).integers({301, 67})) {}

    bool comes_out_right() const {
        const auto gram = matmul(x, transpose(x));
        return same(gram - max<1>(gram, keepdims), expected).passed;
    }
};

std::size_t threads_at_work() {
    std::mutex guard;
    std::set<std::thread::id> seen;
    static_cast<void>(eval(generate(shape(300'000), [&](Index i) {
        const std::scoped_lock lock(guard);
        seen.insert(std::this_thread::get_id());
        return i;
    })));
    return seen.size();
}

/// Holds each thread that arrives until so many have. Serial work would wait there in vain.
class Meeting {
public:
    explicit Meeting(std::size_t wanted) : wanted_(wanted) {}

    void arrive() {
        if (is_over_) return;
        std::unique_lock lock(guard_);
        arrived_.insert(std::this_thread::get_id());
        changed_.notify_all();
        changed_.wait_for(lock, std::chrono::seconds(20), [&] { return arrived_.size() >= wanted_; });
        if (!is_over_.exchange(true)) took_place_ = arrived_.size() >= wanted_;
    }
    bool took_place() const { return took_place_; }

private:
    std::size_t wanted_;
    std::mutex guard_;
    std::condition_variable changed_;
    std::set<std::thread::id> arrived_;
    std::atomic<bool> is_over_ = false;
    bool took_place_ = false;
};

auto meeting_in(Meeting& meeting, const auto& x) {
    return elementwise([&meeting](float value) { return meeting.arrive(), value; }, x);
}

}  // namespace

TEST_CASE("maps, reductions and products really run on several threads at once") {
    const int threads = GENERATE(2, 4);
    const Array<float, 2> x(shape(600, 600));
    Meeting in_map(static_cast<std::size_t>(threads)), in_sum(2), in_product(2);
    on_threads(threads, [&] {
        static_cast<void>(eval(meeting_in(in_map, x)));
        static_cast<void>(eval(sum(meeting_in(in_sum, x))));
        static_cast<void>(eval(meeting_in(in_product, matmul(x, x))));
    });
    CHECK(in_map.took_place());
    CHECK(in_sum.took_place());
    CHECK(in_product.took_place());
}

TEST_CASE("a schedule's statements really run side by side") {
    // A single line of a scan stays on one thread.
    const Array<float, 1> x(shape(100'000));
    std::vector<Array<float, 1>> results(3, x);
    Meeting meeting(results.size());
    Schedule schedule;
    for (auto& result : results) {
        schedule.add(result, scan<0>([&](float last, float) { return meeting.arrive(), last + 1; }, 0.0F, x));
    }
    on_threads(4, [&] { schedule.run(); });
    CHECK(meeting.took_place());
    CHECK(results[2](99'999) == 100'000);
}

TEST_CASE("a thread that waits for Weft starts none of the caller's tasks, which may need its lock") {
    const auto x = eval(ones<float>(shape(30'000)));
    std::vector<Array<float, 1>> results(4, x);
    Schedule schedule;
    for (auto& result : results) schedule.add(result, cumsum(x));
    std::recursive_mutex guard;  // so that a second entry shows, and does not hang
    int depth = 0;
    int deepest = 0;
    on_threads(4, [&] {
        in_parallel_for(200, [&](unsigned) {
            const std::unique_lock lock(guard, std::try_to_lock);
            if (!lock) return std::this_thread::sleep_for(std::chrono::microseconds(50));
            deepest = std::max(deepest, ++depth);
            if (depth == 1) schedule.run();
            if (depth == 1) results[0] = sum(outer(x, narrow<0>(x, 0, 8)));
            --depth;
        });
    });
    CHECK(deepest == 1);
    CHECK(results[3](29'999) == 30'000);
}

TEST_CASE("release_memory may be called while other threads evaluate") {
    const Job job(1);
    std::atomic<int> right = 0;
    on_threads(4, [&] {
        in_parallel_for(24, [&](unsigned k) {
            if (k % 2 == 0) return release_memory();
            right += job.comes_out_right() ? 1 : 0;
        });
    });
    CHECK(right == 12);
}

TEST_CASE("evaluation works inside the caller's parallel_for") {
    const std::array jobs{Job(1), Job(2), Job(3)};
    std::atomic<int> right = 0;
    on_threads(
        7, [&] { in_parallel_for(24, [&](unsigned k) { right += jobs[k % 3].comes_out_right() ? 1 : 0; }); });
    CHECK(right == 24);
}

TEST_CASE("evaluation works from several threads at once") {
    const std::array jobs{Job(1), Job(2)};
    std::atomic<int> right = 0;
    std::vector<std::thread> threads;
    for (unsigned k = 0; k < 8; ++k) {
        threads.emplace_back([&, k] {
            for (int round = 0; round < 3; ++round) right += jobs[k % 2].comes_out_right() ? 1 : 0;
        });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK(right == 24);
}

TEST_CASE("evaluation inside a cancelled task group is still done") {
    const Job job(1);
    bool right = false;
    on_threads(2, [&] {
        tbb::task_group group;
        group.run_and_wait([&] {
            group.cancel();
            right = job.comes_out_right();
        });
    });
    CHECK(right);
}

TEST_CASE("an exception from a lambda reaches the caller, and the lambda is released") {
    struct Refusal : std::exception {};
    const Index n = GENERATE(3, 700);
    const auto token = std::make_shared<Index>(n - 1);
    on_threads(7, [&] {
        const auto faulty = generate(shape(n, n), [token](Index i, Index j) {
            if (i == *token && j == *token) throw Refusal();
            return 1.0F;
        });
        CHECK_THROWS_AS(eval(faulty), Refusal);
        CHECK_THROWS_AS(eval(softmax<1>(faulty)), Refusal);
        CHECK_THROWS_AS(eval(matmul(faulty, ones<float>(shape(n, 9)))), Refusal);
    });
    CHECK(token.use_count() == 1);
    CHECK(Job(1).comes_out_right());
}

TEST_CASE("a lambda may evaluate another expression") {
    const Job job(1);
    const auto nested = generate(shape(300, 300), [&](Index i, Index j) {
        return i % 100 != 7 || j != 150 || job.comes_out_right() ? 1.0F : 0.0F;
    });
    CHECK(always(matmul(nested, ones<float>(shape(300, 40))), oracle::filled({300, 40}, 300)));
}

TEST_CASE("a ThreadLimit caps the threads while it lives, as the caller's arena does") {
    on_threads(7, [] {
        const ThreadLimit outer(2);
        {
            const ThreadLimit inner(1);
            CHECK(threads_at_work() == 1);
        }
        CHECK(threads_at_work() <= 2);
    });
    on_threads(1, [] { CHECK(threads_at_work() == 1); });
    CHECK_THROWS_AS(ThreadLimit(0), ValueError);
}

TEST_CASE("WEFT_NUM_THREADS caps the threads", "[.one_thread]") {
    on_threads(7, [] { CHECK(threads_at_work() == 1); });
}

TEST_CASE("writing a slice never rewrites its neighbours, which another thread may own") {
    Array<std::uint8_t, 2> grid(shape(64, 6));
    const auto interleaved = GENERATE(false, true);
    const auto count_up = [&](Index part) {
        const auto own = slice(grid, all, interleaved ? range(part, none, 2) : range(3 * part, 3 * part + 3));
        for (int round = 0; round < 2000; ++round) own += 1;
    };
    std::thread other(count_up, 1);
    count_up(0);
    other.join();
    CHECK(same(grid, oracle::filled({64, 6}, 2000 % 256)));
}
