// The Weft side of dlpack_numpy.py, which loads it into the process that runs NumPy.
#include <optional>
#include <weft/interop/dlpack.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/transpose.hpp>

using namespace weft;

namespace {

std::optional<ArrayView<float, 2>> held;
std::weak_ptr<const void> exported_storage;

template <class... T>
DLManagedTensor* export_named(std::string_view dtype) {
    DLManagedTensor* managed = nullptr;
    ((name_of(detail::element_type_of<T>()) == dtype ? managed = to_dlpack(Array<T, 1>{T(1), T(2)})
                                                     : nullptr),
     ...);
    return managed;
}

}  // namespace

extern "C" {

void hold(DLManagedTensor* managed) { held.emplace(from_dlpack<float, 2>(managed)); }
void add_row_numbers() { *held += Array<float, 2>{{0.0F}, {1.0F}}; }
void let_go() { held.reset(); }

DLManagedTensor* export_transposed() {
    const Array<float, 2> a{{1, 2, 3}, {4, 5, 6}};
    exported_storage = access_of(a).source.owner;
    return to_dlpack(transpose(a));
}
int export_is_alive() { return exported_storage.expired() ? 0 : 1; }

DLManagedTensor* export_type(const char* dtype) {
    return export_named<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                        std::uint32_t, std::uint64_t, float16, float, double, std::complex<float>,
                        std::complex<double>>(dtype);
}

/// Reads 1 2 3, or no element, with any stride.
DLManagedTensor* export_strided(int count, int stride) {
    static std::array<float, 3> values{1, 2, 3};
    return to_dlpack(view(&values[stride < 0 ? 2 : 0], shape(count), {stride}));
}

#ifdef DLPACK_MAJOR_VERSION
DLManagedTensorVersioned* export_versioned(int writable) {
    Array<float, 1> a{1, 2};
    return writable != 0 ? to_dlpack_versioned(a) : to_dlpack_versioned(std::as_const(a));
}
int last_of_versioned(DLManagedTensorVersioned* managed) {
    const auto values = from_dlpack<const int, 1>(managed);
    return values(values.size() - 1);
}
#endif
}
