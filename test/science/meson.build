# Compares the scientific functions with NumPy and SciPy, and tries their edges and their gradients.

scipy_python = import('python').find_installation(modules: ['scipy'], required: get_option('require_tests'),
                                                  disabler: true)
inexact = ['float32', 'float64', 'complex64', 'complex128']
parities = {'arrays': [weft_dep, ['float32', 'complex128', 'int64']]}
foreach name, part : parts
  if name not in ['linalg', 'fft']
    continue
  endif
  parities += {name: [part, inexact + (name == 'fft' ? ['int64'] : [])]}
  test(name, executable(name + '_test', name + '_test.cpp', dependencies: [test_support, part],
                        override_options: ['optimization=0']), suite: 'science', timeout: 600)
endforeach
foreach name, parity : parities
  program = executable(name + '_parity', name + '_parity.cpp', dependencies: parity[0], cpp_args: strict_warnings,
                       include_directories: test_headers, override_options: ['optimization=0'])
  test(name + ' beside NumPy', scipy_python, args: [files('parity.py'), program, parity[1]], suite: 'science',
       timeout: 600)
endforeach
