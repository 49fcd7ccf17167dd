# Tests of what users install: the packages, and the printers for gdb.

# `./run packages` runs the suite `packages`, and `./run test` leaves it out.
check_packages = [files('check_packages.py'), meson.project_source_root(), meson.project_build_root()]
test('installed package', numpy_python, args: [check_packages, 'Installed'], depends: weft_library,
     suite: 'packages', timeout: 600)
test('earlier releases', numpy_python, args: [check_packages, 'Released'], depends: weft_library,
     suite: 'packages', timeout: 900)
test('missing dependencies', numpy_python, args: [check_packages, 'Configured'], suite: 'packages', timeout: 600)
test('subproject and archive', numpy_python, args: [check_packages, 'FromSource'], suite: 'packages',
     timeout: 1800, priority: 10)

gdb = find_program('gdb', required: false)
if gdb.found()
  gdb_subject = executable('gdb_subject', 'gdb_subject.cpp', dependencies: weft_dep,
                           override_options: ['optimization=0', 'debug=true'])
  test('gdb printers', numpy_python, suite: 'gdb', timeout: 120,
       args: [files('check_gdb.py'), gdb.full_path(), files('../../src/package/weft_gdb.py'), gdb_subject])
endif
