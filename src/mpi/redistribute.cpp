// Moves the elements of a sharded array to the processes that want them: `reshard` and `all_gather`.
#include <algorithm>
#include <vector>
#include <weft/engine/memory.hpp>

#include "mpi/sharding.hpp"

namespace weft::detail {
namespace {

IndexBox intersection(const IndexBox& a, const IndexBox& b) {
    IndexBox both;
    for (Index axis = 0; axis < a.extents.size(); ++axis) {
        const Index start = std::max(a.start[axis], b.start[axis]);
        const Index stop = std::min(a.start[axis] + a.extents[axis], b.start[axis] + b.extents[axis]);
        both.start.push_back(start);
        both.extents.push_back(std::max<Index>(stop - start, 0));
    }
    return both;
}

/// One side of MPI_Alltoallw: for each process, a part of the array that this one stores.
struct Parts {
    std::vector<int> counts;
    std::vector<int> displacements;
    std::vector<MPI_Datatype> handles;
    std::vector<Datatype> owned;

    void add(const IndexBox& part, const IndexBox& stored, ElementType type) {
        const bool empty = part.extents.contains(0);
        if (!empty) owned.push_back(datatype_of(part, stored, size_of(type)));
        counts.push_back(empty ? 0 : 1);
        displacements.push_back(0);
        handles.push_back(empty ? MPI_BYTE : owned.back().handle());
    }
};

class Redistribution {
public:
    /// Each process wants the box `wanted_by(process)`, and this one will store it within `destination`.
    void plan(const Sharding& from, const std::function<IndexBox(int)>& wanted_by,
              const IndexBox& destination) {
        const int self = from.team->process();
        const IndexBox source = stored_box(from), held = block_of(from, self), wanted = wanted_by(self);
        for (int other = 0; other < from.team->size(); ++other) {
            sent_.add(intersection(held, wanted_by(other)), source, from.type);
            received_.add(intersection(block_of(from, other), wanted), destination, from.type);
        }
    }

    void run(const Team& team, const void* source, void* destination) const {
        check_mpi(MPI_Alltoallw(source, sent_.counts.data(), sent_.displacements.data(), sent_.handles.data(),
                                destination, received_.counts.data(), received_.displacements.data(),
                                received_.handles.data(), team.communicator()));
    }

private:
    Parts sent_;
    Parts received_;
};

}  // namespace

Shard resharded(const Sharding& sharding, const void* stored, Index axis) {
    constexpr const char* operation = "reshard";
    Sharding wanted{sharding.team, sharding.type, sharding.extents, sharding.options};
    wanted.options.axis = from_start(axis, sharding.extents.size());
    Shard shard;
    Redistribution redistribution;
    sharding.team->agree(call_on(operation, sharding, text_of(" to axis ", wanted.options.axis)), [&] {
        shard.sharding = completed(operation, wanted);
        const Sharding& to = *shard.sharding;
        // Only halos are not overwritten.
        shard.stored = (to.options.halo > 0 ? allocate_zeros : allocate)(
            to.stored_extents.product(), static_cast<std::size_t>(size_of(to.type)));
        redistribution.plan(
            sharding, [&](int process) { return block_of(to, process); }, stored_box(to));
    });
    redistribution.run(*sharding.team, stored, shard.stored.get());
    return shard;
}

std::shared_ptr<void> gathered(const Sharding& sharding, const void* stored) {
    const IndexBox whole{PerAxis(sharding.extents.size(), 0), sharding.extents};
    std::shared_ptr<void> result;
    Redistribution redistribution;
    sharding.team->agree(call_on("all_gather", sharding), [&] {
        result = allocate(whole.extents.product(), static_cast<std::size_t>(size_of(sharding.type)));
        redistribution.plan(
            sharding, [&](int) { return whole; }, whole);
    });
    redistribution.run(*sharding.team, stored, result.get());
    return result;
}

}  // namespace weft::detail
