// Cuts an array into blocks, and exchanges their halos.
#include "mpi/sharding.hpp"

#include <algorithm>
#include <weft/core/shape.hpp>
#include <weft/engine/memory.hpp>

namespace weft::detail {
namespace {

/// The direction in which an edge travels. With two blocks on a periodic axis, only that tells them apart.
enum Tag : int { towards_start, towards_end };

void check_halo(const char* operation, const Sharding& sharding) {
    const auto [axis, halo, periodic] = sharding.options;
    if (halo < 0) fail<ValueError>(operation, ": the halo is ", halo, ", which is negative");
    const Index extent = sharding.extents[axis];
    const Index narrowest = std::max<Index>(extent / sharding.team->size(), 1);
    if (extent > 0 && halo > narrowest) {
        fail<ValueError>(operation, ": a halo of ", halo, " is wider than a block of ", narrowest, ": axis ",
                         axis, " of shape ", sharding.extents, " is cut for ", sharding.team->size(),
                         " processes");
    }
    if (halo > (std::numeric_limits<Index>::max() - extent) / 2) {
        fail<ShapeError>(operation, ": shape ", sharding.extents, " with a halo of ", halo,
                         " has too many elements to count");
    }
}

/// The process `step` blocks on, among those whose block is not empty.
int neighbour(const Sharding& sharding, int step) {
    const Index extent = sharding.extents[sharding.options.axis];
    const auto holders = static_cast<int>(std::min<Index>(sharding.team->size(), extent));
    const int process = sharding.team->process() + step;
    if (sharding.options.periodic) return (process + holders) % holders;
    return process >= 0 && process < holders ? process : MPI_PROC_NULL;
}

}  // namespace

IndexBox block_of(const Sharding& sharding, int process) {
    const Index axis = sharding.options.axis;
    const Index least = sharding.extents[axis] / sharding.team->size();
    const Index longer_blocks = sharding.extents[axis] % sharding.team->size();
    IndexBox block{PerAxis(sharding.extents.size(), 0), sharding.extents};
    block.start[axis] = process * least + std::min<Index>(process, longer_blocks);
    block.extents[axis] = least + (process < longer_blocks ? 1 : 0);
    return block;
}

IndexBox stored_box(const Sharding& sharding) {
    IndexBox box = block_of(sharding, sharding.team->process());
    box.start[sharding.options.axis] -= sharding.options.halo;
    box.extents[sharding.options.axis] += 2 * sharding.options.halo;
    return box;
}

CollectiveCall call_on(const char* operation, const Sharding& sharding, std::string_view other_settings) {
    const auto [axis, halo, periodic] = sharding.options;
    return {operation, text_of(sharding.extents),
            text_of(name_of(sharding.type), " {.axis = ", axis, ", .halo = ", halo,
                    ", .periodic = ", periodic ? "true}" : "false}", other_settings)};
}

std::shared_ptr<const Sharding> completed(const char* operation, Sharding wanted) {
    const Index axis = wanted.options.axis, rank = wanted.extents.size();
    if (axis < 0 || axis >= rank) fail_bad_axis(operation, axis, rank);
    check_halo(operation, wanted);
    const IndexBox block = block_of(wanted, wanted.team->process()), stored = stored_box(wanted);
    check_extents(stored.extents);
    wanted.first = block.start[axis];
    wanted.local_extents = block.extents;
    wanted.stored_extents = stored.extents;
    if (Index bytes = 0; __builtin_mul_overflow(stored.extents.product(), size_of(wanted.type), &bytes)) {
        fail<ShapeError>(operation, ": a block of shape ", stored.extents, " is more than any memory holds");
    }
    if (wanted.options.halo > 0 && !block.extents.contains(0)) {
        IndexBox edge = stored;
        edge.extents[axis] = wanted.options.halo;
        wanted.edge = std::make_shared<Datatype>(datatype_of(edge, stored, size_of(wanted.type)));
    }
    return std::make_shared<Sharding>(std::move(wanted));
}

Shard make_shard(MPI_Comm communicator, ElementType type, const PerAxis& extents,
                 const ShardOptions& options) {
    constexpr const char* operation = "Sharded";
    Sharding wanted{Team::of(operation, communicator), type, extents, options};
    wanted.options.axis = from_start(options.axis, extents.size());
    Shard shard;
    wanted.team->agree(call_on(operation, wanted), [&] {
        shard.sharding = completed(operation, wanted);
        shard.stored =
            allocate_zeros(shard.sharding->stored_extents.product(), static_cast<std::size_t>(size_of(type)));
    });
    return shard;
}

void exchange_halos(const Sharding& sharding, void* stored) {
    const MPI_Comm communicator = sharding.team->communicator();
    if (!sharding.edge) return;
    const auto [axis, halo, periodic] = sharding.options;
    const Index count = sharding.local_extents[axis];
    const Index byte_stride =
        sharding.extents.part(axis + 1, sharding.extents.size()).product() * size_of(sharding.type);
    const auto at = [&](Index index) { return static_cast<char*>(stored) + index * byte_stride; };
    const MPI_Datatype edge = sharding.edge->handle();
    const int before = neighbour(sharding, -1), after = neighbour(sharding, 1);

    MPI_Request requests[4];
    check_mpi(MPI_Irecv(at(0), 1, edge, before, towards_end, communicator, &requests[0]));
    check_mpi(MPI_Irecv(at(halo + count), 1, edge, after, towards_start, communicator, &requests[1]));
    check_mpi(MPI_Isend(at(halo), 1, edge, before, towards_start, communicator, &requests[2]));
    check_mpi(MPI_Isend(at(count), 1, edge, after, towards_end, communicator, &requests[3]));
    MPI_Status statuses[std::size(requests)];
    check_mpi(MPI_Waitall(std::size(requests), requests, statuses));
}

}  // namespace weft::detail
