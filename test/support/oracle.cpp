// The plain loops of the reference. They share no code with the library.
#include "support/oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace oracle {
namespace {

template <class List>
auto& nth(List& entries, Index position) {
    return entries.at(static_cast<std::size_t>(position));
}

Indices broadcast_extents(Indices a, Indices b) {
    if (a.size() < b.size()) a.swap(b);
    b.insert(b.begin(), a.size() - b.size(), 1);
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        if (a[axis] == 1) a[axis] = b[axis];
        if (b[axis] != 1 && b[axis] != a[axis]) throw std::logic_error("oracle: shapes do not broadcast");
    }
    return a;
}

Indices batch_of(const Plain& matrices) { return {matrices.extents.begin(), matrices.extents.end() - 2}; }

/// The matrix at the position `batch`, which broadcasts.
Line matrix_at(const Plain& matrices, const Indices& batch) {
    const Indices extents = batch_of(matrices);
    const Index size = matrices.extent(-2) * matrices.extent(-1);
    const auto first = matrices.values.begin() + static_cast<Index>(counting(extents).at(batch)) * size;
    return {first, first + size};
}

Line minor_of(const Line& matrix, Index size, Index row, Index column) {
    Line rest;
    for (Index k = 0; k < size * size; ++k) {
        if (k / size != row && k % size != column) rest.push_back(nth(matrix, k));
    }
    return rest;
}

double det_of(const Line& matrix, Index size) {
    double total = size == 0 ? 1 : 0;
    for (Index k = 0; k < size; ++k) {
        total += (k % 2 == 0 ? 1 : -1) * nth(matrix, k) * det_of(minor_of(matrix, size, 0, k), size - 1);
    }
    return total;
}

}  // namespace

Index Plain::extent(Index axis) const { return nth(extents, axis < 0 ? axis + rank() : axis); }

double Plain::at(const Indices& indices) const {
    auto index = indices.end() - rank();
    Index position = 0;
    for (const Index length : extents) {
        position = position * length + (length == 1 ? 0 : *index);
        ++index;
    }
    return nth(values, position);
}

Index size_of(const Indices& extents) {
    return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies{});
}

void for_each_index(const Indices& extents, const std::function<void(const Indices&)>& visit) {
    Indices indices(extents.size());
    for (Index left = size_of(extents); left > 0; --left) {
        visit(indices);
        for (std::size_t axis = extents.size(); axis-- > 0 && ++indices[axis] == extents[axis];) {
            indices[axis] = 0;
        }
    }
}

Plain tabulate(const Indices& extents, const std::function<double(const Indices&)>& element) {
    Plain result{extents, {}};
    result.values.reserve(static_cast<std::size_t>(size_of(extents)));
    for_each_index(extents, [&](const Indices& indices) { result.values.push_back(element(indices)); });
    return result;
}

Plain single(double value) { return {{}, {value}}; }

Plain list(Line values) { return {{std::ssize(values)}, std::move(values)}; }

Plain table(const std::vector<Line>& rows) {
    Plain result{{std::ssize(rows), std::ssize(rows.at(0))}, {}};
    for (const Line& row : rows) result.values.insert(result.values.end(), row.begin(), row.end());
    return result;
}

Plain filled(const Indices& extents, double value) {
    return {extents, Line(static_cast<std::size_t>(size_of(extents)), value)};
}

Plain counting(const Indices& extents, double first) {
    Plain result = filled(extents, 0);
    std::iota(result.values.begin(), result.values.end(), first);
    return result;
}

Plain map(Plain x, const std::function<double(double)>& function) {
    for (double& value : x.values) value = function(value);
    return x;
}

Plain zip(const Plain& a, const Plain& b, const std::function<double(double, double)>& function) {
    return tabulate(broadcast_extents(a.extents, b.extents),
                    [&](const Indices& indices) { return function(a.at(indices), b.at(indices)); });
}

