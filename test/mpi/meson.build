# Tests weft-mpi on several processes of this machine.

mpi_test = executable('mpi_test', 'mpi_test.cpp', include_directories: [test_headers, source_headers],
                      link_with: weft_test_main, dependencies: [parts['mpi'], catch2, threads],
                      cpp_args: strict_warnings, override_options: ['optimization=0'])
if mpiexec.found()
  test('mpi', numpy_python, args: [files('check.py'), mpiexec.full_path(), mpi_test, process_counts],
       env: mpi_environment, suite: 'mpi', timeout: 600)
endif
