// The library's check of class labels.
#pragma once

#include <optional>
#include <weft/engine/formula.hpp>

namespace weft::detail {

/// What the check gives for the label that is ignored. As an index it names the last class, so it is safe.
inline constexpr Index ignored_label = -1;

/// A function of labels of `type`, which has 64 bits. It passes on those from 0 to `classes - 1`, and throws
/// `IndexError` for any other but `ignored`.
WEFT_EXPORT std::shared_ptr<const Callable> make_label_check(const char* operation, ElementType type,
                                                             Index classes, std::optional<Index> ignored);

}  // namespace weft::detail
