// The stage that calls a function of another library.
#include <weft/engine/external.hpp>

#include "ops/builders.hpp"

namespace weft::detail {

Operand make_external(const op::External& external, ElementType type, Index length,
                      std::span<const Operand> inputs, bool one_by_one) {
    const char* const name = external.function->name;
    PerAxis batch, inner;
    for (const Operand& input : inputs) {
        batch = common_extents(name, batch, input.extents.part(0, input.rank() - 2));
        inner = joined(inner, input.extents.part(input.rank() - 2, input.rank()));
    }
    auto stage = new_stage(external, name, type, joined(joined(batch, {length}), inner), batch.size() + 1);
    for (Index skipped = 1; const Operand& input : inputs) {
        const Index own = input.rank() - 2;
        const PerAxis outer =
            strides_over(name, input.extents.part(0, own), input.strides.part(0, own), batch);
        stage->add_input(input.source,
                         joined(joined(outer, PerAxis(skipped, 0)), input.strides.part(own, own + 2)));
        skipped += 2;
    }
    stage->whole = axes_between(one_by_one ? 0 : batch.size(), batch.size() + 1);
    return result_of(std::move(stage));
}

}  // namespace weft::detail
