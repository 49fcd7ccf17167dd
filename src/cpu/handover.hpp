// Tells ThreadSanitizer of the order that TBB keeps, which it cannot see inside TBB's library.
#pragma once

// Weak, so that a program built with the sanitizer gets this from a library built without it.
extern "C" {
[[gnu::weak]] void __tsan_acquire(void* address);
[[gnu::weak]] void __tsan_release(void* address);
}

namespace weft::detail {

/// What this thread has done so far happens before a later `take_over` of the same object.
inline void hand_over(void* object) {
    if (__tsan_release) __tsan_release(object);
}

inline void take_over(void* object) {
    if (__tsan_acquire) __tsan_acquire(object);
}

}  // namespace weft::detail
