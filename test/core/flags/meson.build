# Builds one source with several sets of flags, and links them all into one program.

native = not meson.is_cross_build() and meson.get_compiler('cpp').has_argument('-march=native')
probe_flags = {
  'fast_math': ['-O2', '-ffast-math'],
  'native': ['-O3', '-std=gnu++20', '-ffp-contract=fast', native ? '-march=native' : []],
  'optimised': ['-O1'],
  'unoptimised': ['-O0'],
}

# The linker keeps the first copy of a shared template, so -ffast-math goes first, where it could do harm.
probes = []
foreach name : ['fast_math', 'native', 'optimised', 'unoptimised']
  probes += static_library('probe_' + name, 'probe.cpp', dependencies: weft_dep, build_by_default: false,
                           cpp_args: [strict_warnings, probe_flags[name], '-DPROBE=probe_' + name])
endforeach

test_programs += {'flags': executable('flags_test', 'flags_test.cpp', 'macros_test.cpp', 'rounding_test.cpp',
                                      link_whole: probes, dependencies: test_support,
                                      override_options: ['optimization=0', 'cpp_std=gnu++20'])}
