// Ends the program with a skip where there is no GPU.
#include <cstdio>
#include <cstdlib>
#include <weft/engine/device.hpp>

[[maybe_unused]] static const bool skips = [] {
    constexpr int skipped = 77;  // to Meson
    if (weft::device_count() > 0) return false;
    std::puts("There is no GPU");
    std::exit(skipped);
}();
