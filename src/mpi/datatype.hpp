// Describes a box of an array to MPI, which then moves it with no copy of Weft's.
#pragma once

#include <utility>
#include <weft/engine/mpi.hpp>

namespace weft::detail {

/// The most that one count of MPI's holds, since it is an `int`. Tests lower it.
WEFT_EXPORT extern Index largest_mpi_count;

/// Owns an MPI datatype.
class Datatype {
public:
    explicit Datatype(MPI_Datatype handle) : handle_(handle) {}
    Datatype(Datatype&& other) noexcept : handle_(std::exchange(other.handle_, MPI_DATATYPE_NULL)) {}
    Datatype& operator=(Datatype other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Datatype();

    MPI_Datatype handle() const { return handle_; }

private:
    MPI_Datatype handle_;
};

/// The indices from `start` on, `extents` of them along each axis.
struct IndexBox {
    PerAxis start;
    PerAxis extents;
};

/// The committed type of `part` of a row-major array that holds `whole`. `part` is not empty.
Datatype datatype_of(const IndexBox& part, const IndexBox& whole, Index element_size);

}  // namespace weft::detail
