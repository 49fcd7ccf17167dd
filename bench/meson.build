# Builds Weft's side of the benchmarks, at the plain -O2 of most users. run.py builds the peers.

harness = static_library('harness', 'harness.cpp', 'problems.cpp',
                         dependencies: dependency('benchmark', version: '>= 1.7', include_type: 'system'),
                         cpp_args: '-DDEFAULT_WORKLOADS="@0@"'.format(meson.current_source_dir() / 'workloads.txt'),
                         override_options: ['optimization=2'])

suite = files('elementwise.cpp', 'products.cpp', 'reductions.cpp')
executable('weft_bench', suite, 'models.cpp', 'programs.cpp', 'statements.cpp', 'values.cpp',
           'simulation.cpp', 'catalogue/timing.cpp', include_directories: source_headers,
           link_with: harness, dependencies: weft_dep, override_options: ['optimization=2'])
executable('weft_bench_O0', suite, link_with: harness, dependencies: weft_dep, build_by_default: false,
           override_options: ['optimization=0'])
if 'mpi' in parts
  executable('weft_bench_mpi', 'mpi.cpp', dependencies: parts['mpi'], build_by_default: false,
             override_options: ['optimization=2'])
endif

catalogue_parts = []
foreach part : range(8)
  catalogue_parts += f'catalogue_@part@.cpp'
endforeach
shared_module('catalogue', 'catalogue/timing.cpp',
              custom_target(input: 'catalogue/generate.py', output: catalogue_parts,
                            command: [import('python').find_installation(), '-B', '@INPUT@', '@OUTPUT@'],
                            depend_files: ['catalogue/cases.py', 'catalogue/entries.txt']),
              include_directories: source_headers, dependencies: [weft_dep, parts.get('linalg', []), parts.get('fft', [])],
              build_by_default: false,
              override_options: ['optimization=2'])
