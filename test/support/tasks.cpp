// A caller's own parallel loop. Like the library's, it is built without ThreadSanitizer.
#include "support/tasks.hpp"

#include <oneapi/tbb/parallel_for.h>

#include "cpu/handover.hpp"

namespace support {

void in_parallel_for(unsigned count, const std::function<void(unsigned)>& work) {
    weft::detail::hand_over(&count);
    tbb::parallel_for(0U, count, [&](unsigned k) {
        weft::detail::take_over(&count);
        work(k);
        weft::detail::hand_over(&count);
    });
    weft::detail::take_over(&count);
}

}  // namespace support
