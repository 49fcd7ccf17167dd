// The loops that work on one element at a time, and so are the same for every instruction set.
#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/signatures.hpp"

namespace weft::detail {
namespace {

template <class T>
T element_at(const Rows& rows, Index row, Index column) {
    return read<T>(rows.data + row * rows.stride + (rows.constant ? 0 : column * Index{sizeof(T)}));
}

template <class F, class... A, std::size_t... K>
void apply_to_each(const Block& block, std::index_sequence<K...>) {
    using R = decltype(F::scalar(A{}...));
    const Rows operands[] = {block.operands[K]...};
    for (Index row = 0; row < block.rows; ++row) {
        R* const out = reinterpret_cast<R*>(block.out + row * block.out_stride);
        for (Index column = 0, columns = block.columns; column < columns; ++column) {
            out[column] = F::scalar(element_at<A>(operands[K], row, column)...);
        }
    }
}

template <class F, class... A>
constexpr EvalLoop scalar_loop_of(TypeList<A...>) {
    return [](const void*, const Block& block) {
        apply_to_each<F, A...>(block, std::index_sequence_for<A...>{});
    };
}

template <class F, class T>
struct ScalarLoop {
    static constexpr EvalLoop value = nullptr;
};

template <class F, class T>
    requires(takes<F, T> && !takes_vectors_of<F, T> && !TakesPartsOf<F, T>)
struct ScalarLoop<F, T> {
    static constexpr EvalLoop value = scalar_loop_of<F>(arguments_of<F, T>());
};

}  // namespace

EvalLoop function_loop(Opcode op, ElementType type) {
    static constexpr FunctionLoops scalar_loops = tabulate<ScalarLoop>(fn::AllFunctions{}, ElementTypes{});
    const EvalLoop scalar =
        scalar_loops[static_cast<std::size_t>(op) - static_cast<std::size_t>(Opcode::first_function)]
                    [static_cast<std::size_t>(type)];
    return scalar ? scalar : kernels().vector_function(op, type);
}

}  // namespace weft::detail
