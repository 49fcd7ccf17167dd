// Keeps what the latest transforms needed: plans, and tables of roots.
#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <weft/core/index.hpp>

namespace weft::detail {

/// The kept one that `matches`, or else a new one of the `arguments`. Each holds tables about as large as its
/// `length()`. The caller must hold a lock.
template <class Kept>
std::shared_ptr<const Kept> recent_or_new(const auto& matches, auto... arguments) {
    constexpr std::size_t most_kept = 32;
    constexpr Index most_kept_elements = Index{1} << 24;
    // Never destroyed, since the destructor of a static object may still evaluate.
    static auto& recent = *new std::list<std::shared_ptr<const Kept>>;
    const auto found = std::ranges::find_if(recent, [&](const auto& kept) { return matches(*kept); });
    if (found != recent.end()) {
        recent.splice(recent.begin(), recent, found);
        return recent.front();
    }
    recent.push_front(std::make_shared<const Kept>(arguments...));
    std::size_t count = 0;
    Index elements = 0;
    recent.remove_if([&](const auto& kept) {
        return ++count > 1 && (count > most_kept || (elements += kept->length()) > most_kept_elements);
    });
    return recent.front();
}

}  // namespace weft::detail
