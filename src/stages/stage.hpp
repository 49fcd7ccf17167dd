// A stage: one primitive computation over a space of axes, which can run on any box of them.
#pragma once

#include <vector>
#include <weft/eval/kernel.hpp>

#include "sweep/fold_sweep.hpp"

namespace weft::detail {

struct Input {
    Source source;
    PerAxis strides;  // over the stage's axes, in elements
};

struct Box {
    PerAxis begin;
    PerAxis extents;
};

/// What one call costs, apart from fetching its operands.
struct Cost {
    double cycles = 0;
    double packing = 0;  // of the kept input, which is saved if the last call had the same part of it
    Index held = 0;      // bytes of workspace that grow with the box
};

/// Immutable once built, and shared by the expressions that use it.
class Stage {
public:
    enum class Kind {
        map,
        fold,
        product,
        sparse_product,
        gather,
        scatter,
        accumulate,
        join,
        scan,
        matrix,
        order
    };

    Kind kind;
    const char* name;
    ElementType type;
    Index size;       // of an element of the result
    PerAxis extents;  // the axes of the result, then the inner ones
    Index rank;       // of the result
    std::vector<Input> inputs;
    std::vector<Box> domains;  // for each input, the only part that it is read over; or none
    AxisSet whole;             // the axes that a box cannot cut. An inner one is cut only if `folder()`
    Index kept_input = -1;     // stays packed in the workspace from one call to the next
    bool updates = false;      // adds to what the destination holds, so it must write there itself
    bool repeatable = false;   // cheap and without the user's code, so each tile may compute it again

    Stage(Kind stage_kind, const char* stage_name, ElementType element, const PerAxis& result,
          const PerAxis& inner = {});
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    virtual ~Stage();

    /// Computes the part of the result in the box of `work`, which is not empty.
    virtual void run(const Work& work) const = 0;
    virtual Cost cost(const PerAxis& box) const = 0;
    /// The bytes that `run` needs for this box, and for any smaller one.
    virtual Index workspace(const Work&) const { return 0; }
    /// Whether `other`, of the same class, axes and inputs, surely computes the same.
    virtual bool same_work(const Stage&) const { return true; }
    /// How results over parts of the inner axes combine, if they can.
    virtual const Folder* folder() const { return nullptr; }
    /// The work before each index of axis 0 and after the last, if it is uneven.
    virtual std::span<const Index> running_weights() const { return {}; }

    PerAxis result_extents() const { return extents.part(0, rank); }
    Index result_bytes() const { return result_extents().product() * size; }

protected:
    void add_input(const Source& source, const PerAxis& strides);
    void add_inputs(const Erased& expression, const PerAxis& order);
};

/// The operand that reads all of the result of `stage`.
Operand result_of(std::shared_ptr<const Stage> stage);

template <class S, class... Arguments>
Operand make_stage(Arguments&&... arguments) {
    return result_of(std::make_shared<S>(std::forward<Arguments>(arguments)...));
}

/// A formula's kernel, with its own copy of the closure.
class Arithmetic {
public:
    Arithmetic(const Kernel& of, const void* original) : kernel(of), closure(of.closure.copy(original)) {}
    Arithmetic(const Arithmetic&) = delete;
    Arithmetic& operator=(const Arithmetic&) = delete;
    ~Arithmetic() { kernel.closure.destroy(closure); }

    bool operator==(const Arithmetic& other) const {
        return &kernel == &other.kernel && kernel.closure.same(closure, other.closure);
    }

    const Kernel& kernel;
    const void* const closure;
};

inline double volume(const PerAxis& box) {
    double product = 1;
    for (const Index extent : box) product *= real(extent);
    return product;
}

/// The cycles that an Eval loop of `cost` takes for each element of `size` bytes.
double cycles_per_element(int cost, Index size);

}  // namespace weft::detail
