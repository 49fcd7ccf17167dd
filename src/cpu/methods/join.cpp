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

/// Columns that lie equally far apart are one array, and copying that writes whole vectors. Others are first
/// copied so that they do.
void interleave(const Stage& stage, const Work& work) {
    const Index last = stage.rank - 1, count = work.extents[last];
    const Placed* const pieces = work.operands.data();
    const auto start = [&](Index k) { return pieces[k].address + k * pieces[k].byte_strides[last]; };
    PerAxis strides(std::span(pieces[0].byte_strides, pieces[0].byte_strides + last));
    Index first = start(0), apart = start(1) - first;
    bool is_one_array = true;
    for (Index k = 1; k < count; ++k) {
        is_one_array = is_one_array && start(k) == first + k * apart &&
                       std::equal(strides.begin(), strides.end(), pieces[k].byte_strides);
    }
    if (!is_one_array) {
        const PerAxis column = work.extents.part(0, last);
        strides = dense_strides(column, stage.size);
        first = address_of(work.workspace);
        apart = column.product() * stage.size;
        for (Index k = 0; k < count; ++k)
            copy_box(column, {first + k * apart, strides.begin(), stage.size},
                     {start(k), pieces[k].byte_strides, stage.size});
    }
    strides.push_back(apart);
    copy_box(work.extents, work.result, {first, strides.begin(), stage.size});
}

void run(const Stage& stage, const Work& work) {
    if (stacks_columns(stage, work.extents)) return interleave(stage, work);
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
    return {volume(box) * cycles_per_element(1, stage.size) + cycles_per_piece * pieces, 0,
            stacks_columns(stage, box)
                ? static_cast<Index>(std::min(volume(box) * as_double(stage.size), 0x1p62))
                : 0};
}

Index workspace(const Stage& stage, const Work& work) {
    const Index bytes = work.extents.product() * stage.size;
    return least_map_workspace(1) +
           (stacks_columns(stage, work.extents) ? bytes : std::min(bytes, machine().l1_bytes));
}

}  // namespace

template <>
Method method_for<op::Join>() {
    return {.run = run, .cost = cost, .workspace = workspace, .inputs_in_box = pieces_in};
}

}  // namespace weft::detail
