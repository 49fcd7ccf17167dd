// The stage that reads a table at the positions that another operand holds.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

/// The inputs are the table, which the one inner axis runs along, and the indices.
class GatherStage : public Stage {
public:
    GatherStage(const char* stage_name, const PerAxis& result, const Operand& table, Index table_axis,
                const PerAxis& table_strides, const Operand& indices, const void* fill);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    bool same_work(const Stage& other) const override;

    bool fills() const { return fills_; }

private:
    template <Index Size>
    void gather_row(Index count, Index out, Index table, Index indices, const Work& work, Index along) const;

    Index axis_;
    bool fills_;
    std::array<std::byte, 16> fill_{};
};

/// Throws `IndexError` for `index`, which is unsigned if `type` says so.
[[noreturn]] void fail_index(const char* operation, Index index, ElementType type, Index axis, Index extent);

/// `index` counted from the front; not below `extent`, as an unsigned number, if it is out of range.
inline std::uint64_t from_front(Index index, Index wrap) {
    return static_cast<std::uint64_t>(index < 0 ? index + wrap : index);
}

}  // namespace weft::detail
