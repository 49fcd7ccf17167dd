// Undoes `flatten` where that changes nothing: `argmax(flatten(e))` gets the axes of `e`, and so can fuse
// with it. Otherwise each tile would need all of `e`.
#include "program/coordinates.hpp"
#include "program/rewrites.hpp"

namespace weft::detail {
namespace {

/// A smaller result stays in the caches, where long rows are worth more than fusion.
constexpr Index least_bytes = 1 << 20;

/// Whether `axis` means nothing to the operation but an order of its elements.
bool may_split(const Stage& stage, Index axis) {
    if (stage.is<op::Map>()) return true;
    return axis >= stage.rank && (stage.is<op::Fold>() || stage.is<op::ArgExtreme>() ||
                                  stage.is<op::Variance>() || stage.is<op::Scatter>());
}

/// The extents of the producer's axes that `axis` runs over; none unless it covers several of them whole.
PerAxis axes_under(const Input& input, Index axis, Index extent, const Stage& producer) {
    Index last = producer.rank;
    Index stride = 1;
    while (last > 0 && stride < input.strides[axis]) stride *= producer.extents[--last];
    Index first = last;
    Index count = 1;
    while (first > 0 && count < extent) count *= producer.extents[--first];
    const PerAxis under = producer.extents.part(first, last);
    const bool fits = stride == input.strides[axis] && count == extent && !under.contains(extent);
    return fits ? under : PerAxis();
}

void split(Node& node, Index axis, const PerAxis& extents) {
    const auto replace = [&](AxisList& list, const PerAxis& entries) {
        list = joined(joined(list.part(0, axis), entries), list.part(axis + 1, list.size()));
    };
    const auto split_strides = [&](Input& input) {
        PerAxis strides = dense_strides(extents, input.strides[axis]);
        for (Index k = 0; k < extents.size(); ++k) strides[k] = extents[k] == 1 ? 0 : strides[k];
        replace(input.strides, strides);
    };
    std::ranges::for_each(node.stage.inputs, split_strides);
    if (node.destination) split_strides(*node.destination);
    replace(node.stage.extents, extents);
    if (axis < node.stage.rank) node.stage.rank += extents.size() - 1;
}

}  // namespace

void split_flat_reads(Program& program) {
    for (Node& node : program.nodes) {
        Stage& stage = node.stage;
        // A copy into a destination is better left for its producer to write.
        if (node.destination && stage.is_copy()) continue;
        for (const Input& input : stage.inputs) {
            if (producer_of(input) == no_node ||
                program[producer_of(input)].stage.result_bytes() < least_bytes)
                continue;
            for (Index axis = stage.extents.size(); axis-- > 0;) {
                if (!may_split(stage, axis)) continue;
                const PerAxis extents =
                    axes_under(input, axis, stage.extents[axis], program[producer_of(input)].stage);
                if (extents.empty() || stage.extents.size() + extents.size() > Index{max_rank}) continue;
                split(node, axis, extents);
                program.note_rewrite("a flattened axis is split again");
            }
        }
    }
}

}  // namespace weft::detail
