// Moves the elements of a sharded array to the processes that want them: `reshard` and `all_gather`.
#include <algorithm>
#include <optional>
#include <vector>
#include <weft/engine/memory.hpp>

#include "mpi/sharding.hpp"
#include "run/evaluate.hpp"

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

/// `part` of the row-major array at `elements`, which holds `stored`.
Operand operand_of(const IndexBox& part, const IndexBox& stored, ElementType type, const void* elements) {
    Operand operand{{{}, elements, 0, Source::Kind::memory, type, static_cast<std::uint8_t>(size_of(type))},
                    part.extents,
                    part.extents};
    Index stride = 1;
    for (Index axis = operand.rank(); axis-- > 0; stride *= stored.extents[axis]) {
        operand.strides[axis] = stride;
        operand.source.offset += (part.start[axis] - stored.start[axis]) * stride;
    }
    return operand;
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
    /// Each process wants the box `wanted_by(process)`. This one stores `destination_box` at `destination`.
    /// Copies what stays on this process, which MPI would pass through a buffer on one thread.
    Redistribution(const Sharding& from, const void* source, const std::function<IndexBox(int)>& wanted_by,
                   const IndexBox& destination_box, void* destination)
        : team_(*from.team), source_(source), destination_(destination) {
        const int self = team_.process();
        const IndexBox source_box = stored_box(from), held = block_of(from, self), wanted = wanted_by(self);
        const IndexBox nothing{{0}, {0}};
        for (int other = 0; other < team_.size(); ++other) {
            sent_.add(other == self ? nothing : intersection(held, wanted_by(other)), source_box, from.type);
            received_.add(other == self ? nothing : intersection(block_of(from, other), wanted),
                          destination_box, from.type);
        }
        if (const IndexBox kept = intersection(held, wanted); !kept.extents.contains(0)) {
            const Assignment copy = assignment_to(operand_of(kept, destination_box, from.type, destination),
                                                  operand_of(kept, source_box, from.type, source));
            evaluate({&copy, 1});
        }
    }

    void send_and_receive() const {
        check_mpi(MPI_Alltoallw(source_, sent_.counts.data(), sent_.displacements.data(),
                                sent_.handles.data(), destination_, received_.counts.data(),
                                received_.displacements.data(), received_.handles.data(),
                                team_.communicator()));
    }

private:
    const Team& team_;
    const void* source_;
    void* destination_;
    Parts sent_;
    Parts received_;
};

}  // namespace

Shard resharded(const Sharding& sharding, const void* stored, Index axis) {
    constexpr const char* operation = "reshard";
    Sharding wanted{sharding.team, sharding.type, sharding.extents, sharding.options};
    wanted.options.axis = from_start(axis, sharding.extents.size());
    Shard shard;
    std::optional<Redistribution> redistribution;
    sharding.team->agree(call_on(operation, sharding, text_of(" to axis ", wanted.options.axis)), [&] {
        shard.sharding = completed(operation, wanted);
        const Sharding& to = *shard.sharding;
        // Only halos are not overwritten.
        shard.stored = (to.options.halo > 0 ? allocate_zeros : allocate)(
            to.stored_extents.product(), static_cast<std::size_t>(size_of(to.type)));
        const auto new_block = [&](int process) { return block_of(to, process); };
        redistribution.emplace(sharding, stored, new_block, stored_box(to), shard.stored.get());
    });
    redistribution->send_and_receive();
    return shard;
}

std::shared_ptr<void> gathered(const Sharding& sharding, const void* stored) {
    const IndexBox whole{PerAxis(sharding.extents.size(), 0), sharding.extents};
    std::shared_ptr<void> result;
    std::optional<Redistribution> redistribution;
    sharding.team->agree(call_on("all_gather", sharding), [&] {
        result = allocate(whole.extents.product(), static_cast<std::size_t>(size_of(sharding.type)));
        const auto everything = [&](int) { return whole; };
        redistribution.emplace(sharding, stored, everything, whole, result.get());
    });
    redistribution->send_and_receive();
    return result;
}

}  // namespace weft::detail
