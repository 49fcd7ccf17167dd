// The stage that stores a formula's values.
#pragma once

#include "stages/stage.hpp"

namespace weft::detail {

class MapStage : public Stage {
public:
    /// `expression`, which broadcasts to `result`.
    MapStage(const Erased& expression, const char* stage_name, const PerAxis& result);

    void run(const Work& work) const override;
    Cost cost(const PerAxis& box) const override;
    Index workspace(const Work& work) const override;
    bool same_work(const Stage& other) const override;

    Arithmetic arithmetic;
};

/// A stage that writes out the elements of `operand`, broadcast to `extents`.
std::shared_ptr<const MapStage> copy_stage(const Operand& operand, const PerAxis& extents);

/// `value` broadcast to `extents`. If it is all of a formula, that is evaluated over them directly.
Operand broadcast_formula(const Operand& value, const PerAxis& extents);

/// `value` under other `extents`, if it is all of a formula whose operands only need new strides.
std::optional<Operand> reshaped_formula(const Operand& value, const PerAxis& extents);

}  // namespace weft::detail
