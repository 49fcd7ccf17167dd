# Keeps the manual's code true.

test('snippets', numpy_python, args: [files('check_snippets.py'), meson.project_source_root()], suite: 'docs')
