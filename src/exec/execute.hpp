// Runs a plan.
#pragma once

#include "plan/plan.hpp"

namespace weft::detail {

/// Memory for temporaries and scratch, which grows as needed and can be used again.
class Memory {
public:
    std::byte* at_least(Index bytes);
    Index size() const { return size_; }

private:
    std::shared_ptr<void> block_;
    Index size_ = 0;
};

/// Gets all the memory that it needs before it writes anything.
void execute(const Plan& plan, Memory& memory);

}  // namespace weft::detail
