// What a gradient meets on its way from a result to something that it reads.
#pragma once

#include <array>

namespace weft::detail {

/// One step of the way. Of several on one path, the one that is listed later decides.
struct Passage {
    enum Kind {
        open,     // the gradient flows
        blocked,  // the value depends on it, but by something that has no derivative: an error
        cut,      // as by a comparison: nothing flows, and it does not count as a read
        stopped,  // on purpose: nothing flows, but it counts as a read
    };

    Kind kind = open;
    const char* name = "";
};

/// All the paths between two values: for each kind, the name of one that is of that kind, or null.
struct Paths {
    std::array<const char*, Passage::stopped + 1> names{};

    Paths() = default;
    Paths(Passage only) { names[only.kind] = only.name; }

    bool has(Passage::Kind kind) const { return names[kind] != nullptr; }

    /// Adds those that go along `outer` and then `inner`. Of equal obstacles, the inner one is the cause.
    void add(const Paths& outer, const Paths& inner) {
        for (std::size_t first = 0; first < names.size(); ++first) {
            for (std::size_t second = 0; second < names.size() && outer.names[first]; ++second) {
                if (!inner.names[second]) continue;
                second >= first ? names[second] = inner.names[second] : names[first] = outer.names[first];
            }
        }
    }
};

}  // namespace weft::detail
