// Runs tasks side by side where they do not wait for each other.
#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace weft::detail {

class TaskGraph {
public:
    /// Task `k` is `run(k)`, which waits for the tasks in `earlier[k]` and must not throw.
    TaskGraph(const std::vector<std::vector<std::size_t>>& earlier,
              const std::function<void(std::size_t)>& run);
    ~TaskGraph();

    /// A flow graph takes all the threads of the arena, so it must not run under a lower limit.
    static bool may_run();

    void run();

private:
    struct Flow;
    std::unique_ptr<Flow> flow_;
};

}  // namespace weft::detail
