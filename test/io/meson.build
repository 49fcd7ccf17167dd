# Tests of files and printing against real NumPy, and the header parsers' fuzz targets.

io_test = executable('io_test', 'header_test.cpp', 'load_test.cpp', 'manual_test.cpp', 'npz_test.cpp',
                     'print_test.cpp', 'safetensors_header_test.cpp', 'safetensors_test.cpp', 'save_test.cpp',
                     'scratch.cpp',
                     # The library does not export the headers' parsers.
                     objects: weft_library.extract_objects(header_parser_sources + safetensors_parser_sources),
                     cpp_args: '-DWEFT_TEST_PYTHON="@0@"'.format(numpy_python.full_path()),
                     include_directories: [test_headers, source_headers], link_with: weft_test_main,
                     dependencies: [weft_dep, catch2, threads], override_options: ['optimization=0'])
test('io', io_test, suite: 'io', timeout: 300)

if meson.get_compiler('cpp').get_id() == 'clang'
  fuzzer = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
  executable('fuzz_header', 'fuzz_header.cpp', header_parser_sources, '../../src/core/messages.cpp',
             include_directories: [headers, source_headers],
             dependencies: boost, cpp_args: fuzzer, link_args: fuzzer, build_by_default: false)
  executable('fuzz_safetensors', 'fuzz_safetensors.cpp', safetensors_parser_sources, '../../src/core/messages.cpp',
             include_directories: [headers, source_headers],
             dependencies: [boost, json], cpp_args: fuzzer, link_args: fuzzer, build_by_default: false)
endif
