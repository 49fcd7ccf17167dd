// What a thread keeps from one evaluation to the next.
#include "run/workbench.hpp"

#include <atomic>

#include "core/keeping.hpp"

namespace weft::detail {
namespace {

/// A thread keeps no more memory for itself. Larger blocks go to the pool of buffers, if that takes them.
constexpr Index most_kept_bytes = Index{64} << 20;
/// Nor the lists for a program of more stages.
constexpr std::size_t most_kept_stages = 1 << 14;

/// Where one thread's workbench rests. Shelves are never freed, but serve the next thread: the destructor of
/// a static object may evaluate after its thread's end, and a child of `fork` has threads that never end.
struct Shelf {
    std::atomic<Workbench*> workbench = nullptr;
    bool is_owned = true;
    Shelf* next = nullptr;
};

constinit Shelf* first_shelf = nullptr;
thread_local constinit Shelf* own_shelf = nullptr;
thread_local constinit bool thread_has_ended = false;

struct ShelfOwner {
    ShelfOwner() {
        const auto lock = lock_kept_things();
        Shelf* shelf = first_shelf;
        while (shelf && shelf->is_owned) shelf = shelf->next;
        if (!shelf) shelf = first_shelf = new Shelf{nullptr, true, first_shelf};
        shelf->is_owned = true;
        own_shelf = shelf;
    }
    ShelfOwner(const ShelfOwner&) = delete;
    ShelfOwner& operator=(const ShelfOwner&) = delete;

    ~ShelfOwner() {
        thread_has_ended = true;
        delete own_shelf->workbench.exchange(nullptr);
        const auto lock = lock_kept_things();
        std::exchange(own_shelf, nullptr)->is_owned = false;
    }
};

[[gnu::noinline]] Workbench* new_workbench() {
    if (!thread_has_ended) thread_local const ShelfOwner owner;
    return new Workbench;
}

}  // namespace

BorrowedWorkbench::BorrowedWorkbench() {
    Shelf* const shelf = own_shelf;
    workbench_ = shelf ? shelf->workbench.exchange(nullptr, std::memory_order_acquire) : nullptr;
    if (!workbench_) workbench_ = new_workbench();
}

BorrowedWorkbench::~BorrowedWorkbench() {
    workbench_->root.inputs.clear();
    if (workbench_->memory.size() > most_kept_bytes) workbench_->memory = {};
    if (workbench_->numbering.stage_count() > most_kept_stages) workbench_->numbering = {};
    // Only this thread fills its shelf, so it is still empty at the store.
    Shelf* const shelf = own_shelf;
    if (shelf && !shelf->workbench.load(std::memory_order_relaxed)) {
        shelf->workbench.store(workbench_, std::memory_order_release);
    } else {
        delete workbench_;
    }
}

void free_workbenches() {
    Shelf* shelf = nullptr;
    {
        const auto lock = lock_kept_things();
        shelf = first_shelf;
    }
    for (; shelf; shelf = shelf->next) delete shelf->workbench.exchange(nullptr);
}

}  // namespace weft::detail
