// Runs tasks side by side where they do not wait for each other.
#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace weft::detail {

class TaskGraph {
public:
    /// Task `k` is `run(k)`, which waits for the tasks in `earlier[k]` and must not throw.
    TaskGraph(const std::vector<std::vector<std::size_t>>& earlier, std::function<void(std::size_t)> run);

    /// The tasks take all the threads of the arena, so they must not run under a lower limit.
    static bool may_run();

    void run();

private:
    struct Task {
        std::vector<std::size_t> later;
        std::size_t earlier = 0;
        std::atomic<std::size_t> waiting = 0;  // for so many, in this run
        bool done = false;
    };

    template <class Group>
    void run_from(std::size_t first, Group& group);

    std::vector<Task> tasks_;
    std::function<void(std::size_t)> run_;
};

}  // namespace weft::detail
