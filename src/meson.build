# The compiled engine, layer by layer.

source_headers = include_directories('.')
engine_sources = files(
  'core/axes.cpp', 'core/machine.cpp', 'core/memory.cpp', 'core/messages.cpp',
  'kernels/avx2.cpp', 'kernels/avx512.cpp', 'kernels/baseline.cpp', 'kernels/formulas.cpp',
  'sweep/copy_box.cpp', 'sweep/fold_sweep.cpp', 'sweep/map_sweep.cpp', 'sweep/product_sweep.cpp',
  'sweep/sweep.cpp',
  'stages/accumulate.cpp', 'stages/elimination.cpp', 'stages/fold.cpp', 'stages/gather.cpp', 'stages/join.cpp',
  'stages/map.cpp', 'stages/matrix.cpp', 'stages/matrix_batch.cpp', 'stages/product.cpp', 'stages/scan.cpp',
  'stages/scatter.cpp', 'stages/search.cpp', 'stages/sort.cpp', 'stages/sparse.cpp', 'stages/stage.cpp',
  'plan/caches.cpp', 'plan/cost_model.cpp', 'plan/fusion.cpp', 'plan/graph.cpp', 'plan/overlap.cpp',
  'plan/plan.cpp', 'plan/tiling.cpp',
  'exec/direct.cpp', 'exec/evaluate.cpp', 'exec/execute.cpp', 'exec/explain.cpp',
  'ops/einsum.cpp', 'ops/indexing.cpp', 'ops/matmul.cpp', 'ops/pad.cpp', 'ops/positions.cpp',
  'ops/ranges.cpp', 'ops/reshape.cpp', 'ops/sparse.cpp',
  'schedule/schedule.cpp',
)

subdir('grad')
engine_sources += grad_sources

# ThreadSanitizer cannot see the order that TBB's library keeps, so it must not watch the code that relies
# on it. Optimising keeps that code from calling another file's watched copy of an inline function.
tbb_sources = files('exec/task_graph.cpp', 'exec/threads.cpp')
unwatched_args = get_option('b_sanitize').contains('thread') ? ['-fno-sanitize=thread'] : []
unwatched = []
if unwatched_args != []
  unwatched = static_library('weft_unwatched', tbb_sources, cpp_args: unwatched_args,
                             include_directories: headers, dependencies: [boost, tbb],
                             override_options: ['optimization=2']).extract_all_objects(recursive: false)
else
  engine_sources += tbb_sources
endif
