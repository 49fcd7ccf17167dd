# Builds the test programs, and runs each once for every instruction set.

catch2 = dependency('catch2', version: '>= 2.13', include_type: 'system')
test_headers = include_directories('.')
instruction_sets = ['baseline', 'avx2', 'avx512']

# Nothing in Catch2's own runner is worth the time that optimising it takes.
weft_test_main = static_library('weft_test_main', 'support/main.cpp', dependencies: catch2,
                                override_options: ['optimization=0'])

subdir('io')
subdir('interop')
subdir('packages')
subdir('docs')
