// A task graph in a TBB task group. A flow graph cannot be isolated, since it enters the arena anew to wait.
#include "cpu/task_graph.hpp"

#include "cpu/handover.hpp"
#include "cpu/isolation.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {

TaskGraph::TaskGraph(const std::vector<std::vector<std::size_t>>& earlier,
                     std::function<void(std::size_t)> run)
    : tasks_(earlier.size()), run_(std::move(run)) {
    for (std::size_t task = 0; task < earlier.size(); ++task) {
        tasks_[task].earlier = earlier[task].size();
        for (const std::size_t other : earlier[task]) tasks_[other].later.push_back(task);
    }
}

bool TaskGraph::may_run() {
    const Index threads = available_threads();
    return threads > 1 && threads == tbb::this_task_arena::max_concurrency();
}

/// Of the tasks that become ready, one stays on this thread, whose caches hold its input.
template <class Group>
void TaskGraph::run_from(std::size_t first, Group& group) {
    for (std::optional<std::size_t> next = first; next;) {
        Task& task = tasks_[*next];
        take_over(this);
        run_(*std::exchange(next, std::nullopt));
        task.done = true;
        hand_over(this);
        for (const std::size_t later : task.later) {
            if (--tasks_[later].waiting > 0) continue;
            if (next) group.run([this, later, &group] { run_from(later, group); });
            if (!next) next = later;
        }
    }
}

void TaskGraph::run() {
    for (Task& task : tasks_) {
        task.waiting = task.earlier;
        task.done = false;
    }
    hand_over(this);
    run_isolated([&](tbb::task_group_context& context) {
        tbb::task_group group(context);
        // Spawning from within a task lets the group catch a failure to start a thread.
        group.run_and_wait([&] {
            for (std::size_t task = 0; task < tasks_.size(); ++task) {
                if (tasks_[task].earlier == 0) group.run([this, task, &group] { run_from(task, group); });
            }
        });
    });
    take_over(this);
    for (std::size_t task = 0; task < tasks_.size(); ++task) {
        if (!tasks_[task].done) run_(task);
    }
}

}  // namespace weft::detail
