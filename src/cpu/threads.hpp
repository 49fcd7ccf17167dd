// Runs numbered tasks on the threads of the caller's TBB arena.
#pragma once

#include <weft/core/index.hpp>

namespace weft::detail {

/// How many threads an evaluation that starts on this one may use.
Index available_threads();

/// Work that is cut into numbered tasks. Each worker has a number too, which one thread holds at a time.
class Tasks {
public:
    /// `fresh` is true for a worker's first task.
    virtual void run(Index worker, Index task, bool fresh) = 0;

protected:
    ~Tasks() = default;
};

/// Each worker goes through a run of neighbouring tasks, and then takes some of another's.
/// If tasks throw, the caller gets the exception of the first of them, whatever the timing.
void run_tasks(Tasks& tasks, Index count, Index workers);

/// The same for a function of the worker and the task.
template <class Run>
void for_each_task(Index count, Index workers, const Run& run) {
    struct Adapter final : Tasks {
        const Run& function;
        explicit Adapter(const Run& given) : function(given) {}
        void run(Index worker, Index task, bool) override { function(worker, task); }
    } tasks(run);
    run_tasks(tasks, count, count < workers ? (count > 0 ? count : 1) : workers);
}

}  // namespace weft::detail
