// The caller's control over how many threads an evaluation uses.
#pragma once

#include <weft/core/build.hpp>

namespace weft {

/// Caps the threads of the evaluations that this thread starts, for as long as it lives.
class [[nodiscard]] ThreadLimit {
public:
    /// Throws `ValueError` if `threads` is less than 1.
    WEFT_EXPORT explicit ThreadLimit(int threads);
    WEFT_EXPORT ~ThreadLimit();
    ThreadLimit(const ThreadLimit&) = delete;
    ThreadLimit& operator=(const ThreadLimit&) = delete;

private:
    int previous_;
};

}  // namespace weft
