// The rewrites that every program goes through, in this order, before a back end plans it.
#pragma once

#include "program/program.hpp"

namespace weft::detail {

/// Whether values are shared in and with `stage`. Never those of the user's code, which may count its calls.
bool may_share_values(const Stage& stage);

/// Where a fold alone reads a join, and reduces along it, folds each piece instead. Only for the CPU.
void fold_joins_by_pieces(Program& program);

/// Lets each formula compute once what it holds several times. Only for the CPU.
void share_within_formulas(Program& program);

/// Lets each map of `Role::inlined` join the formula of the map or the fold that alone reads it.
void inline_maps(Program& program);

/// A copy with a map for each costly value that several formulas hold, if there is any. Only for the CPU,
/// which takes it if those maps fuse.
std::optional<Program> with_shared_maps(const Program& program);

/// Where a stage reads several axes of another as one, gives it those axes, along which the two can fuse.
void split_flat_reads(Program& program);

/// Makes a map of each formula that overlapping windows repeat, where that pays. Only for the CPU.
void compute_under_windows(Program& program);

/// Makes a map of each costly part of a formula that a broadcast repeats.
void hoist_from_broadcasts(Program& program, bool is_for_cpu);

/// Gives the stages as few axes as their arrays allow. Only for the CPU.
void merge_adjoining_axes(Program& program);

/// Where it pays, splits a fold whose innermost reduced axes are short, and which reduces outer ones too.
/// Only for the CPU.
void fold_short_runs_last(Program& program);

/// Lets stages write their destinations themselves, and orders all so that each sees the old values.
void place_outputs(Program& program);

/// Gives each reader of the `nodes` its own copy of that, and of all beneath it whose result has at least
/// `bytes`. False if it changed nothing. A back end may ask for it, if they would take too much memory.
bool recompute_for_each_reader(Program& program, std::span<const Index> nodes, Index bytes);

}  // namespace weft::detail
