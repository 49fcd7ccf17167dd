// The iterator of a view, which visits its elements in row-major order.
#pragma once

#include <compare>
#include <iterator>
#include <weft/core/shape.hpp>

namespace weft::detail {

template <class T, std::size_t Rank>
class StridedIterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<T>;
    using difference_type = Index;
    using pointer = T*;
    using reference = T&;

    StridedIterator() = default;
    StridedIterator(T* data, const Extents<Rank>& extents, const Extents<Rank>& strides, Index position)
        : data_(data), extents_(extents), strides_(strides) {
        *this += position;
    }

    T& operator*() const { return data_[offset_]; }
    T* operator->() const { return data_ + offset_; }
    T& operator[](Index distance) const { return *(*this + distance); }

    StridedIterator& operator+=(Index distance) {
        position_ += distance;
        if constexpr (Rank > 0) {
            column_ += distance;
            offset_ += distance * strides_.back();
            if (column_ < 0 || column_ >= extents_.back()) locate();
        }
        return *this;
    }
    StridedIterator& operator-=(Index distance) { return *this += -distance; }
    StridedIterator& operator++() { return *this += 1; }
    StridedIterator& operator--() { return *this -= 1; }
    StridedIterator operator++(int) { return std::exchange(*this, *this + 1); }
    StridedIterator operator--(int) { return std::exchange(*this, *this - 1); }

    friend StridedIterator operator+(StridedIterator it, Index distance) { return it += distance; }
    friend StridedIterator operator+(Index distance, StridedIterator it) { return it += distance; }
    friend StridedIterator operator-(StridedIterator it, Index distance) { return it -= distance; }
    friend Index operator-(const StridedIterator& a, const StridedIterator& b) {
        return a.position_ - b.position_;
    }
    bool operator==(const StridedIterator& other) const { return position_ == other.position_; }
    auto operator<=>(const StridedIterator& other) const { return position_ <=> other.position_; }

private:
    // Divides, but only once per row.
    void locate() {
        offset_ = 0;
        Index rest = position_;
        for (std::size_t axis = Rank; axis-- > 0 && extents_[axis] > 0; rest /= extents_[axis]) {
            if (axis == Rank - 1) column_ = rest % extents_[axis];
            offset_ += rest % extents_[axis] * strides_[axis];
        }
    }

    T* data_ = nullptr;
    Extents<Rank> extents_{};
    Extents<Rank> strides_{};
    Index position_ = 0;
    Index column_ = 0;
    Index offset_ = 0;
};

}  // namespace weft::detail
