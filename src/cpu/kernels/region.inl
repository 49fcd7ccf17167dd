// All the kernels, and their table. Included once per instruction set.

// clang-format off
#include "cpu/kernels/transpose.inl"
#include "cpu/kernels/copy.inl"
#include "cpu/kernels/shuffle_rows.inl"
#include "cpu/kernels/complex.inl"
#include "cpu/kernels/functions.inl"
#include "cpu/kernels/chains.inl"
#include "cpu/kernels/short_folds.inl"
#include "cpu/kernels/folds.inl"
#include "cpu/kernels/multipliers.inl"
#include "cpu/kernels/product.inl"
#include "cpu/kernels/thin_product.inl"
#include "cpu/kernels/scores.inl"
#include "cpu/kernels/sorting.inl"
#include "cpu/kernels/membership.inl"
#include "cpu/kernels/scans.inl"
#include "cpu/kernels/arg_extreme.inl"
#include "cpu/kernels/windows.inl"
#include "cpu/kernels/deviations.inl"
#include "cpu/kernels/sparse.inl"
#include "cpu/kernels/compensated_sums.inl"
#include "cpu/kernels/closed_forms.inl"
#include "cpu/kernels/lane_elimination.inl"
#include "cpu/kernels/row_updates.inl"
#include "cpu/kernels/butterflies.inl"
#include "cpu/kernels/fourier.inl"
#include "cpu/kernels/positions.inl"
// clang-format on

constexpr Kernels table{.vector_function = vector_function_loop,
                        .chain_links = chain_links,
                        .copy_loop = copy_loop,
                        .copy = copy_kernel_of,
                        .shuffle_rows = shuffle_rows,
                        .permute = permute_kernel,
                        .positions = write_positions,
                        .transpose_positions = transpose_positions,
                        .pack_strips = pack_strips,
                        .product = product_kernel_of,
                        .byte_product = byte_product_of,
                        .thin_product = thin_kernels_of,
                        .scores = score_kernels_of,
                        .fold = stored_fold_loops,
                        .dot = dot_loops,
                        .conjugate_dot = conjugate_dot_loops,
                        .squares = square_sum_loops,
                        .arg_extreme = arg_extreme_loops,
                        .windows = window_kernel_of,
                        .deviations = deviations_loops,
                        .sort_keys = sort_keys,
                        .values_of_keys = values_of_keys,
                        .least_keys = least_keys,
                        .sort_columns = sort_columns,
                        .rank_columns = rank_columns,
                        .count_lesser = count_lesser,
                        .equal_to_any = equal_to_any,
                        .scan = scan_kernel_of,
                        .sparse_product = sparse_product,
                        .eliminate_in_lanes = eliminate_in_lanes,
                        .subtract_multiples = subtract_multiples,
                        .transform_lines = transform_lines,
                        .float_closed_forms = closed_forms::by_size<float>,
                        .double_closed_forms = closed_forms::by_size<double>};
