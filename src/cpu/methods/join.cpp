// Puts pieces side by side.
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "cpu/sweep/map_sweep.hpp"
#include "program/formulas.hpp"

namespace weft::detail {
namespace {

constexpr double cycles_per_piece = 200;
/// A box is taken to meet at least this many pieces.
constexpr double usual_pieces = 4;
/// The most pieces that the copying kernel can interleave.
constexpr Index most_channels = 4;

/// A join may have far more pieces than a tile has.
std::pair<std::size_t, std::size_t> pieces_in(const Stage& stage, const Work& work) {
    const Index along = stage.as<op::Join>().along;
    if (along == op::Join::no_axis) return {0, stage.domains.size()};
    const auto starting_before = [&](Index index) {
        const auto start = [&](const Box& domain) { return domain.begin[along]; };
        return static_cast<std::size_t>(std::ranges::lower_bound(stage.domains, index, {}, start) -
                                        stage.domains.begin());
    };
    const Index first = work.begin[along];
    return {starting_before(first + 1) - 1, starting_before(first + work.extents[along])};
}

/// Whether a few pieces each fill one column, and the box has them all.
bool stacks_columns(const Stage& stage, const PerAxis& box) {
    const Index last = stage.rank - 1, count = std::ssize(stage.inputs);
    const auto is_column = [&](const Box& domain) { return domain.extents[last] == 1; };
    const auto is_stored = [](const Input& input) { return input.source.kind != Source::Kind::positions; };
    return stage.as<op::Join>().along == last && count >= 2 && count <= most_channels && box[last] == count &&
           std::ranges::all_of(stage.domains, is_column) && std::ranges::all_of(stage.inputs, is_stored);
}

Placed column_of(const Work& work, Index k) {
    Placed piece = work.operands.data()[k];
    piece.address += k * piece.byte_strides[work.extents.size() - 1];
    return piece;
}

/// Columns that lie equally far apart are one array, and copying that writes whole vectors. False if they do
/// not.
bool interleave_directly(const Work& work) {
    const Index last = work.extents.size() - 1;
    const Placed first = column_of(work, 0);
    const Index apart = column_of(work, 1).address - first.address;
    PerAxis strides(std::span(first.byte_strides, first.byte_strides + last));
    for (Index k = 1; k < work.extents[last]; ++k) {
        const Placed column = column_of(work, k);
        if (column.address != first.address + k * apart ||
            !std::equal(strides.begin(), strides.end(), column.byte_strides))
            return false;
    }
    strides.push_back(apart);
    copy_box(work.extents, work.result, {first.address, strides.begin(), first.size});
    return true;
}

/// Others are first copied so that they do, a part at a time.
void interleave_by_parts(const Work& work) {
    const Index last = work.extents.size() - 1, count = work.extents[last], size = work.result.size;
    PerAxis steps = work.extents;
    Index room = std::min(work.workspace_bytes, machine().usable_l1_bytes()) / (count * size);
    for (Index axis = last; axis-- > 0; room /= steps[axis]) steps[axis] = std::min(steps[axis], room);
    PerAxis index(last + 1, 0);
    do {
        PerAxis part = steps;
        for (Index axis = 0; axis < last; ++axis)
            part[axis] = std::min(steps[axis], work.extents[axis] - index[axis]);
        const PerAxis column = part.part(0, last);
        const PerAxis strides = joined(dense_strides(column, size), {column.product() * size});
        for (Index k = 0; k < count; ++k) {
            const Placed piece = column_of(work, k);
            copy_box(column, {address_of(work.workspace) + k * strides[last], strides.begin(), size},
                     {piece.at(index), piece.byte_strides, size});
        }
        copy_box(part, {work.result.at(index), work.result.byte_strides, size},
                 {address_of(work.workspace), strides.begin(), size});
    } while (advance(index, work.extents, steps.begin()));
}

void run(const Stage& stage, const Work& work) {
    if (stacks_columns(stage, work.extents)) {
        if (!interleave_directly(work)) interleave_by_parts(work);
        return;
    }
    Work part = work;
    part.same_extents = false;
    part.once = true;
    for (auto [k, end] = pieces_in(stage, work); k < end; ++k) {
        const Box& domain = stage.domains[k];
        Placed piece = work.operands[k];
        part.result.address = work.result.address;
        Index axis = 0;
        for (; axis < stage.rank; ++axis) {
            const Index start = domain.begin[axis] - work.begin[axis];
            const Index skipped = std::max<Index>(start, 0);
            part.extents[axis] = std::min(work.extents[axis], start + domain.extents[axis]) - skipped;
            if (part.extents[axis] <= 0) break;
            piece.address += skipped * piece.byte_strides[axis];
            part.result.address += skipped * work.result.byte_strides[axis];
        }
        const bool is_in_place = !piece.positions && piece.address == part.result.address;
        if (axis < stage.rank || is_in_place) continue;
        part.operands = {&piece, 1};
        run_formula(copying_formula(stage.type), part);
    }
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const Index along = stage.as<op::Join>().along;
    const double count = as_double(std::ssize(stage.inputs));
    const double share = along == op::Join::no_axis
                             ? 0
                             : as_double(box[along]) / as_double(std::max<Index>(stage.extents[along], 1));
    const double pieces = std::min(count, std::max(count * share, usual_pieces));
    return {volume(box) * cycles_per_element(1, stage.size) + cycles_per_piece * pieces};
}

Index workspace(const Stage& stage, const Work& work) {
    return least_map_workspace(1) + std::min(work.extents.product() * stage.size, machine().l1_bytes);
}

}  // namespace

template <>
Method method_for<op::Join>() {
    return {.run = run, .cost = cost, .workspace = workspace, .inputs_in_box = pieces_in};
}

}  // namespace weft::detail
