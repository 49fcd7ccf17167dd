// The library's list of named tensors.
#pragma once

#include <map>
#include <string>
#include <vector>
#include <weft/engine/operand.hpp>

namespace weft::detail {

class NamedTensors {
public:
    /// `tensor` is row-major and in memory. Throws `ValueError` for a name that is taken.
    WEFT_EXPORT void add(std::string name, const Operand& tensor);

    /// Throws `IndexError` unless it is from 0 to `size() - 1`.
    WEFT_EXPORT std::size_t checked(Index number) const;
    /// Throws `ValueError` if no tensor has that name.
    WEFT_EXPORT Index number_of(std::string_view name) const;

    // These give the same names and shapes, with new tensors.
    WEFT_EXPORT NamedTensors with_blank_tensors(Place place) const;
    WEFT_EXPORT NamedTensors with_zeros() const;

    std::vector<std::string> names;
    std::vector<Operand> tensors;

private:
    std::map<std::string, Index, std::less<>> numbers_;
};

}  // namespace weft::detail
