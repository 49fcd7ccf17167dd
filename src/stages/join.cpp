// The stage that puts pieces side by side.
#include "stages/join.hpp"

#include "core/machine.hpp"
#include "sweep/map_sweep.hpp"

namespace weft::detail {
namespace {

constexpr Index no_axis = -1;

class JoinStage : public Stage {
public:
    JoinStage(const char* stage_name, const PerAxis& result, std::span<const Piece> pieces, Index along)
        : Stage(Kind::join, stage_name, pieces[0].operand.source.type, result), along_(along) {
        for (const Piece& piece : pieces) {
            if (piece.operand.extents.contains(0)) continue;
            add_input(piece.operand.source, piece.operand.strides);
            domains.push_back({piece.begin, piece.operand.extents});
        }
    }

    std::pair<std::size_t, std::size_t> pieces_in(const Work& work) const {
        if (along_ == no_axis) return {0, domains.size()};
        const auto starting_before = [&](Index index) {
            const auto start = [&](const Box& domain) { return domain.begin[along_]; };
            return static_cast<std::size_t>(std::ranges::lower_bound(domains, index, {}, start) -
                                            domains.begin());
        };
        const Index first = work.begin[along_];
        return {starting_before(first + 1) - 1, starting_before(first + work.extents[along_])};
    }

    void run(const Work& work) const override {
        Work part = work;
        part.same_extents = false;
        for (auto [k, end] = pieces_in(work); k < end; ++k) {
            const Box& domain = domains[k];
            Placed piece = work.operands[k];
            part.result.address = work.result.address;
            Index axis = 0;
            for (; axis < rank; ++axis) {
                const Index start = domain.begin[axis] - work.begin[axis];
                const Index skipped = std::max<Index>(start, 0);
                part.extents[axis] = std::min(work.extents[axis], start + domain.extents[axis]) - skipped;
                if (part.extents[axis] <= 0) break;
                piece.address += skipped * piece.strides[axis];
                part.result.address += skipped * work.result.strides[axis];
            }
            if (axis < rank) continue;
            part.operands = {&piece, 1};
            run_map(copy_kernel(type), &piece, part);
        }
    }

    Cost cost(const PerAxis& box) const override {
        const double count = real(std::ssize(inputs));
        const double share =
            along_ == no_axis ? 0 : real(box[along_]) / real(std::max<Index>(extents[along_], 1));
        const double calls = std::min(count, std::max(count * share, 4.0));
        return {volume(box) * cycles_per_element(1, size) + 200 * calls};
    }

    Index workspace(const Work& work) const override {
        return least_map_workspace(1) + std::min(work.extents.product() * size, machine().l1_bytes);
    }

private:
    Index along_;  // the axis along which the pieces follow one another, if there is one
};

}  // namespace

Operand make_join(const char* name, const PerAxis& extents, std::span<const Piece> pieces) {
    return make_stage<JoinStage>(name, extents, pieces, no_axis);
}

std::pair<std::size_t, std::size_t> inputs_in_box(const Stage& stage, const Work& work) {
    if (stage.kind != Stage::Kind::join) return {0, stage.inputs.size()};
    return static_cast<const JoinStage&>(stage).pieces_in(work);
}

Operand make_concatenation(std::span<const Operand> operands, Index axis, bool new_axis) {
    const char* const name = new_axis ? "stack" : "concatenate";
    if (operands.empty()) fail<ValueError>(name, ": there are no arrays to join");
    std::vector<Piece> pieces;
    pieces.reserve(operands.size());
    PerAxis extents;
    for (const Operand& given : operands) {
        const Operand operand = new_axis ? with_new_axis(given, axis) : given;
        if (pieces.empty()) extents = with_entry(operand.extents, axis, 0);
        if (without(operand.extents, axis) != without(extents, axis)) {
            fail<ShapeError>(name, ": shapes ", operands[0].extents, " and ", given.extents, " differ",
                             new_axis ? "" : text_of(" off axis ", axis));
        }
        pieces.push_back({operand, with_entry(PerAxis(extents.size(), 0), axis, extents[axis])});
        if (__builtin_add_overflow(extents[axis], operand.extents[axis], &extents[axis])) {
            fail<ShapeError>(name, ": the result has too many elements to count");
        }
    }
    return make_stage<JoinStage>(name, extents, pieces, axis);
}

}  // namespace weft::detail
