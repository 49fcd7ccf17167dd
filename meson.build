# Builds the library and, unless Weft is a subproject, its examples, tests and benchmarks.

project('weft', 'cpp', version: '0.1.0', meson_version: '>= 1.0',
        default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3',
                          'pkgconfig.relocatable=true'])

# Not a system directory here: in weft.pc, -isystem /usr/include would hide the compiler's own <stdlib.h>.
# Recent Meson does not find a Boost with no compiled libraries, so the headers are what is required.
boost = dependency('boost', version: '>= 1.74', required: false)
meson.get_compiler('cpp').has_header('boost/hana.hpp', dependencies: boost, required: true)
boost_version = meson.get_compiler('cpp').get_define('BOOST_VERSION', prefix: '#include <boost/version.hpp>',
                                                     dependencies: boost).to_int()
if boost_version < 107400
  error('Weft needs Boost 1.74 or later, and found @0@.@1@'.format(boost_version / 100000, boost_version / 100 % 1000))
endif
tbb = dependency('tbb', version: '>= 2021.8', include_type: 'system')
sleef = dependency('sleef', version: '>= 3.5', include_type: 'system')
libzip = dependency('libzip', version: '>= 1.7', include_type: 'system')
highway = dependency('libhwy-contrib', version: '>= 1.0.3', include_type: 'system')
json = dependency('nlohmann_json', version: '>= 3.11', include_type: 'system')
threads = dependency('threads')
library_dependencies = [boost, tbb, sleef, libzip, highway, json, threads]
headers = include_directories('include')

subdir('src')
subdir('src/io')

# Templates in users' files call into the library, so each minor release has its own soname.
version_parts = meson.project_version().split('.')
soversion = version_parts[0] + '.' + version_parts[1]
weft_library = library('weft', engine_sources, io_sources, objects: unwatched, cpp_args: library_args,
                       gnu_symbol_visibility: 'inlineshidden', cpp_pch: 'src/pch/common.hpp',
                       include_directories: [headers, source_headers],
                       dependencies: library_dependencies,
                       version: meson.project_version(),
                       soversion: soversion,
                       install: true)
weft_dep = declare_dependency(link_with: weft_library, include_directories: headers,
                              dependencies: boost.as_system())
meson.override_dependency('weft', weft_dep)

# Each optional part is a library of its own, so that a program which uses none links none.
part_needs = {
  'linalg': [dependency('lapacke', include_type: 'system', required: get_option('linalg'))],
  'fft': [dependency('fftw3', version: '>= 3.3', include_type: 'system', required: get_option('fft')),
          dependency('fftw3f', version: '>= 3.3', include_type: 'system', required: get_option('fft'))],
}
part_libraries = {}
parts = {}
foreach name, needs : part_needs
  found = true
  foreach need : needs
    found = found and need.found()
  endforeach
  if found
    part_libraries += {name: library('weft-' + name, part_sources[name], cpp_args: library_args,
                                     gnu_symbol_visibility: 'inlineshidden', include_directories: source_headers,
                                     dependencies: [weft_dep, needs, threads], version: meson.project_version(),
                                     soversion: soversion, install: true)}
    parts += {name: declare_dependency(link_with: part_libraries[name], dependencies: weft_dep)}
    meson.override_dependency('weft-' + name, parts[name])
  endif
endforeach

subdir('src/package')

if not meson.is_subproject()
  build_tests = false
  if get_option('tests')
    required = get_option('require_tests')
    catch2 = dependency('catch2', version: '>= 2.13', include_type: 'system', required: required)
    numpy_python = import('python').find_installation(modules: ['numpy'], required: required)
    build_tests = catch2.found() and numpy_python.found()
    if not build_tests
      message('The tests are left out, because they need Catch2 and NumPy')
      numpy_python = disabler()  # drops the examples' comparisons with NumPy
    endif
  endif
  if get_option('examples')
    subdir('docs/examples')
  endif
  if build_tests
    subdir('test')
  endif
  if get_option('bench')
    subdir('bench')
  endif
endif
