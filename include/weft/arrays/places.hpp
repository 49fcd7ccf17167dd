// Moves tensors to and from a GPU.
#pragma once

#include <weft/arrays/eval.hpp>

namespace weft::inline WEFT_BUILD {

/// Whether `e` reads storage on the GPU, and so is evaluated there.
template <Expression E>
[[nodiscard]] bool on_device(const E& e) {
    return detail::place_of(e) == detail::Place::device;
}

/// A new tensor on the GPU with the values of `e`, which is evaluated where it lives. Throws `DeviceError` if
/// there is no GPU, or if it is full.
template <RealExpression E>
[[nodiscard]] auto to_device(const E& e) {
    using T = detail::ValueOf<E>;
    detail::TensorOf<T, detail::ShapeOf<E>> result(detail::Uninitialised{}, e.shape(), detail::Place::device);
    if (weft::on_device(e) || detail::TreeOf<E>::facts.operands == 0) {
        result = e;
    } else {
        detail::upload(detail::first_element(result), detail::in_row_major(e));
    }
    return result;
}

/// A new tensor on the host with the values of `e`, which is evaluated where it lives.
template <Expression E>
[[nodiscard]] auto to_host(const E& e) {
    using Result = detail::TensorOf<detail::ValueOf<E>, detail::ShapeOf<E>>;
    if (!weft::on_device(e)) return Result(e);
    Result result(detail::Uninitialised{}, e.shape());
    detail::download(result.data(), detail::in_row_major(e));
    return result;
}

}  // namespace weft::inline WEFT_BUILD
