// One statement of a schedule, ready to run, and what it reads and writes.
#pragma once

#include <string>

#include "program/overlap.hpp"
#include "run/evaluate.hpp"

namespace weft::detail {

class PlannedStatement {
public:
    /// Throws `ValueError` if destinations overlap.
    explicit PlannedStatement(std::span<const Assignment> assignments);

    void run(KeptMemory& memory);

    /// Why it must wait for `earlier`; empty if it need not.
    std::string conflict_with(const PlannedStatement& earlier) const;

    double serial_cycles() const { return executable_ ? executable_->serial_cycles() : 0; }
    bool uses_device() const;
    std::string description() const;

    std::vector<Footprint> read, written;

private:
    std::vector<Assignment> assignments_;  // which keep their storage alive
    std::shared_ptr<const Executable> executable_;
    std::vector<Index> slots_;
    std::vector<Word> constants_;
    bool may_be_small_ = true;
    std::unique_ptr<PlannedStatement> host_part_;  // if the destinations are in both places
};

}  // namespace weft::detail
