// The list of named tensors behind `Parameters`.
#include <weft/core/errors.hpp>
#include <weft/engine/memory.hpp>
#include <weft/engine/parameters.hpp>

#include "core/axes.hpp"

namespace weft::detail {

void NamedTensors::add(std::string name, const Operand& tensor) {
    if (numbers_.contains(name)) fail<ValueError>("Parameters: the name '", name, "' is taken");
    // After this, only the first insertion can fail.
    if (names.size() == names.capacity() || tensors.size() == tensors.capacity()) {
        names.reserve(2 * names.size() + 1);
        tensors.reserve(2 * names.size() + 1);
    }
    numbers_.emplace(name, std::ssize(names));
    names.push_back(std::move(name));
    tensors.push_back(tensor);
}

std::size_t NamedTensors::checked(Index number) const {
    if (number < 0 || number >= std::ssize(names)) {
        fail<IndexError>("Parameters: index ", number, " is out of range for ", names.size(), " tensors");
    }
    return static_cast<std::size_t>(number);
}

Index NamedTensors::number_of(std::string_view name) const {
    const auto found = numbers_.find(name);
    if (found == numbers_.end()) fail<ValueError>("Parameters: no tensor is named '", name, "'");
    return found->second;
}

NamedTensors NamedTensors::with_blank_tensors(Place place) const {
    NamedTensors result = *this;
    for (Operand& tensor : result.tensors) tensor = new_array(tensor.source.type, tensor.extents, place);
    return result;
}

NamedTensors NamedTensors::with_zeros() const {
    NamedTensors result = *this;
    for (auto& [source, extents, strides] : result.tensors) {
        source.owner = source.place == Place::device
                           ? allocate_on_device(extents.product(), source.size, true)
                           : allocate_zeros(extents.product(), source.size);
        source.base = source.owner.get();
    }
    return result;
}

}  // namespace weft::detail
