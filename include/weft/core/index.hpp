// The index type, and the list of one index per axis that compiled code works with.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <weft/core/build.hpp>

namespace weft {

/// The type of extents, strides and positions.
using Index = std::ptrdiff_t;

/// Marks an extent that is known at run time only.
inline constexpr Index dyn = -1;

namespace detail {

inline constexpr std::size_t max_rank = 16;

/// A stage iterates over the axes of its result and over those it reduces.
inline constexpr Index max_axes = 32;

[[noreturn]] WEFT_EXPORT void fail_too_many_axes();

/// Extents, strides or axes of a rank known at run time. Never allocates.
class PerAxis {
public:
    PerAxis() noexcept {}  // NOLINT(modernize-use-equals-default): `PerAxis{}` must not zero it all
    PerAxis(Index count, Index value) {
        for (Index axis = 0; axis < count; ++axis) push_back(value);
    }
    PerAxis(std::initializer_list<Index> values) {
        for (const Index value : values) push_back(value);
    }
    template <std::size_t Rank>
    PerAxis(const std::array<Index, Rank>& values) {
        for (const Index value : values) push_back(value);
    }
    explicit PerAxis(std::span<const Index> values) {
        for (const Index value : values) push_back(value);
    }
    PerAxis(const PerAxis& other) noexcept { *this = other; }
    PerAxis& operator=(const PerAxis& other) noexcept {
        for (Index axis = 0; axis < other.size_; ++axis) {
            values_[axis] = other.values_[axis];
            asm("");  // for the usual ranks a call to memcpy costs more than the copy
        }
        size_ = other.size_;
        return *this;
    }
    ~PerAxis() = default;

    Index size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Index& operator[](Index axis) { return values_[axis]; }
    Index operator[](Index axis) const { return values_[axis]; }
    Index* begin() { return values_; }
    Index* end() { return values_ + size_; }
    const Index* begin() const { return values_; }
    const Index* end() const { return values_ + size_; }
    Index back() const { return values_[size_ - 1]; }

    void push_back(Index value) {
        if (size_ == max_axes) fail_too_many_axes();
        values_[size_++] = value;
    }
    void pop_back() { --size_; }

    /// The entries from `first` up to `last`.
    PerAxis part(Index first, Index last) const {
        PerAxis result;
        for (Index axis = first; axis < last; ++axis) result.push_back(values_[axis]);
        return result;
    }
    /// The entries that `axes` name, in that order.
    PerAxis pick(const PerAxis& axes) const {
        PerAxis result;
        for (const Index axis : axes) result.push_back(values_[axis]);
        return result;
    }
    Index product() const {
        Index result = 1;
        for (const Index value : *this) result *= value;
        return result;
    }
    bool contains(Index wanted) const {
        bool found = false;
        for (const Index value : *this) found = found || value == wanted;
        return found;
    }
    template <std::size_t Rank>
    std::array<Index, Rank> to_array() const {
        std::array<Index, Rank> result{};
        const Index* next = values_;
        for (Index& value : result) value = *next++;
        return result;
    }

    friend bool operator==(const PerAxis& a, const PerAxis& b) {
        bool same = a.size_ == b.size_;
        for (Index axis = 0; same && axis < a.size_; ++axis) same = a[axis] == b[axis];
        return same;
    }

private:
    Index size_ = 0;
    Index values_[max_axes];
};

}  // namespace detail
}  // namespace weft