Plain operator+(const Plain& a, const Plain& b) { return zip(a, b, std::plus{}); }
Plain operator-(const Plain& a, const Plain& b) { return zip(a, b, std::minus{}); }
Plain operator*(const Plain& a, const Plain& b) { return zip(a, b, std::multiplies{}); }
Plain operator/(const Plain& a, const Plain& b) { return zip(a, b, std::divides{}); }

Plain relu(const Plain& x) {
    return map(x, [](double value) { return std::max(value, 0.0); });
}

Plain reshape(const Plain& x, const Indices& extents) {
    if (size_of(extents) != size_of(x.extents)) throw std::logic_error("oracle: sizes differ");
    return {extents, x.values};
}

Plain broadcast(const Plain& x, const Indices& extents) {
    return tabulate(extents, [&](const Indices& indices) { return x.at(indices); });
}

Plain transpose(const Plain& x, const Indices& axes) {
    Indices extents;
    for (const Index axis : axes) extents.push_back(x.extent(axis));
    Indices from(axes.size());
    return tabulate(extents, [&](const Indices& to) {
        for (std::size_t k = 0; k < axes.size(); ++k) nth(from, axes[k]) = to[k];
        return x.at(from);
    });
}

Plain stepped(const Plain& x, Index axis, Index start, Index count, Index step) {
    return take(x, axis, tabulate({count}, [&](const Indices& k) {
                    return static_cast<double>(start + k[0] * step);
                }));
}

Plain take(const Plain& x, Index axis, const Plain& indices) {
    const Plain taken = along(x, axis, std::ssize(indices.values), [&](const Line& line) {
        Line chosen;
        for (const double index : indices.values) {
            chosen.push_back(nth(line, static_cast<Index>(index) + (index < 0 ? std::ssize(line) : 0)));
        }
        return chosen;
    });
    Indices extents = x.extents;
    extents.insert(extents.erase(extents.begin() + axis), indices.extents.begin(), indices.extents.end());
    return reshape(taken, extents);
}

Plain concatenate(const std::vector<Plain>& pieces, Index axis) {
    Indices extents = pieces.at(0).extents;
    nth(extents, axis) = 0;
    for (const Plain& piece : pieces) nth(extents, axis) += piece.extent(axis);
    Indices from;
    return tabulate(extents, [&](const Indices& to) {
        from = to;
        auto piece = pieces.begin();
        for (; nth(from, axis) >= piece->extent(axis); ++piece) nth(from, axis) -= piece->extent(axis);
        return piece->at(from);
    });
}

Plain along(const Plain& x, Index axis, Index length, const std::function<Line(Line)>& function) {
    const Index outer = size_of({x.extents.begin(), x.extents.begin() + axis});
    const Index inner = size_of({x.extents.begin() + axis + 1, x.extents.end()});
    const Index extent = x.extent(axis);
    Indices extents = x.extents;
    nth(extents, axis) = length;
    Plain result = filled(extents, 0);
    for (Index i = 0; i < outer; ++i) {
        for (Index j = 0; j < inner; ++j) {
            Line line(static_cast<std::size_t>(extent));
            for (Index k = 0; k < extent; ++k) nth(line, k) = nth(x.values, (i * extent + k) * inner + j);
            line = function(std::move(line));
            for (Index k = 0; k < length; ++k)
                nth(result.values, (i * length + k) * inner + j) = nth(line, k);
        }
    }
    return result;
}

Plain reduce(const Plain& x, const Indices& axes, const std::function<double(const Line&)>& function,
             bool keep_axes) {
    Indices order;
    Indices reduced;
    Indices extents;
    Index count = 1;
    for (Index axis = 0; axis < x.rank(); ++axis) {
        const bool goes = std::ranges::count(axes, axis) > 0;
        (goes ? reduced : order).push_back(axis);
        count *= goes ? x.extent(axis) : 1;
        if (!goes || keep_axes) extents.push_back(goes ? 1 : x.extent(axis));
    }
    order.insert(order.end(), reduced.begin(), reduced.end());
    const Plain rows = reshape(transpose(x, order), {size_of(extents), count});
    return reshape(along(rows, 1, 1, [&](const Line& row) { return Line{function(row)}; }), extents);
}

