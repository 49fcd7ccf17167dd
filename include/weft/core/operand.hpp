// Where an operand's elements come from, and by which strides they are read.
#pragma once

#include <memory>
#include <utility>
#include <weft/core/element.hpp>
#include <weft/core/index.hpp>

namespace weft::detail {

class Stage;

struct Source {
    enum class Kind : std::uint8_t {
        memory,     // element k is at `base`[k]
        stage,      // element k is at row-major position k in the result of the Stage in `owner`
        positions,  // element k is the Index k itself
    };

    /// What is left after a move is a stage with no owner, which nothing accepts as an input.
    struct MovableKind {
        Kind value;

        MovableKind(Kind kind) : value(kind) {}
        MovableKind(const MovableKind&) = default;
        MovableKind(MovableKind&& other) noexcept : value(std::exchange(other.value, Kind::stage)) {}
        MovableKind& operator=(MovableKind other) noexcept {
            value = other.value;
            return *this;
        }
        ~MovableKind() = default;
        operator Kind() const { return value; }
    };

    std::shared_ptr<const void> owner;  // empty for borrowed memory
    const void* base = nullptr;
    Index offset = 0;  // of the operand's first element
    MovableKind kind = Kind::positions;
    ElementType type = ElementType::int64;
    std::uint8_t size = sizeof(Index);  // of an element, in bytes

    const Stage* stage() const {
        return kind == Kind::stage ? static_cast<const Stage*>(owner.get()) : nullptr;
    }
};

template <class T>
Source memory_source(const T* base, std::shared_ptr<const void> owner) {
    return {std::move(owner), base, 0, Source::Kind::memory, element_type_of<T>(), sizeof(T)};
}

/// An operand inside an expression, whose shape it shares.
template <std::size_t Rank>
struct Access {
    Source source;
    std::array<Index, Rank> strides{};
};

/// An array as compiled code sees it: its rank and element type are run-time values.
struct Operand {
    Source source;
    PerAxis extents;
    PerAxis strides;

    Index rank() const { return extents.size(); }
};

/// Uninitialised, cache-line aligned memory. Throws `ShapeError` if the size in bytes overflows.
std::shared_ptr<void> allocate(Index count, std::size_t element_size);

}  // namespace weft::detail
