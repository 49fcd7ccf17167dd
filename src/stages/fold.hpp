// The stage that reduces over its inner axes.
#pragma once

#include <optional>
#include <weft/nodes/reduce.hpp>

#include "kernels/formulas.hpp"
#include "stages/stage.hpp"

namespace weft::detail {

class FoldStage : public Stage {
public:
    /// Folds the values of a formula.
    FoldStage(const Erased& values, const FoldOptions& options, Kind stage_kind = Kind::fold);
    /// Folds one operand by compiled loops, which are `numbered` if they need its positions.
    FoldStage(const Operand& values, const FoldOptions& options, ElementType result, FoldKind meaning,
              const FoldLoops& loops, bool numbered);

    void run(const Work& work) const override { run_fold(folder_, work); }
    Cost cost(const PerAxis& box) const override;
    Index workspace(const Work& work) const override { return fold_workspace(folder_, work); }
    bool same_work(const Stage& other) const override;
    const Folder* folder() const override { return &folder_; }

    FoldKind fold;
    std::optional<Arithmetic> arithmetic;

private:
    Folder folder_;
};

Folder folder_of(ReadyKernel kernel, double divisor = 1);

/// The sum of `values` over `axes`, which stay with extent 1.
Operand make_sum(const Operand& values, const PerAxis& axes);

}  // namespace weft::detail
