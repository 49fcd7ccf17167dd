// The stage that adds values into its result at the positions that another operand holds.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

struct ScatterOptions {
    const char* name;
    Index axis;              // of the result, which the indices run along
    bool skips_bad = false;  // an index outside [0, extent) adds nothing
    bool in_place = false;   // adds to what the destination holds, and not to zeros
};

/// Each thread owns a part of the result, and adds in the order of the inner axes.
class ScatterStage : public Stage {
public:
    /// `indices` and `values` span the axes of `result`, with extent 1 along `options.axis`, and then
    /// the inner ones.
    ScatterStage(const ScatterOptions& scatter, ElementType element, const PerAxis& result,
                 const Operand& indices, const Operand& values);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    bool same_work(const Stage& other) const override;
    const Folder* folder() const override { return options.in_place ? nullptr : &folder_; }

    ScatterOptions options;

private:
    template <class T>
    void add_row(Index count, Index out, Index indices, Index values, const Work& work, Index along) const;

    Folder folder_{};
};

}  // namespace weft::detail
