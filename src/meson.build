# The compiled engine, layer by layer.

source_headers = include_directories('.')

engine_sources = files(
  # The slowest to compile come first.
  'cpu/kernels/avx2.cpp', 'cpu/kernels/avx512.cpp', 'cpu/kernels/baseline.cpp', 'cpu/kernels/polygamma.cpp',
  'cpu/kernels/scalar.cpp',
  'core/axes.cpp', 'core/buffer_pool.cpp', 'core/keeping.cpp', 'core/memory.cpp', 'core/messages.cpp',
  'program/adjoining_axes.cpp', 'program/bounds.cpp', 'program/coordinates.cpp', 'program/flat_reads.cpp',
  'program/formula_text.cpp', 'program/formulas.cpp', 'program/hoisting.cpp', 'program/inlining.cpp',
  'program/joined_folds.cpp', 'program/numbering.cpp', 'program/outputs.cpp', 'program/overlap.cpp',
  'program/program.cpp', 'program/recomputing.cpp', 'program/sharing.cpp', 'program/short_runs.cpp',
  'program/stage.cpp', 'program/symbols.cpp', 'program/windowed_formulas.cpp',
  'ops/attention.cpp', 'ops/batch_matmul.cpp', 'ops/contraction.cpp', 'ops/einsum.cpp', 'ops/external.cpp',
  'ops/folds.cpp', 'ops/indexing.cpp', 'ops/join.cpp', 'ops/labels.cpp', 'ops/map.cpp', 'ops/matrices.cpp',
  'ops/pad.cpp', 'ops/parameters.cpp', 'ops/product.cpp', 'ops/ranges.cpp', 'ops/repeats.cpp', 'ops/sorting.cpp',
  'ops/sparse.cpp', 'ops/windows.cpp',
  'cpu/sweep/copy_box.cpp', 'cpu/sweep/fold_axes.cpp', 'cpu/sweep/fold_sweep.cpp', 'cpu/sweep/map_blocks.cpp',
  'cpu/sweep/map_sweep.cpp', 'cpu/sweep/one_block.cpp', 'cpu/sweep/permuted_copy.cpp', 'cpu/sweep/product_blocks.cpp',
  'cpu/sweep/product_sweep.cpp', 'cpu/sweep/stacked_rows.cpp', 'cpu/sweep/sweep.cpp', 'cpu/sweep/window_sweep.cpp',
  'cpu/methods/accumulate.cpp', 'cpu/methods/attention.cpp', 'cpu/methods/blocked_elimination.cpp',
  'cpu/methods/column_order.cpp', 'cpu/methods/complex_determinants.cpp', 'cpu/methods/elimination.cpp',
  'cpu/methods/external.cpp', 'cpu/methods/fold.cpp', 'cpu/methods/gather.cpp', 'cpu/methods/join.cpp',
  'cpu/methods/key_order.cpp', 'cpu/methods/map.cpp', 'cpu/methods/matrix.cpp', 'cpu/methods/matrix_batch.cpp',
  'cpu/methods/membership.cpp', 'cpu/methods/method.cpp', 'cpu/methods/product.cpp', 'cpu/methods/scan.cpp',
  'cpu/methods/scatter.cpp', 'cpu/methods/search.cpp', 'cpu/methods/selection.cpp', 'cpu/methods/sort.cpp',
  'cpu/methods/sort_keys.cpp', 'cpu/methods/sparse.cpp', 'cpu/methods/thin_product.cpp',
  'cpu/plan/caches.cpp', 'cpu/plan/cost_model.cpp', 'cpu/plan/fusion.cpp', 'cpu/plan/graph.cpp', 'cpu/plan/plan.cpp',
  'cpu/plan/stored_factors.cpp', 'cpu/plan/thin_products.cpp', 'cpu/plan/tiling.cpp',
  'cpu/plan/unconverted_bytes.cpp',
  'cpu/back_end.cpp', 'cpu/execute.cpp', 'cpu/explain.cpp', 'cpu/fourier.cpp', 'cpu/interpreter.cpp',
  'cpu/machine.cpp', 'cpu/positions.cpp', 'cpu/routine.cpp', 'cpu/small_work.cpp',
  'cuda/api.cpp', 'cuda/back_end.cpp', 'cuda/device.cpp', 'cuda/formula.cpp', 'cuda/groups.cpp', 'cuda/kernel.cpp',
  'cuda/layout.cpp', 'cuda/plan.cpp', 'cuda/product.cpp', 'cuda/scan.cpp', 'cuda/scatter.cpp', 'cuda/steps.cpp',
  'cuda/storage.cpp',
  'run/evaluate.cpp', 'run/index_checks.cpp', 'run/masks.cpp', 'run/plan_cache.cpp', 'run/scatter_into.cpp',
  'run/schedule.cpp', 'run/statement.cpp', 'run/transfers.cpp', 'run/workbench.cpp',
  'grad/attention.cpp', 'grad/dependencies.cpp', 'grad/derivatives.cpp', 'grad/differentiate.cpp',
  'grad/factored_sum.cpp', 'grad/factors.cpp', 'grad/reads.cpp', 'grad/rules.cpp',
)

# NVRTC compiles these when a program runs, so the library holds their text.
kernel_texts = {}
foreach name : ['atomics', 'elements', 'fold', 'functions', 'indices', 'keys', 'lines', 'map', 'operands', 'ptx', 'rows',
                'scan', 'states', 'tiles']
  kernel_texts += {name: import('fs').read(f'cuda/kernels/@name@.cuh')}
endforeach
configure_file(input: 'cuda/kernel_headers.inc.in', output: 'kernel_headers.inc', configuration: kernel_texts)

part_sources = {
  'linalg': files('linalg/gradients.cpp', 'linalg/routines.cpp', 'linalg/stages.cpp'),
  'fft': files('fft/plans.cpp', 'fft/roots.cpp', 'fft/stages.cpp', 'fft/twiddles.cpp'),
  'mpi': files('mpi/all_reduce.cpp', 'mpi/datatype.cpp', 'mpi/files.cpp', 'mpi/redistribute.cpp', 'mpi/sharding.cpp',
               'mpi/team.cpp'),
}

# Each operation is rounded by itself. The kernels that want an FMA ask for one.
library_args = ['-DWEFT_BUILDING_LIBRARY', '-ffp-contract=off']

# Files that need flags of their own.
engine_objects = []
if host_machine.cpu_family() == 'x86_64'
  foreach isa, flag : {'avx2': '-mavx2', 'avx512': '-mavx512f'}
    engine_objects += static_library('weft_sleef_' + isa, f'cpu/kernels/sleef_@isa@.cpp', cpp_args: library_args + flag,
                                     include_directories: headers, dependencies: sleef,
                                     gnu_symbol_visibility: 'inlineshidden').extract_all_objects(recursive: false)
  endforeach
endif

# ThreadSanitizer cannot see the order that TBB's library keeps, so it must not watch the code that relies
# on it. Optimising keeps that code from calling another file's watched copy of an inline function.
tbb_sources = files('cpu/task_graph.cpp', 'cpu/threads.cpp')
unwatched_args = get_option('b_sanitize').contains('thread') ? ['-fno-sanitize=thread'] : []
if unwatched_args != []
  engine_objects += static_library('weft_unwatched', tbb_sources, cpp_args: library_args + unwatched_args,
                                   include_directories: headers, dependencies: [boost, tbb],
                                   gnu_symbol_visibility: 'inlineshidden',
                                   override_options: ['optimization=2']).extract_all_objects(recursive: false)
else
  engine_sources += tbb_sources
endif
