// The stage that carries a value along one axis.
#pragma once

#include <weft/nodes/scan.hpp>

#include "stages/stage.hpp"

namespace weft::detail {

/// The inputs are the initial value, and then the function's operands.
class ScanStage : public Stage {
public:
    ScanStage(ScanKernel scan, Index scanned_axis, const PerAxis& result, std::span<const Operand> operands);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    Index workspace(const Work& work) const override {
        return std::ssize(work.operands) * Index{sizeof(Lanes)};
    }
    bool same_work(const Stage& other) const override;

    ScanKernel kernel;
    Index axis;
};

}  // namespace weft::detail
