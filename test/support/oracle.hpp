// The reference that results are checked against: arrays of `double`, computed by plain loops.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace oracle {

using Index = std::ptrdiff_t;
using Indices = std::vector<Index>;
using Line = std::vector<double>;

/// A row-major array of any rank.
struct Plain {
    Indices extents;
    Line values;

    Index rank() const { return std::ssize(extents); }
    Index extent(Index axis) const;
    /// The element at the last `rank()` of `indices`. An axis of extent 1 takes any index.
    double at(const Indices& indices) const;
};

Index size_of(const Indices& extents);
/// Calls `visit` with the indices of each element, in row-major order.
void for_each_index(const Indices& extents, const std::function<void(const Indices&)>& visit);
Plain tabulate(const Indices& extents, const std::function<double(const Indices&)>& element);

Plain single(double value);
Plain list(Line values);
Plain table(const std::vector<Line>& rows);
Plain filled(const Indices& extents, double value);
/// `first`, `first + 1`, ... in row-major order.
Plain counting(const Indices& extents, double first = 0);

Plain map(Plain x, const std::function<double(double)>& function);
Plain zip(const Plain& a, const Plain& b, const std::function<double(double, double)>& function);
Plain operator+(const Plain& a, const Plain& b);
Plain operator-(const Plain& a, const Plain& b);
Plain operator*(const Plain& a, const Plain& b);
Plain operator/(const Plain& a, const Plain& b);
Plain relu(const Plain& x);

Plain reshape(const Plain& x, const Indices& extents);
Plain broadcast(const Plain& x, const Indices& extents);
Plain transpose(const Plain& x, const Indices& axes);
/// `count` indices of `axis`, from `start` and `step` apart.
Plain stepped(const Plain& x, Index axis, Index start, Index count, Index step = 1);
Plain take(const Plain& x, Index axis, const Plain& indices);
Plain concatenate(const std::vector<Plain>& pieces, Index axis);

/// `x` with each line along `axis` replaced by the `length` values that `function` makes of it.
Plain along(const Plain& x, Index axis, Index length, const std::function<Line(Line)>& function);
/// `function` of the elements under `axes`, which it gets in row-major order.
Plain reduce(const Plain& x, const Indices& axes, const std::function<double(const Line&)>& function,
             bool keep_axes = false);
double sum(const Line& values);
double mean(const Line& values);
double var(const Line& values);
double max(const Line& values);
double min(const Line& values);
double argmax(const Line& values);
double argmin(const Line& values);
Plain softmax(const Plain& x, Index axis);

/// Of operands of rank 2 or more.
Plain matmul(const Plain& a, const Plain& b);
/// With a term of letters for each operand, and one for the result.
Plain einsum(const std::vector<std::string>& terms, const std::string& result,
             const std::vector<Plain>& operands);
/// By expansion in minors, of each matrix in the last two axes.
Plain det(const Plain& matrices);
Plain adjugate(const Plain& matrices);

}  // namespace oracle
