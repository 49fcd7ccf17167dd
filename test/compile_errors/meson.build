# Tests of what the compiler refuses, and of what it must accept. `./run packages` runs them.

compile_command = [meson.get_compiler('cpp').cmd_array(), '-I' + meson.project_source_root() / 'include']
python = import('python').find_installation()

test('compile_errors', python, args: ['-B', files('check.py'), compile_command], suite: 'compiler', timeout: 600)
test('headers_alone', python, args: ['-B', files('headers.py'), compile_command, '-Wall', '-Wextra', '-Wpedantic',
     strict_warnings], suite: 'compiler', timeout: 600)
