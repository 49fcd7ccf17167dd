// Views: strided windows on a tensor's storage or on the caller's memory.
#pragma once

#include <ranges>
#include <weft/arrays/inline_tensor.hpp>
#include <weft/arrays/strided_iterator.hpp>
#include <weft/arrays/tensor.hpp>

namespace weft {
namespace detail {

/// The element type, const or not, through which `X` lets its data be reached.
template <class X>
using PointeeOf = std::remove_pointer_t<decltype(std::declval<X&>().data())>;

/// Stored data, or an inline tensor that has a name and so can be borrowed.
template <class X>
concept Viewable = Stored<X> || (AnyInlineTensor<X> && std::is_lvalue_reference_v<X>);

template <class X>
concept Writable = Viewable<X> && !std::is_const_v<PointeeOf<X>>;

template <class X, class T, class S>
concept ViewableAs =
    Viewable<X> && (std::same_as<PointeeOf<X>, T> || std::same_as<const PointeeOf<X>, T>)&&may_be_equal(
                       ShapeOf<X>::static_extents, S::static_extents);

template <AnyInlineTensor X>
Access<X::rank> access_of(const X& x) {
    return {memory_source(x.data(), {}), x.strides()};
}

}  // namespace detail

/// Spell it `View<T, Extents...>` or `ArrayView<T, Rank>`. Writable unless `T` is const.
template <ViewElement T, std::size_t Rank, AnyShape S>
    requires(S::rank == Rank)
class BasicView : public detail::ArrayBase<BasicView<T, Rank, S>, std::remove_const_t<T>, S> {
    static constexpr bool writable = !std::is_const_v<T>;

public:
    using is_stored = void;
    using iterator = detail::StridedIterator<T, Rank>;

    BasicView(const S& shape, detail::Access<Rank> access) : shape_(shape), access_(std::move(access)) {}

    /// Views a tensor or another view. Throws `ShapeError` if its shape clashes with a static extent.
    template <detail::ViewableAs<T, S> X>
        requires(!std::same_as<std::remove_cvref_t<X>, BasicView>)
    BasicView(X&& x) : shape_(x.shape()), access_(access_of(x)) {}  // NOLINT(*-forwarding-reference-overload)

    BasicView(const BasicView&) = default;
    ~BasicView() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator): like std::span, a const view is still writable

    /// Broadcasts `x` into the viewed elements. Throws `ShapeError` if it does not fit, and
    /// `ValueError` if the view reaches one element by two indices.
    template <detail::Assignable<std::remove_const_t<T>, Rank> X, class Build = detail::ThisBuild>
        requires writable
    const BasicView& operator=(const X& x) const {
        detail::check_broadcasts_to<detail::ShapeOf<X>, S>();
        detail::assign_through<T>(access_, shape_.extents(), x);
        return *this;
    }
    /// Copies the elements; see `rebind`.
    const BasicView& operator=(const BasicView& other) const  // NOLINT(bugprone-unhandled-self-assignment)
        requires writable
    {
        return operator=<BasicView>(other);
    }
    const BasicView& operator=(const BasicView&) const
        requires(!writable)
    = delete;

    // NOLINTEND(misc-unconventional-assign-operator)

    /// Makes this a view of what `other` views.
    void rebind(const BasicView& other) {
        shape_ = other.shape_;
        access_ = other.access_;
    }

    const S& shape() const { return shape_; }
    /// In elements, and of any sign.
    const std::array<Index, Rank>& strides() const { return access_.strides; }
    /// The element whose indices are all 0. Throws `DeviceError` on the GPU.
    T* data() const {
        if (access_.source.place == detail::Place::device) detail::fail_device_access();
        return static_cast<T*>(const_cast<void*>(access_.source.base)) + access_.source.offset;
    }
    iterator begin() const { return {data(), shape_.extents(), strides(), 0}; }
    iterator end() const { return {data(), shape_.extents(), strides(), shape_.size()}; }

    friend detail::Access<Rank> access_of(const BasicView& view) { return view.access_; }

    /// It could mean the elements or the views. Assign through a tensor, or `rebind`.
    friend void swap(BasicView&, BasicView&) = delete;

private:
    S shape_;
    detail::Access<Rank> access_;
};

/// A view each of whose extents is a number or `dyn`.
template <class T, Index... Extents>
using View = BasicView<T, sizeof...(Extents), Shape<Extents...>>;

/// A view whose extents are all known at run time only.
template <class T, std::size_t Rank>
using ArrayView = BasicView<T, Rank, detail::DynamicShape<Rank>>;

namespace detail {

template <class T, class S>
using ViewOf = BasicView<T, S::rank, S>;

/// A view of memory that stays valid while `owner` lives.
template <class T, class S>
ViewOf<T, S> owning_view(T* data, const S& shape, const Extents<S::rank>& strides,
                         std::shared_ptr<const void> owner, Place place = Place::host) {
    check_borrowed(data, sizeof(T), shape.extents(), strides);
    return {shape, {memory_source<std::remove_const_t<T>>(data, std::move(owner), place), strides}};
}

}  // namespace detail

/// Borrows memory, with strides in elements. Throws `ValueError` if `data` is null and needed.
template <ViewElement T, AnyShape S, std::integral Int>
auto view(T* data, const S& shape, const std::array<Int, S::rank>& strides) {
    return detail::owning_view(data, shape, detail::to_per_axis(strides).template to_array<S::rank>(), {});
}
template <ViewElement T, AnyShape S, std::size_t Count>
    requires(Count == S::rank)
auto view(T* data, const S& shape, const Index (&strides)[Count]) {
    return view(data, shape, std::to_array(strides));
}

/// Borrows row-major memory.
template <ViewElement T, AnyShape S>
auto view(T* data, const S& shape) {
    return view(data, shape, detail::row_major_strides(shape.extents()));
}

/// Borrows a `std::vector`, a `std::span` or the like. A temporary that owns its data is refused.
template <std::ranges::contiguous_range R>
    requires(!Expression<R> && std::ranges::borrowed_range<R> && Element<std::ranges::range_value_t<R>>)
auto view(R&& range) {
    return view(std::ranges::data(range), shape(std::ranges::size(range)));
}

/// Views all of a tensor, so that assigning to it never resizes. A temporary tensor is refused.
template <detail::Viewable X>
    requires(std::is_lvalue_reference_v<X> || !detail::AnyTensor<X>)
auto view(X&& x) {
    return detail::ViewOf<detail::PointeeOf<X>, detail::ShapeOf<X>>(x);
}

}  // namespace weft

/// The generic one would overwrite one view's elements with the other's, and lose them.
namespace std {  // NOLINT(cert-dcl58-cpp)
template <class T, size_t Rank, class S>
void swap(weft::BasicView<T, Rank, S>&, weft::BasicView<T, Rank, S>&) = delete;
}
