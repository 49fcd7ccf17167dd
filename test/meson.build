# Builds the test programs, and runs each once for every instruction set.

catch2 = dependency('catch2', version: '>= 2.13', include_type: 'system')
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
                             include_directories: test_headers, dependencies: [weft_dep, tbb],
                             cpp_args: strict_warnings, override_options: ['optimization=2'])],
  include_directories: test_headers, compile_args: strict_warnings,
  dependencies: [weft_dep, catch2, tbb, threads])

# Optimising an expression takes several times as long as compiling it, so few programs are optimised.
test_sources = {
  'core': files('core/memory_test.cpp', 'core/shape_test.cpp', 'core/threads_test.cpp'),
  'arrays': files('arrays/inline_tensor_test.cpp', 'arrays/tensor_test.cpp', 'arrays/view_test.cpp'),
  'nodes': files('nodes/contract_test.cpp', 'nodes/fusion_test.cpp', 'nodes/indexing_test.cpp'),
  'ops': files('ops/arithmetic_test.cpp', 'ops/generators_test.cpp', 'ops/linear_algebra_test.cpp',
               'ops/math_test.cpp', 'ops/reductions_test.cpp', 'ops/views_test.cpp'),
  'grad': files('grad/grad_test.cpp', 'grad/rules_test.cpp'),
  'plan': files('plan/plan_test.cpp', 'schedule/schedule_test.cpp'),
  'stage_properties': files('properties/stages_test.cpp'),
  'loop_properties': files('properties/loops_test.cpp'),
}
test_programs = {}
foreach name, sources : test_sources
  test_programs += {name: executable(name + '_test', sources, dependencies: test_support,
                                     include_directories: name == 'plan' ? source_headers : [],
                                     override_options: ['optimization=' + (name == 'loop_properties' ? '2' : '0')])}
endforeach
subdir('core/flags')

foreach name, program : test_programs
  foreach isa : instruction_sets
    test(name + '_' + isa, program, args: '~[large]~[.]', env: {'WEFT_ISA': isa}, suite: isa, timeout: 600)
  endforeach
endforeach
test('one_thread', test_programs['core'], args: '[one_thread]', env: {'WEFT_NUM_THREADS': '1'})

# These need gigabytes or seconds, or the system's own allocator.
if get_option('b_sanitize') == 'none'
  test('memory', test_programs['core'], args: '[large]', suite: 'large', timeout: 600)
  test('large', executable('large_test', 'arrays/large_test.cpp', dependencies: test_support,
                           override_options: ['optimization=1']), suite: 'large', timeout: 600)
  subdir('compile_errors')
endif

subdir('io')
subdir('interop')
subdir('packages')
subdir('docs')
