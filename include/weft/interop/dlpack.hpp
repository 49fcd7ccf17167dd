// Exchanges arrays with NumPy, PyTorch and others through DLPack, without a copy.
#pragma once

#include <dlpack/dlpack.h>

#include <vector>
#include <weft/arrays/eval.hpp>

namespace weft {
namespace detail {

/// `kDLBool`, which the headers of DLPack 0.6 lack.
inline constexpr std::uint8_t dlpack_bool = 6;

template <class T>
constexpr DLDataType dlpack_type() {
    std::uint8_t code = std::is_signed_v<T> ? kDLInt : kDLUInt;
    if (std::same_as<T, bool>) code = dlpack_bool;
    if (FloatingElement<T>) code = std::same_as<T, bfloat16> ? kDLBfloat : kDLFloat;
    if (ComplexElement<T>) code = kDLComplex;
    return {code, 8 * sizeof(T), 1};
}

inline std::string dlpack_name(DLDataType type) {
    constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
    const std::string kind =
        type.code < kinds.size() ? kinds[type.code] : text_of("code ", type.code, ", bits ");
    return text_of(kind, type.bits, type.lanes == 1 ? "" : text_of("x", type.lanes));
}

/// Keeps the storage, extents and strides alive until the consumer calls the deleter.
template <class Managed>
struct DlpackExport {
    std::shared_ptr<const void> owner;
    std::vector<std::int64_t> extents;
    std::vector<std::int64_t> strides;
    Managed managed;
};

template <class Managed>
Managed* export_dlpack(const void* first, DLDataType type, const Operand& array) {
    using Export = DlpackExport<Managed>;
    // The struct names no stream, so the elements must be ready.
    const bool is_on_device = array.source.place == Place::device;
    if (is_on_device) synchronize();
    auto* const held = new Export{array.source.owner,
                                  {array.extents.begin(), array.extents.end()},
                                  {array.strides.begin(), array.strides.end()},
                                  {}};
    // DLPack asks that an empty tensor have no address.
    void* const data = array.extents.contains(0) ? nullptr : const_cast<void*>(first);
    held->managed.dl_tensor = {data,
                               {is_on_device ? kDLCUDA : kDLCPU, 0},
                               static_cast<int>(array.rank()),
                               type,
                               held->extents.data(),
                               held->strides.data(),
                               0};
    held->managed.manager_ctx = held;
    held->managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
    return &held->managed;
}

/// The first element of `tensor`, once it is known to be what the caller asks for.
inline void* checked_dlpack_data(const DLTensor& tensor, DLDataType type, int rank, std::size_t alignment) {
    const bool is_on_device =
        tensor.device.device_type == kDLCUDA && tensor.device.device_id == 0 && device_count() > 0;
    if (tensor.device.device_type != kDLCPU && !is_on_device) {
        fail<ValueError>(
            "from_dlpack: the tensor is not in the CPU's memory, nor in that of CUDA's device 0");
    }
    if (is_on_device && type.code == kDLComplex)
        fail<DeviceError>("from_dlpack: complex numbers cannot be on the GPU");
    if (dlpack_name(tensor.dtype) != dlpack_name(type)) {
        fail<ValueError>("from_dlpack: the tensor holds ", dlpack_name(tensor.dtype), ", not ",
                         dlpack_name(type));
    }
    if (tensor.ndim != rank)
        fail<ShapeError>("from_dlpack: the tensor has rank ", tensor.ndim, ", not ", rank);
    if (rank > 0 && tensor.shape == nullptr) fail<ValueError>("from_dlpack: the tensor has no shape");
    char* const first =
        tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
    if (reinterpret_cast<std::uintptr_t>(first) % alignment != 0) {
        fail<ValueError>("from_dlpack: the data is not aligned to ", alignment, " bytes");
    }
    return first;
}

struct DlpackDeleter {
    void operator()(auto* managed) const {
        if (managed->dl_tensor.device.device_type == kDLCUDA) drain_device();
        if (managed->deleter != nullptr) managed->deleter(managed);
    }
};

template <class T, std::size_t Rank, class Managed>
ArrayView<T, Rank> import_dlpack(Managed* managed) {
    if (managed == nullptr) fail<ValueError>("from_dlpack: the tensor is null");
    const DLTensor& tensor = managed->dl_tensor;
    void* const first = checked_dlpack_data(tensor, dlpack_type<std::remove_const_t<T>>(), Rank, alignof(T));
    Extents<Rank> extents{};
    std::copy_n(tensor.shape, Rank, extents.begin());
    const DynamicShape<Rank> checked(extents);
    auto strides = row_major_strides(extents);
    if (tensor.strides != nullptr) std::copy_n(tensor.strides, Rank, strides.begin());

    const auto owner = std::make_shared<std::unique_ptr<Managed, DlpackDeleter>>();
    auto result = owning_view(static_cast<T*>(first), checked, strides, owner,
                              tensor.device.device_type == kDLCUDA ? Place::device : Place::host);
    owner->reset(managed);  // only now that nothing can throw
    return result;
}

}  // namespace detail

/// A DLPack tensor that shares the storage of `x` until its deleter is called. A view of borrowed
/// memory stays borrowed. This struct cannot mark data as const; see `to_dlpack_versioned`.
template <detail::Stored X>
[[nodiscard]] DLManagedTensor* to_dlpack(const X& x) {
    return detail::export_dlpack<DLManagedTensor>(
        detail::first_element(x), detail::dlpack_type<detail::ValueOf<X>>(), detail::stored_operand(x));
}

/// A view that owns `managed`, and calls its deleter when nothing reads it any more.
/// Throws `ShapeError` for another rank, and `ValueError` for another element type or device or for
/// misaligned data. After a throw the caller still owns `managed`.
template <ViewElement T, std::size_t Rank>
[[nodiscard]] ArrayView<T, Rank> from_dlpack(DLManagedTensor* managed) {
    return detail::import_dlpack<T, Rank>(managed);
}

#ifdef DLPACK_MAJOR_VERSION

/// As `to_dlpack`, in the struct of DLPack 1, which is marked read-only if the elements of `x` are const.
template <detail::Stored X>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(X&& x) {
    auto* const managed = detail::export_dlpack<DLManagedTensorVersioned>(
        detail::first_element(x), detail::dlpack_type<detail::ValueOf<X>>(), detail::stored_operand(x));
    managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed->flags = detail::Writable<X> ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
    return managed;
}

/// As the other `from_dlpack`. Also throws `ValueError` for another major version of DLPack, and for
/// a read-only tensor unless `T` is const.
template <ViewElement T, std::size_t Rank, std::same_as<DLManagedTensorVersioned> Managed>
[[nodiscard]] ArrayView<T, Rank> from_dlpack(Managed* managed) {
    if (managed != nullptr) {
        const auto [layout, revision] = managed->version;
        if (layout != DLPACK_MAJOR_VERSION) {
            detail::fail<ValueError>("from_dlpack: the tensor is of DLPack ", layout, ".", revision, ", not ",
                                     DLPACK_MAJOR_VERSION, ".x");
        }
        if (!std::is_const_v<T> && (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
            detail::fail<ValueError>("from_dlpack: the tensor is read-only; ask for const elements");
        }
    }
    return detail::import_dlpack<T, Rank>(managed);
}

#endif

}  // namespace weft
