// Builds, checks and converts sparse matrices.
#include <atomic>
#include <numeric>

#include "core/compensated.hpp"
#include "core/element_dispatch.hpp"
#include "ops/builders.hpp"
#include "ops/sparse_matrix.hpp"

namespace weft::detail {
namespace {

std::atomic<std::uint64_t> last_identity = 0;

struct Entry {
    Index column;
    Index source;  // where its value is

    auto operator<=>(const Entry&) const = default;
};

template <class T>
T* elements_of(const Operand& list) {
    return pointer_to<T>(first_address(list.source));
}

void check_range(const char* what, std::span<const Index> indices, Index extent) {
    const auto bad = std::ranges::find_if(indices, [&](Index index) { return index < 0 || index >= extent; });
    if (bad == indices.end()) return;
    fail<IndexError>("Csr: ", what, " ", *bad, " of entry ", bad - indices.begin(), " is out of range for ",
                     extent, " ", what, "s");
}

void check_count(const char* what, std::span<const Index> list, const Operand& values) {
    if (std::ssize(list) != values.extents[0]) {
        fail<ShapeError>("Csr: there are ", list.size(), " ", what, " for ", values.extents[0], " values");
    }
}

template <class T>
void add_repeat(T& total, T& excess, T value) {
    if constexpr (std::same_as<T, bool>) {
        total = total || value;
    } else if constexpr (std::integral<T>) {
        total = static_cast<T>(static_cast<std::uint64_t>(total) + static_cast<std::uint64_t>(value));
    } else {
        add_compensated(total, excess, value);
    }
}

/// Sorts each row of `entries`, and adds up the repeats.
SharedSparse compressed(Extents<2> extents, std::vector<Index> offsets, std::vector<Entry> entries,
                        const Operand& values) {
    const auto matrix = std::make_shared<SparseMatrix>();
    matrix->extents = extents;
    matrix->values = new_array(values.source.type, values.extents);
    const bool wide = extents[1] > std::numeric_limits<std::int32_t>::max();
    matrix->columns = new_array(wide ? ElementType::int64 : ElementType::int32, values.extents);
    Index count = 0;
    with_element(values.source.type, [&]<class Stored>(Stored) {
        using T = Computed<Stored>;
        T* const sums = elements_of<T>(matrix->values);
        T excess{};
        Entry* next = entries.data();
        for (Index& end : std::span(offsets).subspan(1)) {
            std::sort(next, entries.data() + end);
            for (Index previous = -1; next != entries.data() + end; previous = next++->column) {
                const T value = elements_of<T>(values)[next->source];
                if (next->column == previous) {
                    add_repeat(sums[count - 1], excess, value);
                    continue;
                }
                if (wide) elements_of<Index>(matrix->columns)[count] = next->column;
                if (!wide)
                    elements_of<std::int32_t>(matrix->columns)[count] =
                        static_cast<std::int32_t>(next->column);
                sums[count++] = value;
                excess = {};
            }
            end = count;
        }
    });
    matrix->values.extents[0] = matrix->columns.extents[0] = count;
    matrix->offsets = std::make_shared<std::vector<Index>>(std::move(offsets));
    return matrix;
}

}  // namespace

SparseMatrix::SparseMatrix() : identity(++last_identity) {}

SharedSparse sparse_from_rows(Extents<2> extents, std::span<const Index> offsets,
                              std::span<const Index> columns, const Operand& values) {
    if (std::ssize(offsets) - 1 != extents[0]) {
        fail<ShapeError>("Csr: ", extents[0], " rows need one more offset than that, and not ",
                         offsets.size());
    }
    check_count("columns", columns, values);
    if (offsets.front() != 0 || offsets.back() != std::ssize(columns)) {
        fail<ValueError>("Csr: the row offsets run from ", offsets.front(), " to ", offsets.back(),
                         ", and not from 0 to the ", columns.size(), " values");
    }
    if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end()) {
        fail<ValueError>("Csr: row offset ", fall - offsets.begin(), " falls from ", fall[-1], " to ", *fall);
    }
    check_range("column", columns, extents[1]);
    std::vector<Entry> entries;
    entries.reserve(columns.size());
    for (const Index column : columns) entries.push_back({column, std::ssize(entries)});
    return compressed(extents, {offsets.begin(), offsets.end()}, std::move(entries), values);
}

SharedSparse sparse_from_triplets(Extents<2> extents, std::span<const Index> rows,
                                  std::span<const Index> columns, const Operand& values) {
    check_count("rows", rows, values);
    check_count("columns", columns, values);
    check_range("row", rows, extents[0]);
    check_range("column", columns, extents[1]);
    // Each offset counts down from the end of its row to the start.
    std::vector<Index> offsets(static_cast<std::size_t>(extents[0]) + 1);
    for (const Index row : rows) ++offsets[static_cast<std::size_t>(row)];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Entry> entries(rows.size());
    for (std::size_t k = rows.size(); k-- > 0;) {
        const Index place = --offsets[static_cast<std::size_t>(rows[k])];
        entries[static_cast<std::size_t>(place)] = {columns[k], static_cast<Index>(k)};
    }
    return compressed(extents, std::move(offsets), std::move(entries), values);
}

SharedSparse transposed(const SharedSparse& matrix) {
    std::call_once(matrix->transposing, [&] {
        std::vector<Index> rows;
        std::vector<Index> columns;
        Index row = 0;
        for (const Index end : std::span(*matrix->offsets).subspan(1)) {
            for (Index k = std::ssize(rows); k < end; ++k) {
                rows.push_back(row);
                columns.push_back(matrix->column(k));
            }
            ++row;
        }
        // NOLINTNEXTLINE(readability-suspicious-call-argument)
        matrix->transpose = sparse_from_triplets({matrix->extents[1], row}, columns, rows, matrix->values);
    });
    return matrix->transpose;
}

SharedSparse with_values(const SparseMatrix& matrix, const Operand& values) {
    const auto result = std::make_shared<SparseMatrix>();
    result->extents = matrix.extents;
    result->offsets = matrix.offsets;
    result->columns = matrix.columns;
    result->values = values;
    return result;
}

Operand make_sparse_product(const SharedSparse& matrix, const Operand& dense) {
    if (dense.extents[0] != matrix->extents[1]) {
        fail<ShapeError>("matmul: inner extents differ: ", matrix->extents, " times ", dense.extents);
    }
    const Operand columns = dense.rank() == 2 ? dense : with_new_axis(dense, 1);
    const Operand inputs[] = {{dense.source, {}, {0, columns.strides[1], columns.strides[0]}},
                              {object_source(matrix), {}, {}}};
    const Operand product =
        make_stage(op::SparseProduct{matrix.get(), matrix->identity}, "sparse_matmul", dense.source.type,
                   {matrix->extents[0], columns.extents[1]}, {dense.extents[0]}, inputs);
    return permuted(product, first_axes(dense.rank()));
}

Operand values_of(const SparseMatrix& matrix) { return matrix.values; }

Extents<2> extents_of(const SparseMatrix& matrix) { return matrix.extents; }

void write_entries(const SparseMatrix& matrix, void* row_major) {
    const Index size = matrix.values.source.size;
    auto* row = static_cast<std::byte*>(row_major);
    Index k = 0;
    for (const Index end : std::span(*matrix.offsets).subspan(1)) {
        for (; k < end; ++k) {
            std::copy_n(elements_of<std::byte>(matrix.values) + k * size, size,
                        row + matrix.column(k) * size);
        }
        row += matrix.extents[1] * size;
    }
}

}  // namespace weft::detail
