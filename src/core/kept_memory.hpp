// Memory for temporaries and scratch, which grows as needed and serves again.
#pragma once

#include <weft/engine/memory.hpp>

namespace weft::detail {

class KeptMemory {
public:
    /// What it held before is lost.
    std::byte* at_least(Index bytes) {
        if (bytes > size_) {
            *this = {};
            block_ = allocate(bytes, 1);
            size_ = bytes;
        }
        return static_cast<std::byte*>(block_.get());
    }

    Index size() const { return size_; }

private:
    std::shared_ptr<void> block_;
    Index size_ = 0;
};

}  // namespace weft::detail
