// The loops that work on one element at a time, and so are the same for every instruction set.
#include <weft/simd/plain_loops.hpp>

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
    requires(takes<F, T> && !takes_vectors_of<F, T>)
struct ScalarLoop<F, T> {
    static constexpr EvalLoop value = scalar_loop_of<F>(arguments_of<F, T>());
};

/// The closure of `PlainFold` for one of the library's functions.
template <class F, class T>
struct LibraryFold {
    T identity = std::same_as<F, fn::Multiply> ? 1 : 0;
    T operator()(T a, T b) const { return F::scalar(a, b); }
};

template <class F, class T, EvalLoop Loop>
void with_closure(const void*, const Block& block) {
    const LibraryFold<F, T> closure;
    Loop(&closure, block);
}

template <class F, class T, class Plain = PlainFold<LibraryFold<F, T>>>
constexpr FoldLoops complex_fold{with_closure<F, T, Plain::along>, with_closure<F, T, Plain::across>,
                                 with_closure<F, T, Plain::merge>, nullptr, sizeof(T)};

template <class T>
struct ComplexDot {
    static T product_at(const Block& block, Index row, Index column) {
        return fn::Multiply::scalar(element_at<T>(block.operands[0], row, column),
                                    element_at<T>(block.operands[1], row, column));
    }

    static void along(const void*, const Block& block) {
        for (Index row = 0; row < block.rows; ++row) {
            T total{};
            for (Index first = 0; first < block.columns; first += longest_run) {
                T run{};
                for (Index column = first; column < std::min(first + longest_run, block.columns); ++column) {
                    run += product_at(block, row, column);
                }
                total += run;
            }
            *reinterpret_cast<T*>(block.out + row * block.out_stride) = total;
        }
    }

    static void across(const void*, const Block& block) {
        T* const totals = reinterpret_cast<T*>(block.out);
        std::fill_n(totals, block.columns, T{});
        for (Index row = 0; row < block.rows; ++row) {
            for (Index column = 0; column < block.columns; ++column)
                totals[column] += product_at(block, row, column);
        }
    }

    static constexpr FoldLoops loops{along, across, complex_fold<fn::Add, T>.merge, nullptr, sizeof(T)};
};

template <class T>
FoldLoops complex_fold_of(FoldKind kind) {
    return kind == FoldKind::sum ? complex_fold<fn::Add, T> : complex_fold<fn::Multiply, T>;
}

}  // namespace

EvalLoop function_loop(Opcode op, ElementType type) {
    static constexpr FunctionLoops scalar_loops = tabulate<ScalarLoop>(fn::AllFunctions{}, ElementTypes{});
    const EvalLoop scalar =
        scalar_loops[static_cast<std::size_t>(op) - static_cast<std::size_t>(Opcode::first_function)]
                    [static_cast<std::size_t>(type)];
    return scalar ? scalar : kernels().vector_function(op, type);
}

FoldLoops complex_fold_loops(ElementType type, FoldKind kind) {
    return type == ElementType::complex64 ? complex_fold_of<std::complex<float>>(kind)
                                          : complex_fold_of<std::complex<double>>(kind);
}

FoldLoops complex_dot_loops(ElementType type) {
    return type == ElementType::complex64 ? ComplexDot<std::complex<float>>::loops
                                          : ComplexDot<std::complex<double>>::loops;
}

}  // namespace weft::detail
