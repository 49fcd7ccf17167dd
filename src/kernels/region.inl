// All the kernels, and their table. Included once per instruction set.

// clang-format off
#include "kernels/transpose.inl"
#include "kernels/copy.inl"
#include "kernels/product.inl"
#include "kernels/arg_extreme.inl"
#include "kernels/deviations.inl"
#include "kernels/sparse.inl"
#include "kernels/adjugates.inl"
// clang-format on

constexpr Kernels table{copy_kernel_of,    write_positions,  pack_panels,    product_kernel_of,
                        arg_extreme_loops, deviations_loops, sparse_product, adjugates};
