// Finds the true elements of a mask: 64 at a time as the bits of a word, and run by run on all threads.
#include <numeric>
#include <weft/engine/device.hpp>
#include <weft/engine/evaluate.hpp>
#include <weft/functions/about.hpp>

#include "core/axes.hpp"
#include "core/element_dispatch.hpp"
#include "cpu/threads.hpp"

namespace weft::detail {
namespace {

constexpr Index word_bits = 64;
/// The elements of one task, which are worth waking a thread for.
constexpr Index run_length = 1 << 15;

class MaskBits {
public:
    explicit MaskBits(const Operand& mask)
        : size_(mask.extents.product()),
          threads_(size_ > run_length ? available_threads() : 1),
          words_(new_array(ElementType::uint64, {ceil_div(size_, word_bits)})),
          before_(static_cast<std::size_t>(ceil_div(size_, run_length) + 1)) {
        const std::byte* const truths = pointer_to(first_address(mask.source));
        for_each_task(runs(), threads_, [&](Index, Index run) {
            Index count = 0;
            for (Index first = run * run_length; first < end_of(run); first += word_bits)
                word_at(first) = bits_of(truths + first, std::min(word_bits, size_ - first), count);
            before_.data()[run + 1] = count;
        });
        std::partial_sum(before_.begin(), before_.end(), before_.begin());
    }

    Index count() const { return before_.back(); }

    /// Calls a copy of `visit` for each run with the number of each true element, and its position.
    template <class Visit>
    void for_each_true(const Visit& visit) const {
        for_each_task(runs(), threads_, [&](Index, Index run) {
            Visit own = visit;
            Index number = before_.data()[run];
            for (Index first = run * run_length, end = end_of(run); first < end; first += word_bits) {
                for (std::uint64_t left = word_at(first); left != 0; left &= left - 1)
                    own(number++, first + std::countr_zero(left));
            }
        });
    }

private:
    Index runs() const { return std::ssize(before_) - 1; }
    Index end_of(Index run) const { return std::min((run + 1) * run_length, size_); }
    std::uint64_t& word_at(Index position) const {
        return pointer_to<std::uint64_t>(first_address(words_.source))[position / word_bits];
    }

    /// Adds how many are set to `count`.
    static std::uint64_t bits_of(const std::byte* truths, Index length, Index& count) {
        static_assert(std::endian::native == std::endian::little);
        std::byte padded[word_bits];
        if (length < word_bits) {
            std::fill(std::copy_n(truths, length, padded), std::end(padded), std::byte{0});
            truths = padded;
        }
        // A product gathers the low bit of each byte in the top byte, or adds up the bytes there.
        constexpr std::uint64_t low_bits = 0x0101010101010101, gathering = 0x0102040810204080;
        std::uint64_t word = 0, sums = 0;
        for (int byte = 0; byte < word_bits; byte += 8) {
            const std::uint64_t eight = read<std::uint64_t>(truths + byte) & low_bits;
            word |= eight * gathering >> 56 << byte;
            sums += eight;
        }
        count += static_cast<Index>(sums * low_bits >> 56);
        return word;
    }

    Index size_;
    Index threads_;
    Operand words_;
    std::vector<Index> before_;  // the true elements before each run, and after the last
};

}  // namespace

std::vector<Operand> true_coordinates(const Operand& mask) {
    require_host("nonzero", mask.source);
    const MaskBits bits(mask);
    std::vector<Operand> lists;
    const PerAxis strides = dense_strides(mask.extents);
    for (Index axis = 0; axis < mask.rank(); ++axis) {
        Index* const out = pointer_to<Index>(
            first_address(lists.emplace_back(new_array(ElementType::int64, {bits.count()})).source));
        const Index stride = strides[axis], extent = mask.extents[axis];
        // Positions rise, so a division is needed only after a step past `end`.
        if (stride == 1) {
            bits.for_each_true([=, end = Index{0}](Index number, Index position) mutable {
                if (position >= end) end = (position / extent + 1) * extent;
                out[number] = position - end + extent;
            });
        } else {
            bits.for_each_true(
                [=, end = Index{0}, coordinate = Index{0}](Index number, Index position) mutable {
                    if (position >= end)
                        coordinate = position / stride % extent, end = (position / stride + 1) * stride;
                    out[number] = coordinate;
                });
        }
    }
    return lists;
}

Operand chosen_elements(const Operand& mask, const Operand& values) {
    for (const Operand* array : {&mask, &values}) require_host("compress", array->source);
    const MaskBits bits(mask);
    Operand result = new_array(values.source.type, {bits.count()});
    with_size(values.source.size, [&](auto size) {
        bits.for_each_true([to = pointer_to(first_address(result.source)),
                            from = pointer_to(first_address(values.source))](Index number, Index position) {
            constexpr Index bytes = decltype(size)::value;
            std::memcpy(to + number * bytes, from + position * bytes, bytes);
        });
    });
    return result;
}

}  // namespace weft::detail
