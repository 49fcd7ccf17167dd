// Decides overlap as an equation in bounded integers.
#include "plan/overlap.hpp"

#include <numeric>
#include <weft/core/errors.hpp>

namespace weft::detail {
namespace {

/// A sum of steps, each of which is taken from 0 to `most` times.
class BoundedSum {
public:
    void add(Index step, Index most) {
        Term* const end = terms_ + count_;
        Term* const at = std::find_if(terms_, end, [&](const Term& term) { return term.step <= step; });
        if (at != end && at->step == step) {
            at->most += most;
            return;
        }
        std::copy_backward(at, end, end + 1);
        *at = {step, most, 0, 0};
        ++count_;
    }

    bool may_reach(Index low, Index high) {
        terms_[count_] = {};
        for (Index k = count_; k-- > 0;) {
            terms_[k].total = terms_[k + 1].total + terms_[k].step * terms_[k].most;
            terms_[k].divisor = std::gcd(terms_[k + 1].divisor, terms_[k].step);
        }
        return search(0, low, high);
    }

private:
    struct Term {
        Index step, most;
        Index total, divisor;  // the greatest sum and the common divisor of this term and the later ones
    };

    bool search(Index k, Index low, Index high) {
        const Term& term = terms_[k];
        if (high < 0 || low > term.total) return false;
        if (low <= 0 || --patience_ < 0) return true;
        if (round_up(low, term.divisor) > high) return false;
        const Index least = ceil_div(std::max<Index>(low - terms_[k + 1].total, 0), term.step);
        for (Index times = std::min(term.most, high / term.step); times >= least; --times) {
            if (search(k + 1, low - times * term.step, high - times * term.step)) return true;
        }
        return false;
    }

    Term terms_[2 * max_axes + 1];  // by falling step
    Index count_ = 0;
    Index patience_ = 1 << 16;
};

/// Some axis is the first on which the two indices differ, and the later ones make up for it.
bool may_repeat(const Footprint& array) {
    for (Index first = 0; first < array.extents.size(); ++first) {
        BoundedSum sum;
        sum.add(array.strides[first], array.extents[first] - 2);
        Index target = -array.strides[first];
        for (Index axis = first + 1; axis < array.extents.size(); ++axis) {
            sum.add(array.strides[axis], 2 * (array.extents[axis] - 1));
            target += array.strides[axis] * (array.extents[axis] - 1);
        }
        if (target >= 0 && sum.may_reach(target, target)) return true;
    }
    return false;
}

}  // namespace

Footprint footprint_of(const Source& source, const PerAxis& extents, const PerAxis& strides) {
    Footprint result;
    if (source.kind != Source::Kind::memory) return result;
    result.size = source.size;
    result.first = first_address(source);
    result.end = result.first + source.size;
    for (Index axis = 0; axis < extents.size(); ++axis) {
        const Index stride = strides[axis] * source.size;
        if (stride == 0 || extents[axis] == 1) continue;
        if (extents[axis] == 0) return {};
        (stride < 0 ? result.first : result.end) += stride * (extents[axis] - 1);
        result.extents.push_back(extents[axis]);
        result.strides.push_back(std::abs(stride));
    }
    return result;
}

bool may_overlap(const Footprint& a, const Footprint& b) {
    if (std::max(a.first, b.first) >= std::min(a.end, b.end)) return false;
    // Counting `b` down from its last element makes every step positive.
    BoundedSum sum;
    for (const Footprint* array : {&a, &b}) {
        for (Index axis = 0; axis < array->extents.size(); ++axis) {
            sum.add(array->strides[axis], array->extents[axis] - 1);
        }
    }
    const Index distance = b.end - b.size - a.first;
    return sum.may_reach(distance - a.size + 1, distance + b.size - 1);
}

void check_writable(const Operand& destination) {
    if (destination.extents.contains(0)) return;
    const Footprint footprint = footprint_of(destination);
    if (footprint.extents.product() != destination.extents.product() || may_repeat(footprint)) {
        fail<ValueError>("assignment: the destination of shape ", destination.extents, " and strides ",
                         destination.strides, " overlaps itself, as a broadcast or a sliding window does");
    }
}

}  // namespace weft::detail
