// Runs TBB's algorithms apart from the caller's own tasks.
#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <stdexcept>

namespace weft::detail {

/// Calls `algorithm` with a context of its own, so that it still runs when the caller's task group is
/// cancelled. A thread that waits in it cannot start an outer task, which may need a lock that it holds.
///
/// Its tasks must not throw. If TBB cannot start a thread, some of them never run, and the caller must do
/// what is left.
template <class Algorithm>
void run_isolated(const Algorithm& algorithm) {
    try {
        tbb::task_group_context context(tbb::task_group_context::isolated,
                                        tbb::task_group_context::fp_settings);
        tbb::this_task_arena::isolate([&] { algorithm(context); });
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    }
}

}  // namespace weft::detail
