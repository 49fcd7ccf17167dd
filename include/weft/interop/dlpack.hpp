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
struct DlpackExport {
    std::shared_ptr<const void> owner;
    std::vector<std::int64_t> extents;
    std::vector<std::int64_t> strides;
    DLManagedTensor managed;
};

inline DLManagedTensor* export_dlpack(const void* first, DLDataType type, const Operand& array) {
    auto* const held = new DlpackExport{array.source.owner,
                                        {array.extents.begin(), array.extents.end()},
                                        {array.strides.begin(), array.strides.end()},
                                        {}};
    held->managed = {{const_cast<void*>(first),
                      {kDLCPU, 0},
                      static_cast<int>(array.rank()),
                      type,
                      held->extents.data(),
                      held->strides.data(),
                      0},
                     held,
                     [](DLManagedTensor* self) { delete static_cast<DlpackExport*>(self->manager_ctx); }};
    return &held->managed;
}

/// The first element of `managed`, once it is known to be what the caller asks for.
inline void* checked_dlpack_data(const DLManagedTensor* managed, DLDataType type, int rank,
                                 std::size_t alignment) {
    if (managed == nullptr) fail<ValueError>("from_dlpack: the tensor is null");
    const DLTensor& tensor = managed->dl_tensor;
    if (tensor.device.device_type != kDLCPU) {
        fail<ValueError>("from_dlpack: the tensor is not in the CPU's memory");
    }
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
    void operator()(DLManagedTensor* managed) const {
        if (managed->deleter != nullptr) managed->deleter(managed);
    }
};

}  // namespace detail

/// A DLPack tensor that shares the storage of `x` until its deleter is called. A view of borrowed
/// memory stays borrowed. DLPack cannot mark data as const, so the consumer must be told.
template <detail::Stored X>
[[nodiscard]] DLManagedTensor* to_dlpack(const X& x) {
    return detail::export_dlpack(x.data(), detail::dlpack_type<detail::ValueOf<X>>(),
                                 detail::stored_operand(x));
}

/// A view that owns `managed`, and calls its deleter when nothing reads it any more.
/// Throws `ShapeError` for another rank, and `ValueError` for another element type or device or for
/// misaligned data. After a throw the caller still owns `managed`.
template <ViewElement T, std::size_t Rank>
[[nodiscard]] ArrayView<T, Rank> from_dlpack(DLManagedTensor* managed) {
    void* const first =
        detail::checked_dlpack_data(managed, detail::dlpack_type<std::remove_const_t<T>>(), Rank, alignof(T));
    const DLTensor& tensor = managed->dl_tensor;
    detail::Extents<Rank> extents{};
    std::copy_n(tensor.shape, Rank, extents.begin());
    const detail::DynamicShape<Rank> checked(extents);
    auto strides = detail::row_major_strides(extents);
    if (tensor.strides != nullptr) std::copy_n(tensor.strides, Rank, strides.begin());

    const auto owner = std::make_shared<std::unique_ptr<DLManagedTensor, detail::DlpackDeleter>>();
    auto result = detail::owning_view(static_cast<T*>(first), checked, strides, owner);
    owner->reset(managed);  // only now that nothing can throw
    return result;
}

}  // namespace weft
