// Decides overlap as an equation in bounded integers.
#include "program/overlap.hpp"

#include <numeric>
#include <weft/core/errors.hpp>

namespace weft::detail {
namespace {

/// A search gives up after this many, which takes about a millisecond.
constexpr Index most_steps = 1 << 16;

/// A sum of steps, each of which is taken from 0 to `most` times.
class BoundedSum {
public:
    void add(Index step, Index most) {
        Addend* const end = addends_ + count_;
        Addend* const at =
            std::find_if(addends_, end, [&](const Addend& addend) { return addend.step <= step; });
        if (at != end && at->step == step) {
            at->most += most;
            return;
        }
        std::copy_backward(at, end, end + 1);
        *at = {step, most, 0, 0};
        ++count_;
    }

    bool may_reach(Index low, Index high) {
        addends_[count_] = {};
        for (Index k = count_; k-- > 0;) {
            addends_[k].total = addends_[k + 1].total + addends_[k].step * addends_[k].most;
            addends_[k].divisor = std::gcd(addends_[k + 1].divisor, addends_[k].step);
        }
        return search(0, low, high);
    }

private:
    struct Addend {
        Index step, most;
        Index total, divisor;  // the greatest sum and the common divisor of this addend and the later ones
    };

    bool search(Index k, Index low, Index high) {
        const Addend& addend = addends_[k];
        if (high < 0 || low > addend.total) return false;
        if (low <= 0 || --patience_ < 0) return true;
        if (round_up(low, addend.divisor) > high) return false;
        const Index least = ceil_div(std::max<Index>(low - addends_[k + 1].total, 0), addend.step);
        for (Index times = std::min(addend.most, high / addend.step); times >= least; --times) {
            if (search(k + 1, low - times * addend.step, high - times * addend.step)) return true;
        }
        return false;
    }

    Addend addends_[2 * max_axes + 1];  // by falling step
    Index count_ = 0;
    Index patience_ = most_steps;
};

/// Some axis is the first on which the two indices differ, and the later ones make up for it.
bool may_repeat(const Footprint& array) {
    for (Index first = 0; first < array.extents.size(); ++first) {
        BoundedSum sum;
        sum.add(array.byte_strides[first], array.extents[first] - 2);
        Index target = -array.byte_strides[first];
        for (Index axis = first + 1; axis < array.extents.size(); ++axis) {
            sum.add(array.byte_strides[axis], 2 * (array.extents[axis] - 1));
            target += array.byte_strides[axis] * (array.extents[axis] - 1);
        }
        if (target >= 0 && sum.may_reach(target, target)) return true;
    }
    return false;
}

}  // namespace

Footprint footprint_of(const Source& source, std::span<const Index> extents, const Index* strides) {
    Footprint result{interval_of(source, extents, strides), source.size, {}, {}};
    for (std::size_t axis = 0; axis < extents.size() && result.first != result.end; ++axis) {
        if (strides[axis] == 0 || extents[axis] == 1) continue;
        result.extents.push_back(extents[axis]);
        result.byte_strides.push_back(std::abs(strides[axis]) * source.size);
    }
    return result;
}

bool may_overlap(const Footprint& a, const Footprint& b) {
    if (!a.meets(b)) return false;
    // Counting `b` down from its last element makes every step positive.
    BoundedSum sum;
    for (const Footprint* array : {&a, &b}) {
        for (Index axis = 0; axis < array->extents.size(); ++axis) {
            sum.add(array->byte_strides[axis], array->extents[axis] - 1);
        }
    }
    const Index distance = b.end - b.size - a.first;
    return sum.may_reach(distance - a.size + 1, distance + b.size - 1);
}

bool overlaps_itself(const Source& source, std::span<const Index> extents, const Index* strides) {
    if (is_nested(extents, strides) || volume(extents) == 0) return false;
    const Footprint footprint = footprint_of(source, extents, strides);
    return volume(footprint.extents) != volume(extents) || may_repeat(footprint);
}

void check_writable(const Source& source, std::span<const Index> extents, const Index* strides) {
    if (overlaps_itself(source, extents, strides)) {
        fail<ValueError>("assignment: the destination of shape ", PerAxis(extents), " and strides ",
                         PerAxis(std::span(strides, extents.size())),
                         " overlaps itself, as a broadcast or a sliding window does");
    }
}

}  // namespace weft::detail
