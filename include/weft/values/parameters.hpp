// The tensors of a model, under names and as one list whatever their ranks.
#pragma once

#include <weft/arrays/view.hpp>
#include <weft/engine/parameters.hpp>

namespace weft {

/// Shares the storage of the tensors that are added to it. So does a copy.
template <Element T>
class Parameters {
public:
    using value_type = T;

    /// Throws `ValueError` if `name` is taken.
    template <detail::AnyTensor X>
        requires std::same_as<detail::PointeeOf<X>, T>
    void add(std::string name, X&& tensor) {
        list_.add(std::move(name), detail::stored_operand(tensor));
    }

    Index size() const { return std::ssize(list_.names); }

    // Those that take a number throw `IndexError` unless it is from 0 to `size() - 1`.

    template <std::integral Number>
    const std::string& name(Number k) const {
        return list_.names[list_.checked(detail::to_index(k))];
    }

    /// The extents that tensor `k` was added with.
    template <std::integral Number>
    std::vector<Index> extents(Number k) const {
        const detail::PerAxis& extents = list_.tensors[list_.checked(detail::to_index(k))].extents;
        return {extents.begin(), extents.end()};
    }

    /// A flat, writable view of tensor `k`.
    template <std::integral Number>
    ArrayView<T, 1> operator[](Number k) const {
        const detail::Operand& tensor = list_.tensors[list_.checked(detail::to_index(k))];
        return {shape(tensor.extents.product()), {tensor.source, {1}}};
    }
    /// The same by name. Throws `ValueError` if there is no such name.
    ArrayView<T, 1> operator[](std::string_view name) const { return (*this)[list_.number_of(name)]; }

    friend const detail::NamedTensors& list_of(const Parameters& parameters) { return parameters.list_; }
    friend detail::NamedTensors& list_of(Parameters& parameters) { return parameters.list_; }

private:
    detail::NamedTensors list_;
};

/// New tensors of zeros, with the names and shapes of `parameters`.
template <Element T>
Parameters<T> zeros_like(const Parameters<T>& parameters) {
    Parameters<T> result;
    list_of(result) = list_of(parameters).with_zeros();
    return result;
}

}  // namespace weft
