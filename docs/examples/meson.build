# Builds the examples at the plain -O2 of most users, and runs each as a test.

# Each of these checks itself, and is given these arguments.
digits = meson.current_source_dir() / 'digits'
standalone = {'adam': [digits, '48', '32', '24'], 'demo': [digits], 'fem': [], 'newton': [], 'readme': [],
              'train_digits': [digits]}
# check.py compares each of these with the NumPy program of the same name.
ported = ['convolution', 'encoder', 'heat', 'kmeans', 'mppi', 'preprocess', 'top_k']

foreach name : standalone.keys() + ported
  program = executable(name, name + '.cpp', dependencies: weft_dep, override_options: ['optimization=2'])
  if get_option('tests') and name in ported
    test(name, numpy_python, args: [files('check.py'), program], suite: 'examples', timeout: 120)
  elif get_option('tests')
    test(name, program, args: standalone[name], suite: 'examples', timeout: 120)
  endif
endforeach
