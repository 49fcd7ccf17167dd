// Tensors' memory on the GPU, copies, and the order of work.
#include <weft/core/errors.hpp>
#include <weft/engine/device.hpp>

#include "cuda/back_end.hpp"
#include "cuda/device.hpp"

namespace weft {

using detail::cuda::Device;

int device_count() noexcept {
    try {
        const detail::cuda::Driver& driver = detail::cuda::api().driver();
        int count = 0;
        return driver.cuInit(0) == 0 && driver.cuDeviceGetCount(&count) == 0 ? count : 0;
    } catch (const std::exception&) {
        return 0;
    }
}

void synchronize() {
    if (Device::is_open()) Device().wait();
}

StreamScope::StreamScope(void* stream) : outer_(Device().enter_stream(stream)) {}
StreamScope::~StreamScope() { Device().leave_stream(outer_); }

namespace detail {

std::shared_ptr<void> allocate_on_device(Index count, std::size_t element_size, bool zeros) {
    Index bytes = 0;
    if (__builtin_mul_overflow(count, element_size, &bytes))
        fail<ShapeError>(count, " elements of ", element_size, " bytes are more than any memory holds");
    Device device;
    std::shared_ptr<void> memory(pointer_to<void>(device.allocate(bytes)),
                                 [](void* first) { Device().free_shared(address_of(first)); });
    if (zeros) device.fill_zeros(address_of(memory.get()), bytes);
    return memory;
}

void copy_to_device(Index to, const void* from, Index bytes) {
    Device device;
    device.upload(to, from, bytes);
    device.wait();
}

void copy_to_host(void* to, Index from, Index bytes) { Device().download(to, from, bytes); }

void copy_on_device(void* to, const void* from, Index bytes) noexcept {
    Device().copy(address_of(to), address_of(from), bytes);
}

void drain_device() noexcept {
    if (Device::is_open()) Device().drain();
}

void release_device_memory() {
    if (Device::is_open()) Device().trim_pool();
}

void fail_on_device(std::string_view operation) {
    fail<DeviceError>(operation, " cannot run on the GPU; bring its operands over with to_host");
}

}  // namespace detail
}  // namespace weft
