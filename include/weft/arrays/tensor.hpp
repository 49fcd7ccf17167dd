// Tensors, which own row-major data on the heap.
#pragma once

#include <weft/arrays/element_access.hpp>
#include <weft/eval/assign.hpp>

/// On an overload whose destination is a temporary tensor. An error would break `return eval(a) += b`.
#define WEFT_WRITES_TO_TEMPORARY                                                               \
    [[deprecated(                                                                              \
        "this writes to a temporary tensor, which is a copy and no view of another; give the " \
        "tensor a name, or write through a view")]]

namespace weft {
namespace detail {

/// Selects the constructor that leaves the elements for its caller to write.
struct Uninitialised {};

}  // namespace detail

/// Spell it `Tensor<T, Extents...>` or `Array<T, Rank>`.
///
/// Expressions and views share its storage, so they outlive it and see what is assigned to it.
template <Element T, std::size_t Rank, AnyShape S>
    requires(S::rank == Rank)
class BasicTensor : public detail::ArrayBase<BasicTensor<T, Rank, S>, T, S> {
public:
    using is_stored = void;

    /// Zeros. Run-time extents are 0.
    BasicTensor() : BasicTensor(S()) {}

    /// Zeros. Throws `ShapeError` if `shape` clashes with a static extent.
    template <AnyShape Other>
        requires(Other::rank == Rank)
    explicit BasicTensor(const Other& shape)
        : shape_(checked(shape)), storage_(detail::allocate_zeros(shape_.size(), sizeof(T))) {}

    BasicTensor(detail::Uninitialised, const S& shape, detail::Place place = detail::Place::host)
        : shape_(shape), storage_(detail::allocate_in(place, shape.size(), sizeof(T))), place_(place) {}

    /// Takes over `storage`, which holds the elements of `shape`.
    BasicTensor(detail::Unchecked, const S& shape, std::shared_ptr<void> storage)
        : shape_(shape), storage_(std::move(storage)) {}

    /// From one value, at rank 0. Throws `ValueError` for an integer that does not fit.
    template <Scalar X, class Build = detail::ThisBuild>
        requires(Rank == 0 && detail::ConvertsWithoutCast<X, T>)
    BasicTensor(X value) : BasicTensor(detail::Uninitialised{}, S()) {
        *data() = detail::adapt<T>("tensor", value);
    }

    /// From nested braces. Throws `ShapeError` if they are ragged.
    BasicTensor(detail::NestedList<T, Rank> values)
        requires(Rank > 0)
        : BasicTensor(detail::Uninitialised{}, S(detail::extents_of_list<Rank>(values))) {
        detail::copy_list<Rank>(values, shape_.extents().data(), data());
    }

    /// Evaluates `e`, where that lives. Throws `ShapeError` if its shape clashes with a static extent.
    template <Expression E, class Build = detail::ThisBuild>
        requires(E::rank == Rank && detail::ConvertsWithoutCast<E, T>)
    BasicTensor(const E& e) : BasicTensor(detail::Uninitialised{}, checked(e.shape()), detail::place_of(e)) {
        detail::assign_row_major(elements(), shape_, e, place_);
    }

    BasicTensor(const BasicTensor& other) : BasicTensor(detail::Uninitialised{}, other.shape_, other.place_) {
        detail::assign_row_major(elements(), shape_, other, place_);
    }

    /// Leaves `other` empty or, if its shape is static, throwing `ValueError` until it is assigned to.
    BasicTensor(BasicTensor&& other) noexcept
        : shape_(std::exchange(other.shape_, S())),
          storage_(std::move(other.storage_)),
          place_(other.place_) {}

    ~BasicTensor() = default;

