# Builds the test programs, and runs each once for every instruction set.

test_headers = include_directories('.')
instruction_sets = ['baseline', 'avx2', 'avx512']

# Nothing in Catch2's own runner is worth the time that optimising it takes.
weft_test_main = static_library('weft_test_main', 'support/main.cpp', dependencies: catch2,
                                override_options: ['optimization=0'])

strict_warnings = ['-Wconversion', '-Wshadow']
test_support = declare_dependency(
  link_with: [weft_test_main,
              static_library('weft_test_tasks', 'support/tasks.cpp', cpp_args: unwatched_args, dependencies: tbb,
                             include_directories: [test_headers, source_headers],
                             override_options: ['optimization=2']),
              static_library('weft_test_support', 'support/draw.cpp', 'support/oracle.cpp', 'support/verdict.cpp',
                             include_directories: [test_headers, source_headers], dependencies: [weft_dep, tbb],
                             cpp_args: strict_warnings, override_options: ['optimization=2'])],
  include_directories: test_headers, compile_args: strict_warnings,
  dependencies: [weft_dep, catch2, tbb, threads])

# Without optimisation the library interprets each formula. With it, the test's own Eval loops run, but
# compiling takes several times as long.
interpreted_tests = {
  'core': files('core/memory_test.cpp', 'core/shape_test.cpp', 'core/threads_test.cpp'),
  'arrays': files('arrays/inline_tensor_test.cpp', 'arrays/tensor_test.cpp', 'arrays/view_test.cpp'),
  'nodes': files('nodes/contract_test.cpp', 'nodes/fusion_test.cpp', 'nodes/indexing_test.cpp'),
  'ops': files('ops/arithmetic_test.cpp', 'ops/edges_test.cpp', 'ops/generators_test.cpp',
               'ops/linear_algebra_test.cpp', 'ops/math_test.cpp', 'ops/reductions_test.cpp', 'ops/views_test.cpp'),
  'values': files('values/expr_test.cpp', 'values/parameters_test.cpp', 'values/several_test.cpp'),
  'grad': files('grad/broadcasts_test.cpp', 'grad/chains_test.cpp', 'grad/grad_test.cpp', 'grad/orders_test.cpp',
                'grad/rules_test.cpp'),
  'models': files('models/labels_test.cpp', 'models/layers_test.cpp', 'models/random_test.cpp',
                  'models/scan_test.cpp'),
  'science': files('science/edges_test.cpp'),
  'routes': files('properties/functions_test.cpp', 'properties/rewrites_test.cpp', 'properties/scatters_test.cpp',
                  'properties/sharing_test.cpp', 'properties/short_axes_test.cpp', 'properties/shortcuts_test.cpp',
                  'properties/sorting_test.cpp', 'properties/totals_test.cpp', 'properties/byte_products_test.cpp',
                  'properties/membership_test.cpp', 'properties/transpositions_test.cpp',
                  'properties/adjoining_axes_test.cpp'),
  'windows': files('models/attention_test.cpp', 'models/convolution_test.cpp', 'properties/windows_test.cpp'),
  'schedule': files('schedule/schedule_test.cpp'),
  'small_matrices': files('properties/small_matrices_test.cpp'),
  'stage_properties': files('properties/kept_plans_test.cpp', 'properties/loops_test.cpp',
                            'properties/stages_test.cpp'),
}
compiled_tests = {'loop_properties': files('properties/complex_loops_test.cpp', 'properties/loops_test.cpp',
                                         'properties/sharing_test.cpp', 'properties/user_loops_test.cpp',
                                         'ops/math_test.cpp')}
test_programs = {}
foreach name, sources : interpreted_tests + compiled_tests
  test_programs += {name: executable(name + '_test', sources, dependencies: test_support,
                                     include_directories: source_headers,
                                     override_options: ['optimization=' + (name in compiled_tests ? '2' : '0')])}
endforeach
subdir('core/flags')

# The library does not export its planner, so this test is linked with the library's objects.
test_programs += {'plan': executable('plan_test', 'plan/permuted_copy_test.cpp', 'plan/plan_test.cpp',
                                     'support/draw.cpp', 'support/oracle.cpp',
                                     objects: weft_library.extract_all_objects(recursive: true),
                                     cpp_args: library_args, link_with: weft_test_main,
                                     include_directories: [headers, source_headers, test_headers],
                                     dependencies: [library_dependencies, catch2],
                                     override_options: ['optimization=0'])}

foreach name, program : test_programs
  foreach isa : instruction_sets
    test(name + '_' + isa, program, args: '~[large]~[.]', env: {'WEFT_ISA': isa}, suite: isa, timeout: 600)
  endforeach
endforeach
test('one_thread', test_programs['core'], args: '[one_thread]', env: {'WEFT_NUM_THREADS': '1'})

# `./run races` runs this suite under ThreadSanitizer.
if get_option('b_sanitize').contains('thread')
  test('threads', test_programs['core'], args: ['--filenames-as-tags', '[#threads_test]~[.]'], suite: 'threads',
       timeout: 600)
  test('schedules', test_programs['schedule'], suite: 'threads', timeout: 600)
endif

# These need gigabytes or seconds, or the system's own allocator.
if get_option('b_sanitize') == 'none'
  process_test = executable('process_test', 'core/process_test.cpp', dependencies: test_support,
                            override_options: ['optimization=0'])
  test('process', process_test, suite: 'large', timeout: 600)
  test('no_threads', process_test, args: '[no_threads]', suite: 'large')
  test('memory', test_programs['core'], args: '[large]', suite: 'large', timeout: 600)
  test('depth', test_programs['values'], args: '[large]', suite: 'large', timeout: 600)
  test('large', executable('large_test', 'arrays/large_test.cpp', dependencies: test_support,
                           override_options: ['optimization=1']), suite: 'large', timeout: 600)
  subdir('compile_errors')
endif

subdir('science')
subdir('io')
if 'mpi' in parts
  subdir('mpi')
endif
if not get_option('b_sanitize').contains('thread')
  subdir('cuda')
endif
subdir('interop')
subdir('packages')
subdir('docs')
