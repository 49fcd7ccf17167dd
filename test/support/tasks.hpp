// A caller's own parallel loop, in a form that ThreadSanitizer can follow.
#pragma once

#include <functional>

namespace support {

/// Calls `work` on each number below `count`, by `tbb::parallel_for`.
void in_parallel_for(unsigned count, const std::function<void(unsigned)>& work);

}  // namespace support
