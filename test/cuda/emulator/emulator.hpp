// A GPU made of the host's compiler and memory. Loading this library puts it in the place of NVIDIA's driver.
//
// It cannot show speed, what happens at the same time, CUDA's own mathematics, ptx.cuh, or what cuBLAS does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cuda/emulator/thread.hpp"

namespace emulator {

using Address = std::ptrdiff_t;

/// The device's memory can be reached only while one of these lives. Otherwise the host crashes on it.
struct OnDevice {
    OnDevice();
    OnDevice(const OnDevice&) = delete;
    OnDevice& operator=(const OnDevice&) = delete;
    ~OnDevice();
};

/// 0 if there is no room. AddressSanitizer sees any access outside an allocation.
Address allocate(std::size_t bytes);
bool release(Address address);
bool is_on_device(Address address, std::size_t bytes);
std::size_t bytes_in_use();

/// Aborts if some threads wait at a barrier or a shuffle that the others never reach.
void run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, const void* arguments);

/// Compiles `source` with NVRTC, to show that it would build, and then for the host. Gives a library's path.
std::string compile(const std::string& source, int capability);
bool has_nvrtc();
std::size_t compilations();

/// What has been sent to streams since the last call, as text such as "launch on 7" or "follow 0 on 7".
std::vector<std::string> take_log();

}  // namespace emulator
