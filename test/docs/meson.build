# Keeps the manual's code true.

test('snippets', numpy_python, args: [files('check_snippets.py'), meson.project_source_root()], suite: 'docs')
test('array API', numpy_python, args: [files('check_array_api.py'), meson.project_source_root()], suite: 'docs')
test('catalogue', numpy_python, args: [files('check_catalogue.py'), meson.project_source_root()], suite: 'docs')
test('manual', executable('manual_test', 'manual_test.cpp', dependencies: test_support,
                          override_options: ['optimization=0']), suite: 'docs')
if get_option('examples')
  test('demo is fused', numpy_python, args: [files('check_demo.py'), examples['demo'], digits], suite: 'examples')
endif
