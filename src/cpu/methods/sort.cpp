// Sorts the elements along one axis, or finds their order.
#include "core/element_dispatch.hpp"
#include "cpu/kernels/sort_key.hpp"
#include "cpu/methods/column_order.hpp"
#include "cpu/methods/key_order.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/methods/selection.hpp"
#include "cpu/methods/sort_keys.hpp"
#include "cpu/sweep/copy_box.hpp"

namespace weft::detail {
namespace {

// For each element.
constexpr double cycles_for_few_winners = 3;
constexpr double cycles_of_sorting = 20;
constexpr double cycles_in_network = 4;
constexpr double cycles_of_ranking = 8;

/// Lines up to this long go side by side through a sorting network, if they fill this part of its lanes.
constexpr Index longest_in_network = 512;
constexpr Index lanes_per_line = 4;
/// Their order is found side by side too. Up to this length and size, comparing all pairs beats the network.
/// A byte can count them, and longer lines of bytes are counted by value.
constexpr Index longest_ranked = 128;
constexpr Index most_ranked_bytes = 192;
/// Beyond this length, searching for a few winners beats both.
constexpr Index longest_ranked_for_winners = 48;

/// Strided lines up to this long are copied so many together, which reads whole cache lines.
constexpr Index longest_shared_line = 1 << 14;
constexpr Index shared_lines = 16;

/// The sizes of a stage's lines.
struct Lines {
    op::Sort sort;
    ElementType type;
    Index size;  // of an element
    Index length;
    Index wanted;
    bool is_strided;
    bool side_by_side;
    Index together;

    explicit Lines(const Stage& stage)
        : sort(stage.as<op::Sort>()),
          type(stage.inputs[0].source.type),
          size(size_of(type)),
          length(stage.extents.back()),
          wanted(stage.extents[sort.axis]),
          is_strided(length > 1 && (stage.inputs[0].strides.back() != 1 ||
                                    stage.result_extents().part(sort.axis + 1, stage.rank).product() > 1)),
          side_by_side(wanted > 0 &&
                       length <= (sort.gives_values   ? longest_in_network
                                  : has_few_winners() ? longest_ranked_for_winners
                                  : size == 1         ? longest_ranked
                                                      : longest_in_network) &&
                       stage.result_count() * size * lanes_per_line >= wanted * network_row_bytes),
          together(side_by_side                                  ? network_row_bytes / size
                   : is_strided && length <= longest_shared_line ? shared_lines
                                                                 : 1) {}

    bool is_copied() const { return is_strided || side_by_side; }
    bool has_few_winners() const { return !sort.gives_values && run_for_winners(length, wanted) > 0; }
};

struct Buffers {
    std::byte* values;
    std::byte* results;
    std::byte* keys;
    std::byte* spare_keys;
    std::uint64_t* items;
    std::uint64_t* least;

