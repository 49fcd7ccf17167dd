// How the optional parts hand a function of another library to the engine, which tiles, fuses and copies.
#pragma once

#include <vector>
#include <weft/engine/operations.hpp>

namespace weft::detail {

/// Some items of a batch. Each has dense, row-major matrices, and a dense result.
struct ExternalCall {
    struct Items {
        std::byte* data;  // all items are aligned to `external_alignment`, unless they go to lanes
        Index pitch;      // in bytes
        Index rows, columns;
        // Of lines that go to lanes:
        Index step = 0;        // along each, in bytes
        bool distant = false;  // they lie beyond the L2 cache

        template <class T>
        T* at(Index item) const {
            return reinterpret_cast<T*>(data + item * pitch);
        }
    };

    ElementType type;  // of the inputs
    Index setting;
    Index count;
    Items inputs[2];
    Items results;  // of one row each
    /// The index of the first item along the last axis of the batch, and what each next item adds to it.
    Index first_number = 0, number_step = 0;
    std::byte* scratch = nullptr;  // of the size that `lane_scratch` asks for
};

/// What SIMD code in other libraries asks for.
inline constexpr Index external_alignment = 16;

struct ExternalFailure {
    Index item = 0;
    const char* reason = nullptr;  // as in "the matrix is not positive definite"
};

/// These have one axis of batch.
struct ExternalPullback {
    Index setting;
    std::vector<Operand> inputs;
    Operand result, gradient;
};

struct ExternalFunction {
    const char* name;
    ExternalFailure (*run)(const ExternalCall& call);
    /// For one item whose first input has this size.
    double (*cycles)(double rows, double columns);
    bool keeps_inputs = false;  // so they need not be copied for it
    /// One for each input. Null if it has none.
    std::vector<Operand> (*gradients)(const ExternalPullback& pullback) = nullptr;
    /// If there is one, its items are lines that go to the lanes of vectors. It gets them as they lie,
    /// neither dense nor aligned, and so many bytes of scratch.
    Index (*lane_scratch)(Index columns) = nullptr;
};

/// A row of `length` results of `type` for each item. The last two axes of the `inputs` are an item's, and
/// their others broadcast, or it throws `ShapeError`. With `one_by_one`, no two items run at once.
WEFT_EXPORT Operand make_external(const op::External& external, ElementType type, Index length,
                                  std::span<const Operand> inputs, bool one_by_one);

}  // namespace weft::detail
