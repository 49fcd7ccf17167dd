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

/// Pieces that each fill one column, and lie equally far apart, are one array. Copying that writes whole
/// vectors. Any two pieces with equal strides qualify.
bool interleave(const Stage& stage, const Work& work) {
    const Index last = stage.rank - 1, count = std::ssize(stage.inputs);
    if (stage.as<op::Join>().along != last || count < 2 || count > most_channels ||
        stage.extents[last] != count || work.extents[last] != count)
        return false;
    const auto start = [&](Index k) {
        return work.operands.data()[k].address + k * work.operands.data()[k].byte_strides[last];
    };
    PerAxis strides(std::span(work.operands[0].byte_strides, work.operands[0].byte_strides + last));
    for (Index k = 0; k < count; ++k) {
        const Placed& piece = work.operands.data()[k];
        if (piece.positions || !std::equal(strides.begin(), strides.end(), piece.byte_strides) ||
            start(k) - start(0) != k * (start(1) - start(0)))
            return false;
    }
    strides.push_back(start(1) - start(0));
    copy_box(work.extents, work.result, {start(0), strides.begin(), stage.size});
    return true;
}

void run(const Stage& stage, const Work& work) {
    if (interleave(stage, work)) return;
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
        if (axis < stage.rank) continue;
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
