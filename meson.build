# Builds the library and, unless Weft is a subproject, its examples, tests and benchmarks.

project('weft', 'cpp', version: '0.2.0', meson_version: '>= 1.0',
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
library_dependencies = [boost, tbb, sleef, libzip, highway, json, threads, dependency('dl')]
headers = include_directories('include')

subdir('src')
subdir('src/io')

# Templates in users' files call into the library, so each minor release has its own soname.
version_parts = meson.project_version().split('.')
soversion = version_parts[0] + '.' + version_parts[1]
weft_library = library('weft', engine_sources, io_sources, objects: engine_objects, cpp_args: library_args,
                       gnu_symbol_visibility: 'inlineshidden', cpp_pch: 'src/pch/common.hpp',
                       include_directories: [headers, source_headers],
                       dependencies: library_dependencies,
                       version: meson.project_version(),
                       soversion: soversion,
                       install: true)
weft_dep = declare_dependency(link_with: weft_library, include_directories: headers,
                              dependencies: boost.as_system())
meson.override_dependency('weft', weft_dep)

# Meson's own dependency('mpi') looks only for Open MPI in release 1.0.
mpi = dependency(get_option('mpi_packages'), include_type: 'system', required: get_option('mpi'))
# Without these, <mpi.h> brings in the old C++ bindings, which need a library of their own.
mpi_args = ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX']

# Each optional part is a library of its own, so that a program which uses none links none.
part_needs = {
  'linalg': [dependency('lapacke', include_type: 'system', required: get_option('linalg'))],
  'fft': [dependency('fftw3', version: '>= 3.3', include_type: 'system', required: get_option('fft')),
          dependency('fftw3f', version: '>= 3.3', include_type: 'system', required: get_option('fft'))],
  'mpi': [mpi],
}
# What a part's header needs, and so its users too.
part_interfaces = {'mpi': declare_dependency(compile_args: mpi_args, dependencies: mpi)}
part_libraries = {}
parts = {}
foreach name, needs : part_needs
  found = true
  foreach need : needs
    found = found and need.found()
  endforeach
  if found
    interface = part_interfaces.get(name, [])
    part_libraries += {name: library('weft-' + name, part_sources[name], cpp_args: library_args,
                                     gnu_symbol_visibility: 'inlineshidden', include_directories: source_headers,
                                     dependencies: [weft_dep, needs, interface, threads],
                                     version: meson.project_version(), soversion: soversion, install: true)}
    parts += {name: declare_dependency(link_with: part_libraries[name], dependencies: [weft_dep, interface])}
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
    if build_tests
      # Catch2's macros use __COUNTER__, which clang 22 calls an extension.
      catch2 = declare_dependency(dependencies: catch2,
                                  compile_args: meson.get_compiler('cpp').get_supported_arguments('-Wno-c2y-extensions'))
    else
      message('The tests are left out, because they need Catch2 and NumPy')
      numpy_python = disabler()  # drops the examples' comparisons with NumPy
    endif
  endif
  if 'mpi' in parts
    mpiexec = find_program('mpiexec', required: get_option('tests') and get_option('require_tests'))
    process_counts = ['1', '2', '3', '5']
    # For more processes than cores, in a container: as root, with no network and no right to trace.
    mpi_environment = {
      'OMPI_ALLOW_RUN_AS_ROOT': '1', 'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
      'OMPI_MCA_rmaps_base_oversubscribe': '1', 'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
      'OMPI_MCA_hwloc_base_binding_policy': 'none', 'OMPI_MCA_mpi_yield_when_idle': '1',
      'OMPI_MCA_pml': 'ob1', 'OMPI_MCA_btl': 'self,vader', 'OMPI_MCA_btl_vader_single_copy_mechanism': 'none',
      'OMPI_MCA_oob_tcp_if_include': 'lo',
      'HYDRA_LAUNCHER': 'fork', 'HYDRA_IFACE': 'lo', 'UCX_TLS': 'self,posix',  # these three are for MPICH
      'ASAN_OPTIONS': 'detect_leaks=0',  # MPI's own
    }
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
