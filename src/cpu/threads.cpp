// Shares tasks out among TBB's threads.
#include "cpu/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>
#include <boost/container/small_vector.hpp>

#include <atomic>
#include <chrono>
#include <limits>
#include <mutex>
#include <vector>
#include <weft/core/errors.hpp>
#include <weft/core/threads.hpp>

#include "core/axes.hpp"
#include "cpu/handover.hpp"
#include "cpu/isolation.hpp"
#include "cpu/machine.hpp"
#include "cpu/simulation.hpp"

namespace weft {
namespace detail {
namespace {

thread_local int thread_limit = std::numeric_limits<int>::max();

/// A child of `fork` has none of its parent's threads, and TBB would wait for them.
std::atomic<bool> workers_are_lost = false;

void notice_forks() {
    [[maybe_unused]] static const int handler =
        pthread_atfork(nullptr, nullptr, [] { workers_are_lost = true; });
}

thread_local constinit SimulatedThreads* simulation = nullptr;

void replay(Tasks& tasks, Index count, Index workers) {
    std::vector<double> busy(static_cast<std::size_t>(workers));
    for (Index task = 0; task < count; ++task) {
        const auto start = std::chrono::steady_clock::now();
        tasks.run(0, task, task == 0);
        const double seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        *std::ranges::min_element(busy) += seconds;
        simulation->seconds_saved += seconds;
    }
    simulation->seconds_saved -= std::ranges::max(busy);
}

class TaskPool {
public:
    TaskPool(Tasks& tasks, Index count, Index workers)
        : tasks_(tasks), shares_(static_cast<std::size_t>(workers)) {
        Index first = 0;
        for (Share& share : shares_) {
            const Index last = first + (count - first) / workers--;
            share.tasks = std::exchange(first, last) * end_unit + last;
        }
    }

    void work(Index worker) noexcept {
        bool fresh = true;
        for (Index task = 0; (task = next_for(worker)) >= 0;) {
            if (task > failed_task_.load(std::memory_order_relaxed)) continue;
            try {
                tasks_.run(worker, task, std::exchange(fresh, false));
            } catch (...) {
                const std::scoped_lock lock(failing_);
                if (task < failed_task_) failed_task_ = task, failure_ = std::current_exception();
                fresh = true;
            }
        }
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

    /// The first task and the end of a share are the two halves of one word.
    static constexpr Index end_unit = Index{1} << 31;

private:
    /// So many need no allocation.
    static constexpr std::size_t usual_workers = 16;

    /// The processor fetches lines in pairs. A share is written for each task, so its pair must hold no other
    /// share, nor the members before the first, which every worker reads as often.
    struct Share {
        Share() = default;
        Share(const Share& other) : tasks(other.tasks.load()) {}
        Share& operator=(const Share& other) {
            tasks = other.tasks.load();
            return *this;
        }

        std::byte padding[2 * cache_line - sizeof(Index)];
        std::atomic<Index> tasks;
    };

    Index next_for(Index worker) {
        const Index workers = std::ssize(shares_);
        std::atomic<Index>& own = shares_[static_cast<std::size_t>(worker)].tasks;
        for (Index left = own; left / end_unit < left % end_unit;) {
            if (own.compare_exchange_weak(left, left + end_unit)) return left / end_unit;
        }
        for (Index distance = 1; distance < workers; ++distance) {
            std::atomic<Index>& other =
                shares_[static_cast<std::size_t>((worker + distance) % workers)].tasks;
            for (Index left = other; left / end_unit < left % end_unit;) {
                const Index end = left % end_unit;
                const Index middle = (left / end_unit + end) / 2;
                if (!other.compare_exchange_weak(left, left - end + middle)) continue;
                own = (middle + 1) * end_unit + end;
                return middle;
            }
        }
        return -1;
    }

    Tasks& tasks_;
    std::atomic<Index> failed_task_ = std::numeric_limits<Index>::max();
    std::exception_ptr failure_;
    std::mutex failing_;
    boost::container::small_vector<Share, usual_workers> shares_;
};

}  // namespace

SimulatedThreads::SimulatedThreads(Index count) : threads(count) { simulation = this; }
SimulatedThreads::~SimulatedThreads() { simulation = nullptr; }

Index available_threads() {
    if (simulation) return simulation->threads;
    const int cap = std::min(thread_limit, machine().thread_cap);
    if (cap == 1 || workers_are_lost) return 1;
    notice_forks();
    // The arena's own figure ignores `global_control`.
    const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    return std::min(
        {Index{cap}, Index{tbb::this_task_arena::max_concurrency()}, static_cast<Index>(allowed)});
}

void run_tasks(Tasks& tasks, Index count, Index workers) {
    if (workers == 1 || count >= TaskPool::end_unit) {
        for (Index task = 0; task < count; ++task) tasks.run(0, task, task == 0);
        return;
    }
    if (simulation) return replay(tasks, count, workers);
    TaskPool pool(tasks, count, workers);
    hand_over(&pool);
    run_isolated([&](tbb::task_group_context& context) {
        tbb::parallel_for(
            Index{0}, workers,
            [shared = &pool](Index worker) {
                take_over(shared);
                shared->work(worker);
                hand_over(shared);
            },
            tbb::simple_partitioner(), context);
    });
    take_over(&pool);
    pool.work(0);  // which finds nothing left, unless TBB gave up
    pool.rethrow();
}

}  // namespace detail

ThreadLimit::ThreadLimit(int threads) : previous_(detail::thread_limit) {
    if (threads < 1)
        detail::fail<ValueError>("ThreadLimit: the limit is ", threads, ", but must be at least 1");
    detail::thread_limit = std::min(threads, previous_);
}

ThreadLimit::~ThreadLimit() { detail::thread_limit = previous_; }

}  // namespace weft
