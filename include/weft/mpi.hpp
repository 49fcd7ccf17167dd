// Weft with arrays that are cut across MPI processes, which need the library weft-mpi.
//
// What is called collective here must be called by every process of the communicator, in one order. If the
// processes' shapes differ it throws `ShapeError`, and if other arguments do, `ValueError`. Those and all
// other errors are thrown on every process.
#pragma once

#include <weft/engine/mpi.hpp>
#include <weft/weft.hpp>

namespace weft {

/// An array that is cut along one axis into a block for each process. A copy has elements of its own.
template <Element T, std::size_t Rank>
    requires(Rank > 0)
class Sharded {
    using S = detail::DynamicShape<Rank>;

public:
    using value_type = T;
    static constexpr std::size_t rank = Rank;

    /// Zeros; collective. Throws `ShapeError` if there is no such axis, and `ValueError` for a halo that is
    /// negative, or wider than a block that is not empty.
    template <AnyShape Global>
        requires(Global::rank == Rank)
    Sharded(MPI_Comm communicator, const Global& global, const ShardOptions& options = {})
        : Sharded(detail::make_shard(communicator, detail::element_type_of<T>(), global.extents(), options)) {
    }

    explicit Sharded(detail::Shard shard)
        : stored_(detail::Unchecked{}, shape_from(shard.sharding->stored_extents), std::move(shard.stored)),
          sharding_(std::move(shard.sharding)) {}

    /// The shape of the whole array.
    S shape() const { return shape_from(sharding_of(*this).extents); }
    /// The index in the whole array, along the axis that is cut, at which this process's block starts.
    Index first() const { return sharding_of(*this).first; }

    /// A view of this process's block.
    ArrayView<T, Rank> local() { return without_halo<T>(); }
    ArrayView<const T, Rank> local() const { return without_halo<const T>(); }

    /// The same with a halo before and after it, even if the block is empty.
    ArrayView<T, Rank> with_halo() { return stored_; }
    ArrayView<const T, Rank> with_halo() const { return stored_; }

    /// Fills the halos from the neighbouring blocks; collective, but waits for those alone. Halos beyond the
    /// ends of an axis that is not periodic, and those of an empty block, are left as they are.
    void exchange() { detail::exchange_halos(sharding_of(*this), stored_.data()); }

    /// Exchanges the storage, as that of tensors does.
    friend void swap(Sharded& a, Sharded& b) noexcept {
        a.sharding_.swap(b.sharding_);
        a.stored_.swap(b.stored_);
    }

    friend const detail::Sharding& sharding_of(const Sharded& u) {
        if (!u.sharding_) detail::fail_moved_from();
        return *u.sharding_;
    }

private:
    static S shape_from(const detail::PerAxis& extents) { return S(extents.to_array<Rank>()); }

    template <class Viewed>
    ArrayView<Viewed, Rank> without_halo() const {
        const detail::Sharding& sharding = sharding_of(*this);
        const auto axis = static_cast<std::size_t>(sharding.options.axis);
        detail::Access<Rank> access = access_of(stored_);
        if (stored_.size() > 0) access.source.offset += sharding.options.halo * access.strides[axis];
        return {shape_from(sharding.local_extents), std::move(access)};
    }

    Array<T, Rank> stored_;  // first, so that an assignment that finds no memory for it changes nothing
    std::shared_ptr<const detail::Sharding> sharding_;
};

/// The same array cut along `axis`, with the other options of `u` and halos of zeros; collective. Throws as
/// the constructor does.
template <Element T, std::size_t Rank>
[[nodiscard]] Sharded<T, Rank> reshard(const Sharded<T, Rank>& u, Index axis) {
    return Sharded<T, Rank>(detail::resharded(sharding_of(u), u.with_halo().data(), axis));
}

/// The whole array in a new tensor, on every process; collective.
template <Element T, std::size_t Rank>
[[nodiscard]] Array<T, Rank> all_gather(const Sharded<T, Rank>& u) {
    return {detail::Unchecked{}, u.shape(), detail::gathered(sharding_of(u), u.with_halo().data())};
}

/// Reads each process's block from one file, and leaves the halos; collective. Throws as `load_npy` of a
/// tensor does, and `ShapeError` unless the file has the shape of `u`.
template <Element T, std::size_t Rank>
void load_npy(const std::filesystem::path& path, Sharded<T, Rank>& u) {
    detail::read_shard(path, sharding_of(u), u.with_halo().data(), false);
}

/// The same from any element type.
template <Element T, std::size_t Rank>
void load_npy(const std::filesystem::path& path, Sharded<T, Rank>& u, AllowCast) {
    detail::read_shard(path, sharding_of(u), u.with_halo().data(), true);
}

/// Writes each process's block to one file; collective. Throws as `save_npy` of an expression does.
template <Element T, std::size_t Rank>
void save_npy(const std::filesystem::path& path, const Sharded<T, Rank>& u) {
    detail::write_shard(path, sharding_of(u), u.with_halo().data());
}

inline namespace WEFT_BUILD {

/// A new tensor in which the processes' `e` are combined element by element; collective. Throws `ValueError`
/// for a sum of `bool`s, and for the least or greatest of complex numbers.
template <Expression E>
[[nodiscard]] auto all_reduce(MPI_Comm communicator, const E& e, Combine combine) {
    using T = detail::ValueOf<E>;
    const auto write = [&](void* elements) {
        detail::assign_row_major(static_cast<T*>(elements), e.shape(), e);
    };
    return detail::TensorOf<T, detail::ShapeOf<E>>(
        detail::Unchecked{}, e.shape(),
        detail::reduced_over_processes(communicator, combine, detail::element_type_of<T>(),
                                       e.shape().extents(), write));
}

/// The same of one value, in a tensor of rank 0.
template <Element T>
[[nodiscard]] Tensor<T> all_reduce(MPI_Comm communicator, T value, Combine combine) {
    return all_reduce(communicator, Tensor<T>(value), combine);
}

/// The same of each tensor, in place. Every process must have the same names, in the same order.
template <Element T>
void all_reduce(MPI_Comm communicator, const Parameters<T>& parameters, Combine combine) {
    detail::reduce_over_processes(communicator, combine, detail::element_type_of<T>(), list_of(parameters));
}

}  // namespace WEFT_BUILD
}  // namespace weft
