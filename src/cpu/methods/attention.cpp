// Attention and its gradients, on one tile of scores at a time.
//
// A tile holds the scores transposed: a row for each key, and a query in each lane. So the keys and the
// values are left factors, which need no packing, and the softmax never crosses lanes. Interval arithmetic on
// the formula tells whether a tile is all masked and can be skipped, or not masked at all and needs no
// formula.
#include <weft/functions/functions.hpp>

#include "cpu/interpreter.hpp"
#include "cpu/methods/method.hpp"
#include "cpu/sweep/copy_box.hpp"
#include "program/bounds.hpp"

namespace weft::detail {
namespace {

/// A multiple of the rows of the product's kernel, with which a tile of `float` fits the L1 cache.
constexpr Index keys_in_block = 96;
/// A tile that is partly masked is cut at multiples of this.
constexpr Index least_keys = 24;
constexpr double cycles_per_score = 2;
/// The inputs of gradients after the values.
enum : std::size_t { gradient_input = 1, peak_input, total_input, mean_input };

class Attender {
public:
    /// With a null workspace it only counts the bytes that it needs.
    Attender(const Stage& stage, const Work& work, std::byte* workspace)
        : stage_(stage),
          work_(work),
          op_(stage.as<op::Attention>()),
          key_axis_(stage.rank),
          depth_axis_(stage.rank + 1),
          width_axis_(stage.rank + 2),
          query_axis_(op_.keys_in_part == 0 ? stage.rank - 2 : stage.rank + 3),
          depth_(stage.extents[depth_axis_]),
          width_(stage.extents[width_axis_]),
          size_(stage.size),
          pitch_(queries_in_block * size_),
          product_(kernels().product(stage.type)),
          kernels_(kernels().scores(stage.type)) {
        Bump memory(workspace);
        const auto rows = [&](Index count) { return memory.take(count * pitch_); };
        const auto gradient_rows = [&](Index count) { return rows(op_.keys_in_part == 0 ? 0 : count); };
        block_ = {0,
                  0,
                  width_,
                  1,
                  rows(keys_in_block),
                  rows(1),
                  rows(1),
                  rows(std::max(width_, depth_)),
                  gradient_rows(keys_in_block),
                  gradient_rows(1)};
        query_columns_ = rows(depth_);
        query_rows_ = gradient_rows(depth_);
        gradient_columns_ = gradient_rows(width_);
        gradient_rows_ = gradient_rows(width_);
        const auto inputs = static_cast<Index>(op_.keys);
        operands_ = memory.take<Placed>(inputs);
        strides_ = memory.take<std::array<Index, 2>>(inputs);
        bounds_ = memory.take<Bounds>(inputs + std::ssize(stage.formula.code));
        formula_bytes_ = sweep_workspace + round_up(most_routine_bytes(stage.formula.code), cache_line);
        formula_workspace_ = memory.take(formula_bytes_);
        bytes_ = memory.used();
    }

    Index bytes() const { return bytes_; }

    void run() {
        const PerAxis batch = work_.extents.part(0, stage_.rank - (op_.keys_in_part == 0 ? 2 : 1));
        index_ = PerAxis(batch.size(), 0);
        do {
            op_.keys_in_part == 0 ? attend() : differentiate();
        } while (advance(index_, batch));
    }

private:
    /// Input `k` from the block's first query and from `key` on, along two axes.
    Plane plane(std::size_t k, Index rows, Index columns, Index key = 0) const {
        const Index* const strides = work_.operands[k].byte_strides;
        const Index address =
            work_.operands[k].at(index_) + query_ * strides[query_axis_] + key * strides[key_axis_];
        return {pointer_to(address), strides[rows], strides[columns]};
    }
    Plane tile(std::byte* rows) const { return {rows, pitch_, size_}; }
    Plane dense(std::byte* rows, Index columns) const { return {rows, columns * size_, size_}; }

    void copy(Plane to, Plane from, Index rows, Index columns) const {
        const Index to_strides[] = {to.row_stride, to.column_stride};
        const Index from_strides[] = {from.row_stride, from.column_stride};
        copy_box(std::array{rows, columns}, {address_of(to.data), to_strides, size_},
                 {address_of(from.data), from_strides, size_});
    }

    void multiply(Plane c, Plane a, Plane b, Index rows, Index columns, Index depth, bool accumulate) const {
        product_.multiply({rows, columns, depth, a.data, a.row_stride, a.column_stride, b.data, b.row_stride,
                           product_.strip * size_, c.data, c.row_stride, accumulate});
    }

