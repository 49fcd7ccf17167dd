// `reshape`, as new strides where they can say it.
#include <weft/nodes/reshape.hpp>

#include "stages/map.hpp"

namespace weft::detail {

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
    if (const auto formula = reshaped_formula(operand, extents)) return *formula;
    if (const auto strides = reshaped_strides(operand, extents)) return {operand.source, extents, *strides};
    return {result_of(copy_stage(operand, operand.extents)).source, extents, dense_strides(extents)};
}

}  // namespace weft::detail
