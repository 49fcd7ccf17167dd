# Builds the examples at the plain -O2 of most users, and runs each as a test.

# Each of these checks itself, and is given these arguments.
digits = meson.current_source_dir() / 'digits'
standalone = {'adam': [digits, '48', '32', '24'], 'demo': [digits], 'fem': [], 'newton': [], 'readme': [],
              'train_digits': [digits], 'cnn_digits': [digits, meson.current_build_dir() / 'cnn.safetensors']}
# check.py compares each of these with the NumPy program of the same name.
ported = ['convolution', 'encoder', 'heat', 'kalman', 'kmeans', 'mppi', 'preprocess', 'top_k']
needs = {}
foreach name, part : {'pca': 'linalg', 'vorticity': 'fft'}
  if part in parts
    ported += name
    needs += {name: parts[part]}
  endif
endforeach

examples = {}
foreach name : standalone.keys() + ported
  program = executable(name, name + '.cpp', dependencies: needs.get(name, weft_dep),
                       override_options: ['optimization=2'])
  examples += {name: program}
  if get_option('tests') and name in ported
    test(name, numpy_python, args: [files('check.py'), program], suite: 'examples', timeout: 120)
  elif get_option('tests')
    test(name, program, args: standalone[name], suite: 'examples', timeout: 120)
  endif
endforeach

# Each of these compares its result with that of one process. They are small, so optimising would not pay.
if 'mpi' in parts
  sharded = {'mpi_digits': [], 'mpi_heat': []} + ('fft' in parts ? {'mpi_fft': parts['fft']} : {})
  foreach name, others : sharded
    program = executable(name, name + '.cpp', dependencies: [parts['mpi'], others],
                         override_options: ['optimization=0'])
    foreach count : get_option('tests') and mpiexec.found() ? process_counts : []
      test(f'@name@ on @count@', mpiexec, args: ['-n', count, program, name == 'mpi_digits' ? digits : []],
           env: mpi_environment, suite: ['examples', 'mpi'], timeout: 120)
    endforeach
  endforeach
endif

# Its original writes the checkpoints that it opens.
llama = executable('llama', 'llama.cpp', dependencies: [weft_dep, json], override_options: ['optimization=2'])
if get_option('tests')
  test('llama', numpy_python, args: [files('llama.py'), llama], suite: 'examples', timeout: 120)
endif
