// Builds MPI datatypes of any size from counts that fit in an `int`.
#include "mpi/datatype.hpp"

#include <limits>

#include "mpi/team.hpp"

namespace weft::detail {
namespace {

/// `count` of `item`, `byte_stride` apart.
Datatype repeated(MPI_Datatype item, Index count, Index byte_stride) {
    MPI_Datatype result = MPI_DATATYPE_NULL;
    if (count > largest_mpi_count) {
        const Index groups = count / largest_mpi_count, group_bytes = largest_mpi_count * byte_stride;
        const Datatype group = repeated(item, largest_mpi_count, byte_stride);
        Datatype most = repeated(group.handle(), groups, group_bytes);
        if (count % largest_mpi_count == 0) return most;
        const Datatype rest = repeated(item, count % largest_mpi_count, byte_stride);
        const int lengths[] = {1, 1};
        const MPI_Aint offsets[] = {0, groups * group_bytes};
        const MPI_Datatype parts[] = {most.handle(), rest.handle()};
        check_mpi(MPI_Type_create_struct(2, lengths, offsets, parts, &result));
    } else if (item == MPI_BYTE) {
        check_mpi(MPI_Type_contiguous(static_cast<int>(count), item, &result));
    } else {
        check_mpi(MPI_Type_create_hvector(static_cast<int>(count), 1, byte_stride, item, &result));
    }
    return Datatype(result);
}

}  // namespace

Index largest_mpi_count = std::numeric_limits<int>::max();

Datatype::~Datatype() {
    if (handle_ != MPI_DATATYPE_NULL && !is_finalised()) MPI_Type_free(&handle_);
}

Datatype datatype_of(const IndexBox& part, const IndexBox& whole, Index element_size) {
    // The last axes make one run of bytes, as far as the first that the part does not span.
    Index axis = part.extents.size() - 1;
    Index byte_stride = element_size;
    for (; axis > 0 && part.extents[axis] == whole.extents[axis]; --axis) byte_stride *= whole.extents[axis];
    Datatype type = repeated(MPI_BYTE, part.extents[axis] * byte_stride, 1);
    MPI_Aint offset = (part.start[axis] - whole.start[axis]) * byte_stride;
    while (axis > 0) {
        byte_stride *= whole.extents[axis--];
        if (part.extents[axis] > 1) type = repeated(type.handle(), part.extents[axis], byte_stride);
        offset += (part.start[axis] - whole.start[axis]) * byte_stride;
    }

    // The type carries the offset, since the displacements of MPI_Alltoallw are `int`s too.
    MPI_Datatype placed = MPI_DATATYPE_NULL;
    check_mpi(MPI_Type_create_hindexed_block(1, 1, &offset, type.handle(), &placed));
    check_mpi(MPI_Type_commit(&placed));
    return Datatype(placed);
}

}  // namespace weft::detail
