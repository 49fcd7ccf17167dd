// The stage that adds arrays into its result through strides, which may overlap.
#include "stages/accumulate.hpp"

namespace weft::detail {
namespace {

PerAxis padded(const PerAxis& list, Index size, Index value) {
    return joined(PerAxis(size - list.size(), value), list);
}

/// The least extents that hold those of each addend, aligned at the last axis.
PerAxis enclosing(std::span<const Addend> addends) {
    Index rank = 1;
    for (const Addend& addend : addends) rank = std::max(rank, addend.values.rank());
    PerAxis extents(rank, 1);
    for (const Addend& addend : addends) {
        const PerAxis own = padded(addend.values.extents, rank, 1);
        for (Index axis = 0; axis < rank; ++axis) extents[axis] = std::max(extents[axis], own[axis]);
    }
    return extents;
}

/// Each box owns a run of the result, and adds to each element in an order that does not depend on the run.
class AccumulateStage : public Stage {
public:
    AccumulateStage(Index count, std::span<const Addend> addends)
        : Stage(Kind::accumulate, "accumulate", addends[0].values.source.type, {count}, enclosing(addends)) {
        const Index axes = extents.size();
        for (const Addend& addend : addends) {
            const PerAxis own = with_entry(padded(addend.values.extents, axes, 1), 0, count);
            Place place{addend.offset, padded(addend.steps, axes, 1), PerAxis(axes, 0)};
            for (Index axis = axes - 1; axis > 0; --axis) {
                place.reach[axis - 1] = place.reach[axis] + (own[axis] - 1) * place.steps[axis];
            }
            add_input(addend.values.source, padded(addend.values.strides, axes, 0));
            domains.push_back({PerAxis(axes, 0), own});
            places_.push_back(place);
            additions_ += volume(addend.values.extents);
        }
    }

    void run(const Work& work) const override {
        type == ElementType::float32 ? add_all<float>(work) : add_all<double>(work);
    }

    Cost cost(const PerAxis& box) const override {
        return {real(box[0]) * (0.25 + additions_ / real(extents[0])) + 20 * real(std::ssize(inputs))};
    }

    bool same_work(const Stage& other) const override {
        const auto& twin = static_cast<const AccumulateStage&>(other);
        return places_ == twin.places_;
    }

private:
    struct Place {
        Index offset;
        PerAxis steps;
        PerAxis reach;  // of the axes after each one

        bool operator==(const Place&) const = default;
    };

    template <class T>
    void add_all(const Work& work) const {
        const Index pitch = work.result.strides[0];
        for (Index k = 0; k < work.extents[0]; ++k) *pointer_to<T>(work.result.address + k * pitch) = 0;
        for (std::size_t k = 0; k < places_.size(); ++k) {
            add<T>(work, k, 1, places_[k].offset - work.begin[0], work.operands[k].address);
        }
    }

    /// Adds the part of input `k` that spans the axes from `axis` on. `position` counts from the box's start.
    template <class T>
    void add(const Work& work, std::size_t k, Index axis, Index position, Index values) const {
        const Index step = places_[k].steps[axis];
        const Index stride = work.operands[k].strides[axis];
        const auto steps_to = [&](Index distance) {
            return distance <= 0 ? 0 : step == 1 ? distance : ceil_div(distance, step);
        };
        const Index first = steps_to(-position - places_[k].reach[axis]);
        const Index last = std::min(domains[k].extents[axis], steps_to(work.extents[0] - position));
        if (axis + 1 < extents.size()) {
            for (Index i = first; i < last; ++i)
                add<T>(work, k, axis + 1, position + i * step, values + i * stride);
            return;
        }
        const Index pitch = step * work.result.strides[0];
        const Index out = work.result.address + position * work.result.strides[0];
        if (pitch == sizeof(T) && stride == sizeof(T)) {
            T* const to = pointer_to<T>(out + first * pitch);
            const T* const from = pointer_to<T>(values + first * stride);
            for (Index i = 0; i < last - first; ++i) to[i] += from[i];
        } else {
            for (Index i = first; i < last; ++i)
                *pointer_to<T>(out + i * pitch) += *pointer_to<T>(values + i * stride);
        }
    }

    std::vector<Place> places_;
    double additions_ = 0;
};

}  // namespace

Operand make_accumulation(Index count, std::span<const Addend> addends) {
    return make_stage<AccumulateStage>(count, addends);
}

}  // namespace weft::detail