    template <class Visit>
    void for_each_block_of_queries(const Visit& visit) {
        for (query_ = 0; query_ < work_.extents[query_axis_]; query_ += queries_in_block) {
            block_.queries = std::min(queries_in_block, work_.extents[query_axis_] - query_);
            copy(tile(query_columns_), plane(op_.queries, depth_axis_, query_axis_), depth_, block_.queries);
            std::fill_n(block_.weighted, std::max(width_, depth_) * pitch_, std::byte{});
            visit();
        }
    }

    Bounds bounds_over(Index key, Index count) const {
        for (std::size_t k = 0; k < op_.keys; ++k) {
            const Plane operand = plane(k, key_axis_, query_axis_, key);
            const Index keys = operand.row_stride * (count - 1),
                        queries = operand.column_stride * (block_.queries - 1);
            const Source& source = stage_.inputs[k].source;
            if (k == op_.queries) {
                bounds_[k] = Bounds::of_chosen_input();
            } else if (source.kind == Source::Kind::positions) {
                const Index ends[] = {
                    address_of(operand.data) + std::min<Index>(keys, 0) + std::min<Index>(queries, 0),
                    address_of(operand.data) + std::max<Index>(keys, 0) + std::max<Index>(queries, 0)};
                bounds_[k] = {Bounds::of_element(source.type, &ends[0]).low,
                              Bounds::of_element(source.type, &ends[1]).high};
            } else {
                const bool is_constant = keys == 0 && queries == 0 && source.kind != Source::Kind::object;
                bounds_[k] = is_constant ? Bounds::of_element(source.type, operand.data) : Bounds{};
            }
        }
        return bounds_of(stage_.formula.code, work_.constants, bounds_, bounds_ + op_.keys);
    }

    void apply_formula(Index key) const {
        const Index own_strides[] = {pitch_, size_};
        const Placed scores{address_of(block_.scores), own_strides, size_};
        for (std::size_t k = 0; k < op_.keys; ++k) {
            const Plane input = plane(k, key_axis_, query_axis_, key);
            strides_[k] = {input.row_stride, input.column_stride};
            operands_[k] = k == op_.queries ? scores
                                            : Placed{address_of(input.data), strides_[k].data(),
                                                     work_.operands[k].size, work_.operands[k].positions};
        }
        run_formula(stage_.formula, {{0, 0},
                                     {block_.keys, block_.queries},
                                     {operands_, op_.keys},
                                     scores,
                                     formula_workspace_,
                                     formula_bytes_,
                                     work_.constants,
                                     true});
    }

    /// Leaves the scores of each tile among `count` keys that is not all masked in the block, and calls
    /// `visit` with its first key. Halving finds the masked ones in logarithmic time.
    template <class Visit>
    void for_each_tile(Index key, Index count, const Visit& visit) {
        const Bounds bounds = bounds_over(key, count);
        if (bounds.is_masked()) return;
        const Index half = round_up(ceil_div(count, 2), count > keys_in_block ? keys_in_block : least_keys);
        if (count > keys_in_block ||
            (!bounds.proportional && half < count &&
             (bounds_over(key, half).is_masked() || bounds_over(key + half, count - half).is_masked()))) {
            for_each_tile(key, half, visit);
            return for_each_tile(key + half, count - half, visit);
        }
        block_.keys = count;
        block_.scale = bounds.proportional ? bounds.slope : 1;
        multiply(tile(block_.scores), plane(op_.keys, key_axis_, depth_axis_, key), tile(query_columns_),
                 count, block_.queries, depth_, false);
        if (!bounds.proportional) apply_formula(key);
        visit(key);
    }

    template <class T>
    void start_softmax() const {
        std::fill_n(reinterpret_cast<T*>(block_.peaks), queries_in_block,
                    -std::numeric_limits<T>::infinity());
        std::fill_n(reinterpret_cast<T*>(block_.totals), queries_in_block, T{});
    }

    void attend() {
        const Index* const strides = work_.result.byte_strides;
        const EvalLoop divide = function_loop(opcode_of<fn::Divide>, stage_.type);
        for_each_block_of_queries([&] {
            stage_.type == ElementType::float32 ? start_softmax<float>() : start_softmax<double>();
            for_each_tile(0, stage_.extents[key_axis_], [&](Index key) {
                kernels_.weigh(block_);
                multiply(tile(block_.weighted), plane(op_.values(), width_axis_, key_axis_, key),
                         tile(block_.scores), width_, block_.queries, block_.keys, true);
            });
            const Rows fraction[] = {{block_.weighted, pitch_, false}, {block_.totals, 0, false}};
            divide(nullptr, {width_, block_.queries, fraction, block_.weighted, pitch_, false});
            const auto results = [&](Index first) {
                const Index start = query_ * strides[query_axis_] + first * strides[query_axis_ + 1];
                return Plane{pointer_to(work_.result.at(index_) + start), strides[query_axis_ + 1],
                             strides[query_axis_]};
            };
            copy(results(0), tile(block_.weighted), width_, block_.queries);
            copy(results(width_), tile(block_.peaks), 1, block_.queries);
            copy(results(width_ + 1), tile(block_.totals), 1, block_.queries);
        });
    }

