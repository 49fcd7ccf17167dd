// What a thread keeps from one evaluation to the next.
#pragma once

#include "core/kept_memory.hpp"
#include "program/numbering.hpp"

namespace weft::detail {

struct Workbench {
    KeptMemory memory;
    Numbering numbering;
    std::vector<Write> writes;
    Stage root;  // of an assignment that was given as a `LazyRef`
};

/// Lends this thread's workbench. It is out while it is in use, since a user's function may start another
/// evaluation on this thread.
class BorrowedWorkbench {
public:
    BorrowedWorkbench();
    BorrowedWorkbench(const BorrowedWorkbench&) = delete;
    BorrowedWorkbench& operator=(const BorrowedWorkbench&) = delete;
    ~BorrowedWorkbench();

    Workbench* operator->() const { return workbench_; }
    Workbench& operator*() const { return *workbench_; }

private:
    Workbench* workbench_;
};

/// Frees those of all threads, but for any that are in use.
void free_workbenches();

}  // namespace weft::detail
