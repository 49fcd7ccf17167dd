// Moves arrays between the host and the GPU.
#include <weft/core/errors.hpp>
#include <weft/engine/device.hpp>

#include "cuda/back_end.hpp"
#include "run/evaluate.hpp"

namespace weft::detail {
namespace {

Index bytes_in(const Operand& array) { return array.extents.product() * array.source.size; }

}  // namespace

void upload(void* to, const Operand& from) {
    copy_to_device(address_of(to), pointer_to(first_address(from.source)), bytes_in(from));
}

void download(void* to, const Operand& from) { copy_to_host(to, first_address(from.source), bytes_in(from)); }

Operand on_host(const Operand& array) {
    if (array.source.place != Place::device) return array;
    Operand copy = new_array(array.source.type, array.extents);
    download(pointer_to(first_address(copy.source)),
             array.strides == copy.strides ? array : evaluated(array));
    return copy;
}

void fetch_element(void* to, const LazyRef& value) {
    const Operand element = new_array(value.formula->code.back().type, PerAxis(value.extents), Place::device);
    evaluate_into({&element.source, element.strides.begin()}, element.extents, value);
    download(to, element);
}

void require_host(const char* operation, const Source& source) {
    if (source.place == Place::device) fail_on_device(operation);
}

void fail_device_access() {
    fail<DeviceError>(
        "the elements are on the GPU, and have no address on the host; use to_host, item or at");
}

}  // namespace weft::detail