    void differentiate() {
        const Index first = (work_.begin[index_.size() - 1] + index_.back()) * op_.keys_in_part;
        std::byte* const of_queries = pointer_to(work_.result.at(index_));
        std::byte* const of_keys = of_queries + stage_.extents[query_axis_] * depth_ * size_;
        std::byte* const of_values = of_keys + op_.keys_in_part * depth_ * size_;
        std::fill_n(of_keys, op_.keys_in_part * (depth_ + width_) * size_, std::byte{});
        for_each_block_of_queries([&] {
            const Index queries = block_.queries;
            const auto take = [&](std::byte* rows, std::size_t input, Index count) {
                copy(tile(rows), plane(op_.values() + input, width_axis_, query_axis_), count, queries);
            };
            take(gradient_columns_, gradient_input, width_);
            take(block_.peaks, peak_input, 1);
            take(block_.totals, total_input, 1);
            take(block_.means, mean_input, 1);
            const Plane query_rows = dense(query_rows_, depth_),
                        gradient_rows = dense(gradient_rows_, width_);
            copy(query_rows, plane(op_.queries, query_axis_, depth_axis_), queries, depth_);
            copy(gradient_rows, plane(op_.values() + gradient_input, query_axis_, width_axis_), queries,
                 width_);
            for_each_tile(first, std::min(op_.keys_in_part, stage_.extents[key_axis_] - first),
                          [&](Index key) {
                              const Index keys = block_.keys;
                              multiply(tile(block_.slopes), plane(op_.values(), key_axis_, width_axis_, key),
                                       tile(gradient_columns_), keys, queries, width_, false);
                              kernels_.differentiate(block_);
                              multiply(dense(of_values + (key - first) * width_ * size_, width_),
                                       tile(block_.scores), gradient_rows, keys, width_, queries, true);
                              multiply(dense(of_keys + (key - first) * depth_ * size_, depth_),
                                       tile(block_.slopes), query_rows, keys, depth_, queries, true);
                              multiply(tile(block_.weighted), plane(op_.keys, depth_axis_, key_axis_, key),
                                       tile(block_.slopes), depth_, queries, keys, true);
                          });
            copy({of_queries + query_ * depth_ * size_, size_, depth_ * size_}, tile(block_.weighted), depth_,
                 queries);
        });
    }

    const Stage& stage_;
    const Work& work_;
    const op::Attention op_;
    const Index key_axis_, depth_axis_, width_axis_, query_axis_;
    const Index depth_, width_, size_, pitch_;
    const ProductKernel product_;
    const ScoreKernels kernels_;

    PerAxis index_;       // in the batch
    Index query_ = 0;     // the first of the block
    ScoreBlock block_{};  // for gradients, its weighted sums are those of the queries
    // The block's queries and gradients as right factors: with a column, or with a row, for each query.
    std::byte *query_columns_, *query_rows_, *gradient_columns_, *gradient_rows_;
    // For the formula.
    Placed* operands_;
    std::array<Index, 2>* strides_;
    Bounds* bounds_;
    std::byte* formula_workspace_;
    Index formula_bytes_;
    Index bytes_;
};

Cost cost(const Stage& stage, const PerAxis& box) {
    const Index keys_in_part = stage.as<op::Attention>().keys_in_part;
    const bool differentiates = keys_in_part != 0;
    const double depth = as_double(box[stage.rank + 1]), width = as_double(box[stage.rank + 2]);
    const double scores =
        volume(box.part(0, stage.rank - (differentiates ? 1 : 2))) *
        as_double(differentiates ? keys_in_part : box[stage.rank]) *
        as_double(round_up(differentiates ? box.back() : box[stage.rank - 2], queries_in_block));
    const ProductKernel kernel = kernels().product(stage.type);
    const double steps = differentiates ? 3 * depth + 2 * width : depth + width;
    return {scores * (steps * kernel.cycles / as_double(kernel.lanes) + cycles_per_score)};
}

}  // namespace

template <>
Method method_for<op::Attention>() {
    return {.run = [](const Stage& stage, const Work& work) { Attender(stage, work, work.workspace).run(); },
            .cost = cost,
            .workspace = [](const Stage& stage,
                            const Work& work) { return Attender(stage, work, nullptr).bytes(); }};
}

}  // namespace weft::detail
