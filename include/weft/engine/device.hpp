// The library's functions that find the GPU, order its work, and move arrays to and from it.
#pragma once

#include <weft/engine/formula.hpp>

namespace weft {

/// The number of CUDA devices, of which Weft uses the first; 0 where there is no driver or no card.
WEFT_EXPORT int device_count() noexcept;

/// Waits for the work that this thread has given to the GPU, if any. Throws `DeviceError` if that failed.
WEFT_EXPORT void synchronize();

/// While it lives, this thread's work for the GPU goes to the caller's stream. That work follows what the
/// thread asked for before, and comes before what it asks for afterwards.
class WEFT_EXPORT StreamScope {
public:
    /// `stream` is a `cudaStream_t` or `CUstream` that outlives the scope. Throws `DeviceError`.
    explicit StreamScope(void* stream);
    StreamScope(const StreamScope&) = delete;
    StreamScope& operator=(const StreamScope&) = delete;
    ~StreamScope();

private:
    void* outer_;
};

namespace detail {

// These copy a row-major array in memory, and wait until that is done.
WEFT_EXPORT void upload(void* to, const Operand& from);
WEFT_EXPORT void download(void* to, const Operand& from);

/// `array`, which is in memory, or a copy of it if it is on the GPU.
WEFT_EXPORT Operand on_host(const Operand& array);

/// Evaluates `value`, of one element, on the GPU, and copies that to the host.
WEFT_EXPORT void fetch_element(void* to, const LazyRef& value);

/// Throws `DeviceError` if `source` is on the GPU, where `operation` cannot run.
WEFT_EXPORT void require_host(const char* operation, const Source& source);

/// Waits for the work of all threads and streams, so that memory may go back to another library.
WEFT_EXPORT void drain_device() noexcept;

}  // namespace detail
}  // namespace weft