double sum(const Line& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double mean(const Line& values) { return sum(values) / static_cast<double>(values.size()); }
double max(const Line& values) { return std::ranges::max(values); }
double min(const Line& values) { return std::ranges::min(values); }

double var(const Line& values) {
    const double centre = mean(values);
    return mean(map(list(values), [&](double value) { return (value - centre) * (value - centre); }).values);
}

double argmax(const Line& values) {
    return static_cast<double>(std::ranges::max_element(values) - values.begin());
}

double argmin(const Line& values) {
    return static_cast<double>(std::ranges::min_element(values) - values.begin());
}

Plain softmax(const Plain& x, Index axis) {
    if (x.values.empty()) return x;
    const Plain weights = map(x - reduce(x, {axis}, max, true), [](double value) { return std::exp(value); });
    return weights / reduce(weights, {axis}, sum, true);
}

Plain matmul(const Plain& a, const Plain& b) {
    const auto rows = static_cast<std::size_t>(a.extent(-2));
    const auto depth = static_cast<std::size_t>(a.extent(-1));
    const auto columns = static_cast<std::size_t>(b.extent(-1));
    if (a.extent(-1) != b.extent(-2)) throw std::logic_error("oracle: inner extents differ");
    Plain result{broadcast_extents(batch_of(a), batch_of(b)), {}};
    for_each_index(result.extents, [&](const Indices& batch) {
        const Line left = matrix_at(a, batch);
        const Line right = matrix_at(b, batch);
        for (std::size_t i = 0; i < rows; ++i) {
            Line row(columns);
            for (std::size_t k = 0; k < depth; ++k) {
                for (std::size_t j = 0; j < columns; ++j)
                    row[j] += left[i * depth + k] * right[k * columns + j];
            }
            result.values.insert(result.values.end(), row.begin(), row.end());
        }
    });
    result.extents.insert(result.extents.end(), {a.extent(-2), b.extent(-1)});
    return result;
}

Plain einsum(const std::vector<std::string>& terms, const std::string& result,
             const std::vector<Plain>& operands) {
    std::string labels = result;
    Indices extents(labels.size(), 1);
    for (std::size_t k = 0; k < terms.size(); ++k) {
        for (std::size_t axis = 0; axis < terms[k].size(); ++axis) {
            if (labels.find(terms[k][axis]) == std::string::npos) labels += terms[k][axis];
            extents.resize(labels.size(), 1);
            Index& extent = extents[labels.find(terms[k][axis])];
            if (extent == 1) extent = operands[k].extents[axis];
        }
    }
    Indices from;
    const Plain products = tabulate(extents, [&](const Indices& indices) {
        double product = 1;
        for (std::size_t k = 0; k < terms.size(); ++k) {
            from.clear();
            for (const char label : terms[k]) from.push_back(indices[labels.find(label)]);
            product *= operands[k].at(from);
        }
        return product;
    });
    Indices summed(labels.size() - result.size());
    std::iota(summed.begin(), summed.end(), std::ssize(result));
    return reduce(products, summed, sum);
}

Plain det(const Plain& matrices) {
    return tabulate(batch_of(matrices), [&](const Indices& batch) {
        return det_of(matrix_at(matrices, batch), matrices.extent(-1));
    });
}

Plain adjugate(const Plain& matrices) {
    const Index size = matrices.extent(-1);
    Plain result{matrices.extents, {}};
    for_each_index(batch_of(matrices), [&](const Indices& batch) {
        const Line matrix = matrix_at(matrices, batch);
        for (Index i = 0; i < size; ++i) {
            for (Index j = 0; j < size; ++j) {
                result.values.push_back(((i + j) % 2 == 0 ? 1 : -1) *
                                        det_of(minor_of(matrix, size, j, i), size - 1));
            }
        }
    });
    return result;
}

}  // namespace oracle
