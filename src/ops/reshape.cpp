// `reshape`, as new strides where they can say it.
#include <optional>
#include <weft/nodes/reshape.hpp>

#include "stages/map.hpp"

namespace weft::detail {
namespace {

/// Each new axis must lie within a run of old ones that follow each other without a gap.
std::optional<PerAxis> reshaped_strides(const Operand& operand, const PerAxis& extents) {
    PerAxis strides(extents.size(), 0);
    if (extents.contains(0)) return strides;
    Index old = operand.rank();
    Index left = 1;  // of the current run
    Index stride = 0;
    for (Index axis = extents.size(); axis-- > 0;) {
        while (left % extents[axis] != 0) {
            if (operand.extents[--old] == 1) continue;
            if (left == 1) stride = operand.strides[old];
            if (operand.strides[old] != stride * left) return std::nullopt;
            left *= operand.extents[old];
        }
        strides[axis] = stride;
        stride *= extents[axis];
        left /= extents[axis];
    }
    return strides;
}

}  // namespace

PerAxis resolve_reshape(const PerAxis& from, PerAxis wanted) {
    const PerAxis given = wanted;
    const Index count = from.product();
    Index* const unknown = std::find(wanted.begin(), wanted.end(), -1);
    if (unknown != wanted.end()) *unknown = 1;
    if (wanted.contains(-1)) fail<ShapeError>("reshape: only one extent of ", given, " may be -1");
    check_extents(wanted);
    const Index rest = wanted.product();
    if (unknown != wanted.end() ? rest == 0 || count % rest != 0 : rest != count) {
        fail<ShapeError>("reshape: the ", count, " elements of shape ", from, " do not fit shape ", given);
    }
    if (unknown != wanted.end()) *unknown = count / rest;
    return wanted;
}

Operand make_reshape(const Operand& operand, const PerAxis& extents) {
    if (const auto strides = reshaped_strides(operand, extents)) return {operand.source, extents, *strides};
    return {result_of(copy_stage(operand, operand.extents)).source, extents, dense_strides(extents)};
}

}  // namespace weft::detail
