// The one lock on all that Weft keeps for reuse.
#include "core/keeping.hpp"

#include <pthread.h>

namespace weft::detail {
namespace {

constinit std::mutex mutex;

void unlock() { mutex.unlock(); }

// Another thread may hold the lock when this one forks, and would not exist in the child to free it.
[[maybe_unused]] const int fork_handlers = pthread_atfork([] { mutex.lock(); }, unlock, unlock);

}  // namespace

std::unique_lock<std::mutex> lock_kept_things() { return std::unique_lock(mutex); }

}  // namespace weft::detail