    /// Takes the shape of an expression of equal rank; broadcasts a lower rank or a scalar.
    template <detail::Assignable<T, Rank> X, class Build = detail::ThisBuild>
    BasicTensor& operator=(const X& x) & {
        assign<Build>(x);
        return *this;
    }
    template <detail::Assignable<T, Rank> X = BasicTensor, class Build = detail::ThisBuild>
    WEFT_WRITES_TO_TEMPORARY BasicTensor& operator=(const X& x) && {
        return *this = x;
    }
    BasicTensor& operator=(const BasicTensor& other) & {
        if (this != &other) assign<void>(other);
        return *this;
    }
    /// Copies the elements if the shape and the place stay, and something shares this tensor's storage.
    BasicTensor& operator=(BasicTensor&& other) & noexcept {
        if (this == &other) return *this;
        if (shape_ != other.shape_ || place_ != other.place_ || storage_.use_count() <= 1 ||
            !other.storage_) {
            shape_ = std::exchange(other.shape_, S());
            storage_ = std::move(other.storage_);
            place_ = other.place_;
        } else if (place_ == detail::Place::device) {
            detail::copy_on_device(elements(), other.elements(), shape_.size() * Index{sizeof(T)});
        } else {
            std::copy(other.begin(), other.end(), begin());
        }
        return *this;
    }

    /// Exchanges the storage. What was built on either tensor stays with the storage it had.
    friend void swap(BasicTensor& a, BasicTensor& b) noexcept { a.swap(b); }
    void swap(BasicTensor& other) noexcept {
        std::swap(shape_, other.shape_);
        storage_.swap(other.storage_);
        std::swap(place_, other.place_);
    }

    const S& shape() const { return shape_; }
    /// In elements.
    std::array<Index, Rank> strides() const { return detail::row_major_strides(shape_.extents()); }

    /// These, and so `x(i, j)`, throw `DeviceError` on the GPU.
    T* data() { return host_elements(); }
    const T* data() const { return host_elements(); }
    T* begin() { return data(); }
    T* end() { return data() + shape_.size(); }
    const T* begin() const { return data(); }
    const T* end() const { return data() + shape_.size(); }

    friend detail::Access<Rank> access_of(const BasicTensor& tensor) {
        return {detail::memory_source(tensor.elements(), tensor.storage_, tensor.place_), tensor.strides()};
    }

private:
    template <class Other>
    static S checked(const Other& shape) {
        detail::check_same_shape<Other, S>();
        return S(shape.extents());
    }

    T* elements() const {
        if constexpr (S::is_static && S().size() > 0) {
            if (!storage_) detail::fail_moved_from();
        }
        return static_cast<T*>(storage_.get());
    }

    T* host_elements() const {
        if (place_ == detail::Place::device) detail::fail_device_access();
        return elements();
    }

    template <class Build, class X>
    void assign(const X& x) {
        if constexpr (detail::rank_of<X> == Rank) {
            detail::check_same_shape<detail::ShapeOf<X>, S>();
        } else {
            detail::check_broadcasts_to<detail::ShapeOf<X>, S>();
        }
        S shape = shape_;
        if constexpr (detail::rank_of<X> == Rank) {
            if (shape != detail::shape_of(x)) shape = S(detail::shape_of(x).extents());
        }
        if (storage_ && shape == shape_) return detail::assign_row_major(elements(), shape_, x, place_);
        BasicTensor other(detail::Uninitialised{}, shape, place_);
        detail::assign_row_major(other.elements(), shape, x, place_);
        swap(other);
    }

    S shape_;
    std::shared_ptr<void> storage_;
    detail::Place place_ = detail::Place::host;
};

/// A tensor each of whose extents is a number or `dyn`.
template <class T, Index... Extents>
using Tensor = BasicTensor<T, sizeof...(Extents), Shape<Extents...>>;

/// A tensor whose extents are all known at run time only.
template <class T, std::size_t Rank>
using Array = BasicTensor<T, Rank, detail::DynamicShape<Rank>>;

namespace detail {

template <class T, class S>
using TensorOf = BasicTensor<T, S::rank, S>;

template <class X>
inline constexpr bool is_tensor = false;
template <class T, std::size_t Rank, class S>
inline constexpr bool is_tensor<BasicTensor<T, Rank, S>> = true;

template <class X>
concept AnyTensor = is_tensor<std::remove_cvref_t<X>>;

/// What a forwarding reference deduces for a tensor that is about to be destroyed.
template <class X>
concept TemporaryTensor = is_tensor<X>;

}  // namespace detail
}  // namespace weft
