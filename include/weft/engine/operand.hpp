// Where an operand's elements come from, and by which strides they are read.
#pragma once

#include <memory>
#include <utility>
#include <weft/core/element.hpp>
#include <weft/core/index.hpp>
#include <weft/engine/memory.hpp>

namespace weft::detail {

struct Stage;

struct Source {
    enum class Kind : std::uint8_t {
        memory,     // element k is at `base`[k]
        stage,      // element k is at row-major position k in the result of the Stage in `owner`
        positions,  // element k is the Index k itself
        object,     // `base` is a function's object, which is passed on and never read as elements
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
    Place place = Place::either;        // of a stage, the last in that order among all that it reads
    std::int32_t number = 0;            // in a `Program`, of the node or the slot that stands for it

    const Stage* stage() const {
        return kind == Kind::stage ? static_cast<const Stage*>(owner.get()) : nullptr;
    }
};

template <class T>
Source memory_source(const T* base, std::shared_ptr<const void> owner, Place place = Place::host) {
    return {std::move(owner), base, 0, Source::Kind::memory, element_type_of<T>(), sizeof(T), place};
}

inline Source object_source(std::shared_ptr<const void> object) {
    const void* const address = object.get();
    return {std::move(object), address, 0, Source::Kind::object, ElementType::uint8, 1};
}

// Strides are in elements, here and in all of `src/program`.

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

/// An operand that is borrowed, from something that knows its extents.
struct OperandRef {
    const Source* source;
    const Index* strides;
};

}  // namespace weft::detail