    Buffers(const Lines& lines, Index result_size, Bump& memory)
        : values(memory.take(lines.is_copied() ? lines.together * lines.length * lines.size : 0)),
          results(memory.take(lines.is_copied()
                                  ? lines.together * (lines.side_by_side ? lines.length : lines.wanted) *
                                        result_size
                                  : 0)),
          keys(memory.take(lines.sort.gives_values
                               ? 0
                               : (lines.side_by_side ? lines.together : 1) * lines.length * lines.size)),
          spare_keys(memory.take(
              lines.sort.gives_values && needs_spare_keys(lines.size) ? lines.length * lines.size : 0)),
          items(memory.take<std::uint64_t>(lines.sort.gives_values ? 0 : lines.length)),
          least(memory.take<std::uint64_t>(
              lines.has_few_winners()
                  ? 2 * ceil_div(lines.length, run_for_winners(lines.length, lines.wanted))
                  : 0)) {}
};

/// Whether some value is a NaN or a negative zero, which its key does not give back.
template <std::floating_point T>
bool has_lossy_key(const std::byte* values, Index count) {
    KeyOf<T> signs = 0;
    for (const KeyOf<T> bits :
         std::span(reinterpret_cast<const KeyOf<T>*>(values), static_cast<std::size_t>(count))) {
        const KeyOf<T> size = bits & ~top_bit_of<T>;
        signs |= (std::bit_cast<KeyOf<T>>(std::numeric_limits<T>::infinity()) - size) | ((size - 1) & bits);
    }
    return (signs & top_bit_of<T>) != 0;
}

/// Fills the places from `first` to `end` of a line with the `values` that match, of which there are as many.
/// A branch on each would often be mispredicted.
template <class T>
void copy_matches(const T* values, T* sorted, Index step, Index first, Index end, const auto& matches) {
    for (Index from = 0, to = first * step; to < end * step; from += step) {
        const T value = values[from];
        sorted[to] = value;
        to += -Index{matches(value)} & step;
    }
}

/// Keys do not tell zeros apart, nor NaNs. They get back their own bits, in their first order. The lines are
/// `Columns` columns.
template <std::floating_point T, Index Columns>
void restore_equals(const std::byte* given, std::byte* result, Index length) {
    if (!has_lossy_key<T>(given, length * Columns)) return;
    const auto* const values = reinterpret_cast<const T*>(given);
    auto* const sorted = reinterpret_cast<T*>(result);
    // A network's lines are short, so their counts can be as narrow as the lanes.
    using Count = std::conditional_t<Columns == 1, Index, SignedOfSize<sizeof(T)>>;
    Count negatives[Columns] = {}, zeros[Columns] = {}, nans[Columns] = {};
    for (Index row = 0; row < length; ++row) {
#pragma GCC unroll 1  // or it is not vectorised
        for (Index column = 0; column < Columns; ++column) {
            const T value = values[row * Columns + column];
            negatives[column] += Count{value < 0};
            zeros[column] += Count{value == 0};
            nans[column] += Count{std::isnan(value)};
        }
    }
    for (Index k = 0; k < Columns; ++k) {
        copy_matches(values + k, sorted + k, Columns, negatives[k], negatives[k] + zeros[k],
                     [](T value) { return value == 0; });
        copy_matches(values + k, sorted + k, Columns, length - nans[k], length,
                     [](T value) { return std::isnan(value); });
    }
}

bool has_lossy_key(ElementType type, const std::byte* values, Index count) {
    return is_floating(type) &&
           (type == ElementType::float32 ? has_lossy_key<float> : has_lossy_key<double>)(values, count);
}

/// Writes only the places that are read. False if the line must be sorted after all.
template <class Key>
bool select_values(const Lines& lines, const std::byte* values, Key* out, Index threads) {
    const Index first = lines.sort.first_read, last = lines.sort.last_read;
    if (last >= lines.length || !select_keys(lines.type, values, out, lines.length, first, last, threads))
        return false;
    if (std::binary_search(out + first, out + last + 1, top_bit_of<Key>) &&
        has_lossy_key(lines.type, values, lines.length))
        return false;
    kernels().values_of_keys(lines.type, out + first, last - first + 1);
    if (last + 1 < lines.length) kernels().values_of_keys(lines.type, out + lines.length - 1, 1);
    return true;
}

template <class Key>
void sort_values(const Lines& lines, const Buffers& buffers, const std::byte* values, std::byte* out,
                 Index threads) {
    if constexpr (sizeof(Key) >= sizeof(float)) {
        if (select_values(lines, values, reinterpret_cast<Key*>(out), threads)) return;
    }
    kernels().sort_keys(lines.type, values, out, lines.length, 0);
    sort_rising(reinterpret_cast<Key*>(out), lines.length, threads,
                needs_spare_keys(sizeof(Key)) ? reinterpret_cast<Key*>(buffers.spare_keys) : nullptr);
    kernels().values_of_keys(lines.type, out, lines.length);
    using Floating = std::conditional_t<sizeof(Key) == 4, float, double>;
    if (!is_floating(lines.type)) return;
    const auto* const sorted = reinterpret_cast<const Floating*>(out);
    if (std::isnan(sorted[lines.length - 1]) || std::binary_search(sorted, sorted + lines.length, Floating{}))
        restore_equals<Floating, 1>(values, out, lines.length);
}

void sort_line(const Lines& lines, const Buffers& buffers, const std::byte* values, std::byte* out,
               Index threads) {
    with_size(lines.size, [&](auto bytes) {
        using Key = std::make_unsigned_t<SignedOfSize<bytes.value>>;
        if (lines.sort.gives_values) return sort_values<Key>(lines, buffers, values, out, threads);
        kernels().sort_keys(lines.type, values, buffers.keys, lines.length,
                            lines.sort.falling ? ~std::uint64_t{0} : 0);
        find_order(
            std::span(reinterpret_cast<const Key*>(buffers.keys), static_cast<std::size_t>(lines.length)),
            {reinterpret_cast<Index*>(out), static_cast<std::size_t>(lines.wanted)}, buffers.items,
            buffers.least, threads);
    });
}

/// Some lines in memory. The strides are from line to line, and then along each.
struct Bunch {
    Index count;
    Placed values, results;
};

/// Of lines whose values are the columns of their buffer.
void order_by_ranks(const Lines& lines, const Buffers& buffers, const Bunch& bunch) {
    const std::uint64_t to_signed = std::uint64_t{1} << (8 * lines.size - 1);
    kernels().sort_keys(lines.type, buffers.values, buffers.keys, lines.together * lines.length,
                        lines.sort.falling ? ~to_signed : to_signed);
    kernels().rank_columns(lines.size, buffers.keys, buffers.values, lines.length);
    auto* const order = reinterpret_cast<Index*>(buffers.results);
    with_size(
        lines.size, [&, count = bunch.count, length = lines.length, together = lines.together](auto bytes) {
            const auto* ranks =
                reinterpret_cast<const std::make_unsigned_t<SignedOfSize<bytes.value>>*>(buffers.values);
            for (Index place = 0; place < length; ++place, ranks += together) {
                for (Index line = 0; line < count; ++line)
                    order[line * length + static_cast<Index>(ranks[line])] = place;
            }
        });
    const Index strides[] = {lines.length * bunch.results.size, bunch.results.size};
    copy_box(std::array{bunch.count, lines.wanted}, bunch.results,
             {address_of(order), strides, bunch.results.size});
}

/// The same for longer lines. False if it has not found the order of all.
bool order_by_network(const Lines& lines, const Buffers& buffers, const Bunch& bunch) {
    kernels().sort_keys(lines.type, buffers.values, buffers.keys, lines.together * lines.length,
                        lines.sort.falling ? ~std::uint64_t{0} : 0);
    const Index as_columns[] = {bunch.results.size, network_row_bytes};
    for (Index line = 0; line < bunch.count; line += ordered_together) {
        if (!order_columns(lines.size, buffers.keys + line * lines.size, lines.length, buffers.results))
            return false;
        copy_box(std::array{std::min(ordered_together, bunch.count - line), lines.wanted},
                 {bunch.results.at({line}), bunch.results.byte_strides, bunch.results.size},
                 {address_of(buffers.results), as_columns, bunch.results.size});
    }
    return true;
}

/// False if the lines are too few, or their order has not been found.
bool sort_side_by_side(const Lines& lines, const Buffers& buffers, const Bunch& bunch) {
    if (bunch.count * lanes_per_line < lines.together) return false;
    const Index extents[] = {bunch.count, lines.length}, as_columns[] = {lines.size, network_row_bytes};
    const Index keys = lines.together * lines.length;
    if (bunch.count < lines.together) std::fill_n(buffers.values, keys * lines.size, std::byte{});
    copy_box(extents, {address_of(buffers.values), as_columns, lines.size}, bunch.values);
    if (!lines.sort.gives_values) {
        if (lines.length * lines.size > most_ranked_bytes) return order_by_network(lines, buffers, bunch);
        order_by_ranks(lines, buffers, bunch);
        return true;
    }
    kernels().sort_keys(lines.type, buffers.values, buffers.results, keys, 0);
    kernels().sort_columns(lines.size, buffers.results, lines.length);
    kernels().values_of_keys(lines.type, buffers.results, keys);
    if (lines.type == ElementType::float32)
        restore_equals<float, network_row_bytes / sizeof(float)>(buffers.values, buffers.results,
                                                                 lines.length);
    if (lines.type == ElementType::float64)
        restore_equals<double, network_row_bytes / sizeof(double)>(buffers.values, buffers.results,
                                                                   lines.length);
    copy_box(extents, bunch.results, {address_of(buffers.results), as_columns, lines.size});
    return true;
}

void sort_one_by_one(const Lines& lines, const Buffers& buffers, const Bunch& bunch, Index threads) {
    const Index value_strides[] = {lines.length * lines.size, lines.size},
                result_strides[] = {lines.wanted * bunch.results.size, bunch.results.size};
    Placed values = bunch.values, results = bunch.results;
    if (lines.is_strided) {
        values = {address_of(buffers.values), value_strides, lines.size};
        results = {address_of(buffers.results), result_strides, results.size};
        copy_box(std::array{bunch.count, lines.length}, values, bunch.values);
    }
    for (Index line = 0; line < bunch.count; ++line)
        sort_line(lines, buffers, pointer_to(values.at({line})), pointer_to(results.at({line})), threads);
    if (lines.is_strided) copy_box(std::array{bunch.count, lines.wanted}, bunch.results, results);
}

/// The axis of `outer` along which lines go together: the nearest one in memory that has enough of them.
Index axis_across(const Lines& lines, const PerAxis& outer, const Index* strides) {
    const PerAxis order = axes_by(outer, strides);
    const auto fills = [&](Index axis) { return outer[axis] * lanes_per_line >= lines.together; };
    const auto found = std::ranges::find_if(order, fills);
    return order.empty() ? lines.sort.axis : lines.side_by_side && found != order.end() ? *found : order[0];
}

void run(const Stage& stage, const Work& work) {
    const Lines lines(stage);
    const Placed& values = work.operands[0];
    const Placed& result = work.result;
    const Index axis = lines.sort.axis;
    const PerAxis outer = with_entry(work.extents.part(0, stage.rank), axis, 1);
    const Index across = axis_across(lines, outer, values.byte_strides);
    const PerAxis steps = with_entry(PerAxis(stage.rank, 1), across, lines.together);
    const Index threads = lines.length > longest_shared_line ? threads_within(work) : 1;
    Bump memory(work.workspace);
    const Buffers buffers(lines, stage.size, memory);
    const Index from[] = {values.byte_strides[across], values.byte_strides[stage.rank]};
    const Index to[] = {result.byte_strides[across], result.byte_strides[axis]};
    PerAxis index(stage.rank, 0);
    do {
        const Bunch bunch{std::min(lines.together, outer[across] - index[across]),
                          {values.at(index), from, lines.size},
                          {result.at(index), to, stage.size}};
        if (!lines.side_by_side || !sort_side_by_side(lines, buffers, bunch))
            sort_one_by_one(lines, buffers, bunch, threads);
    } while (advance(index, outer, steps.begin()));
}

Cost cost(const Stage& stage, const PerAxis& box) {
    const Lines lines(stage);
    const PerAxis outer = with_entry(box.part(0, stage.rank), lines.sort.axis, 1);
    const double elements = volume(outer) * as_double(lines.length);
    if (!lines.side_by_side)
        return {elements *
                (lines.wanted > 0 && lines.has_few_winners() ? cycles_for_few_winners : cycles_of_sorting)};
    const Index count = std::max<Index>(outer[axis_across(lines, outer, stage.inputs[0].strides.begin())], 1);
    const double lanes_per_used = as_double(round_up(count, lines.together)) / as_double(count);
    return {elements *
            std::min((lines.sort.gives_values ? cycles_in_network : cycles_of_ranking) * lanes_per_used,
                     cycles_of_sorting)};
}

Index workspace(const Stage& stage, const Work&) {
    Bump memory;
    if (stage.result_count() > 0) [[maybe_unused]]
        const Buffers buffers(Lines(stage), stage.size, memory);
    return memory.used();
}

}  // namespace

template <>
Method method_for<op::Sort>() {
    return {.run = run, .cost = cost, .workspace = workspace};
}

}  // namespace weft::detail
