// Finds the products with so few rows that reading the other, wide factor is all that they cost.
#include "cpu/back_end.hpp"
#include "cpu/kernels/kernels.hpp"
#include "cpu/plan/stored_factors.hpp"
#include "program/coordinates.hpp"

namespace weft::detail {
namespace {

/// Each result ends with a sum over the lanes, which the depth must hide: this much, for each row.
constexpr Index least_depth_per_row = 8;
constexpr Index least_depth = 32;
constexpr Index least_columns = 8;

/// `stage` with its inner axes as one, if they can be.
std::optional<Stage> with_one_depth(Stage stage) {
    const Index axes = stage.extents.size();
    const PerAxis inner = stage.extents.part(stage.rank, axes);
    for (Input& input : stage.inputs) {
        const auto depth =
            reshaped_strides({Source(), inner, input.strides.part(stage.rank, axes)}, {inner.product()});
        if (!depth) return std::nullopt;
        input.strides = joined(input.strides.part(0, stage.rank), *depth);
    }
    stage.extents = joined(stage.result_extents(), {inner.product()});
    return stage;
}

/// The longest axis of the result that does not move `input`, or -1, and how many indices they all have.
std::pair<Index, Index> axes_sharing(const Stage& stage, const Input& input) {
    Index longest = -1;
    Index count = 1;
    for (Index axis = 0; axis < stage.rank; ++axis) {
        if (input.strides[axis] != 0 || stage.extents[axis] == 1) continue;
        count *= stage.extents[axis];
        if (longest < 0 || stage.extents[axis] >= stage.extents[longest]) longest = axis;
    }
    return {longest, count};
}

/// `stage` has one depth, and its second input is the wide factor.
std::optional<Stage> as_thin(const Program& program, Stage stage) {
    const Input& thin = stage.inputs[0];
    const auto has_kernel = [&](const Input& wide) {
        return kernels().thin_product(thin.source.type, wide.source.type).along_depth != nullptr;
    };
    const auto [row, rows] = axes_sharing(stage, stage.inputs[1]);
    const Index column = axes_sharing(stage, thin).first;
    if (rows > most_thin_rows || column < 0 || column == row || stage.extents[column] < least_columns ||
        thin.strides.back() != 1 || thin.strides[column] != 0 || (row >= 0 && thin.strides[row] == 0))
        return std::nullopt;

    std::optional<Unpacked> own = unpacked(program, stage.inputs[1], stage.extents);
    if (!own || !has_kernel(own->values) || own->values.source.kind == Source::Kind::positions)
        own = {stage.inputs[1], {}};
    const Input& wide = own->values;
    // A fold runs across sliding windows, with no sums over lanes.
    const bool slides = stage.inputs[1].strides[column] == 1 && rows == 1;
    const bool along_depth = wide.strides.back() == 1 && !slides &&
                             stage.extents.back() >= std::max(least_depth, least_depth_per_row * rows);
    // The usual kernel streams such a factor just as well, unless it must be converted.
    const bool along_rows = wide.strides[column] == 1 && wide.strides.back() != 1 &&
                            column == stage.rank - 1 && wide.source.type != thin.source.type;
    if (!has_kernel(wide) || (!along_depth && !along_rows)) return std::nullopt;

    stage.operation = op::ThinProduct{row < 0 ? column : row, column};
    stage.inputs[1] = wide;
    if (own->scale) stage.inputs.push_back(*own->scale);
    return stage;
}

}  // namespace

void find_thin_products(Program& program) {
    bool found = false;
    for (Node& node : program.nodes) {
        if (!node.stage.is<op::Product>() || node.stage.extents.contains(0) ||
            node.stage.rank == node.stage.extents.size())
            continue;
        std::optional<Stage> stage = with_one_depth(node.stage);
        if (!stage) continue;
        std::optional<Stage> thin = as_thin(program, *stage);
        std::swap(stage->inputs[0], stage->inputs[1]);
        if (!thin) thin = as_thin(program, *stage);
        if (thin) node.stage = std::move(*thin);
        found = found || thin;
    }
    if (!found) return;
    program.drop_unused();
    program.note_rewrite("a product with few rows reads its other factor once, as it is stored");
}

}  // namespace weft::detail
