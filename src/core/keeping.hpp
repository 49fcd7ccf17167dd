// The one lock on all that Weft keeps for reuse.
#pragma once

#include <mutex>

namespace weft::detail {

/// It is held for moments, and never twice. A child of `fork` finds it free.
[[nodiscard]] std::unique_lock<std::mutex> lock_kept_things();

}  // namespace weft::detail
