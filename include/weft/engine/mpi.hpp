// The functions of the library weft-mpi, and the plain types that they take.
#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>
#include <weft/engine/parameters.hpp>

namespace weft {

/// How a `Sharded` array is cut.
struct ShardOptions {
    Index axis = 0;         ///< A negative one counts from the end.
    Index halo = 0;         ///< The spare indices on each side of a block, along that axis.
    bool periodic = false;  ///< Whether the last block and the first are neighbours.
};

/// How `all_reduce` combines the elements of the processes.
enum class Combine : std::uint8_t { sum, min, max };

namespace detail {

class Team;
class Datatype;

/// All of a sharded array but its elements.
struct Sharding {
    std::shared_ptr<const Team> team;
    ElementType type;
    PerAxis extents;
    ShardOptions options;  // with an axis from 0

    // These are of this process's block.
    Index first = 0;
    PerAxis local_extents{};
    PerAxis stored_extents{};                // with the halos
    std::shared_ptr<const Datatype> edge{};  // one halo, or null if there is nothing to exchange
};

struct Shard {
    std::shared_ptr<const Sharding> sharding;
    std::shared_ptr<void> stored;
};

// In each of these, `stored` is this process's block with its halos, in row-major order.

WEFT_EXPORT Shard make_shard(MPI_Comm communicator, ElementType type, const PerAxis& extents,
                             const ShardOptions& options);
WEFT_EXPORT void exchange_halos(const Sharding& sharding, void* stored);
WEFT_EXPORT Shard resharded(const Sharding& sharding, const void* stored, Index axis);
WEFT_EXPORT std::shared_ptr<void> gathered(const Sharding& sharding, const void* stored);
WEFT_EXPORT void read_shard(const std::filesystem::path& path, const Sharding& sharding, void* stored,
                            bool may_cast);
WEFT_EXPORT void write_shard(const std::filesystem::path& path, const Sharding& sharding, const void* stored);

/// `write` fills a new row-major array with this process's elements. If it throws, every process does.
WEFT_EXPORT std::shared_ptr<void> reduced_over_processes(MPI_Comm communicator, Combine combine,
                                                         ElementType type, const PerAxis& extents,
                                                         const std::function<void(void*)>& write);
WEFT_EXPORT void reduce_over_processes(MPI_Comm communicator, Combine combine, ElementType type,
                                       const NamedTensors& list);

}  // namespace detail
}  // namespace weft
