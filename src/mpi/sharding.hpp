// Which process holds which part of a sharded array.
#pragma once

#include "mpi/datatype.hpp"
#include "mpi/team.hpp"

namespace weft::detail {

/// The part of the whole array that `process` owns. Empty blocks come last.
IndexBox block_of(const Sharding& sharding, int process);

/// What this process stores: its block and its halos.
IndexBox stored_box(const Sharding& sharding);

/// A call on such an array, which is the same on all processes only if the array's shape and options are.
CollectiveCall call_on(const char* operation, const Sharding& sharding, std::string_view other_settings = "");

/// Checks the options of `wanted`, and works out this process's block. Does not communicate.
std::shared_ptr<const Sharding> completed(const char* operation, Sharding wanted);

/// `axis` counted from the start, if the array has it.
inline Index from_start(Index axis, Index rank) { return axis < 0 && axis >= -rank ? axis + rank : axis; }

}  // namespace weft::detail
