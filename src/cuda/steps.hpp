// The steps that run a program on the GPU, and the memory for their temporaries.
#pragma once

#include "core/space.hpp"
#include "cuda/device.hpp"
#include "cuda/kernel.hpp"

namespace weft::detail::cuda {

struct Product {
    Gemm gemm;
    std::array<Address, 3> addresses;
    Address workspace;
};

/// Of the library's own small arrays on the host.
struct Upload {
    Address to, from;
    Index bytes;
};

struct Step {
    std::variant<Launch, Product, Upload> work;
    Index root;  // the node that it is for
};

class Steps {
public:
    /// Row-major memory that lives until `keep` takes it or the node ends.
    Array temporary(ElementType type, const PerAxis& extents);
    /// The newest temporary, which then lives until it is given back.
    Space::Part keep();
    void give_back(Space::Part part) { space_.give_back(part); }

    void begin_node(Index node) { root_ = node; }
    void end_node();

    void add(Launch launch);
    void add(const Product& product) { list.push_back({product, root_}); }
    void add(const Upload& upload) { list.push_back({upload, root_}); }

    /// Converts, too.
    void copy(const PerAxis& extents, const Array& from, const Array& to);
    /// With what a fold by `function` starts from.
    void fill(const PerAxis& extents, Opcode function, const Array& to);

    Index arena_bytes() const { return space_.size(); }

    std::vector<Step> list;
    std::vector<Check> checks;

private:
    Space space_;
    std::vector<Space::Part> scratch_;
    Index root_ = 0;
};

// Each adds the steps of `stage`, whose `inputs` are over its axes, and whose `result` is over those of that.
void add_product(Steps& steps, const Stage& stage, std::span<const Array> inputs, const Array& result);
void add_join(Steps& steps, const Stage& stage, std::span<const Array> inputs, const Array& result);
void add_accumulation(Steps& steps, const Stage& stage, std::span<const Array> inputs, const Array& result);
void add_scatter(Steps& steps, const Stage& stage, std::span<const Array> inputs, const Array& result);
void add_scan(Steps& steps, const Stage& stage, std::span<const Array> inputs, const Array& result);

/// Whether `add_product` takes `stage`. Any other product is a fold.
bool suits_blas(const Stage& stage);

}  // namespace weft::detail::cuda
