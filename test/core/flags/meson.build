# Builds one source with three sets of flags, and links them all into one program.

probe_flags = {'fast_math': ['-O2', '-ffast-math'], 'native': ['-O2'], 'unoptimised': ['-O0']}
if not meson.is_cross_build() and meson.get_compiler('cpp').has_argument('-march=native')
  probe_flags += {'native': ['-O2', '-march=native']}
endif

# The linker keeps the first copy of a shared template, so -ffast-math goes first, where it could do harm.
probes = []
foreach name : ['fast_math', 'native', 'unoptimised']
  probes += static_library('probe_' + name, 'probe.cpp', dependencies: weft_dep, build_by_default: false,
                           cpp_args: [strict_warnings, probe_flags[name], '-DPROBE=probe_' + name])
endforeach

test_programs += {'flags': executable('flags_test', 'flags_test.cpp', link_whole: probes,
                                      dependencies: test_support, override_options: ['optimization=0'])}
