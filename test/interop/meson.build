# Tests with other libraries. `./run test` installs them all; without one, its tests are left out.

compiler = meson.get_compiler('cpp')
interop_sources = ['standard_test.cpp']
interop_dependencies = [weft_dep, catch2]

eigen = dependency('eigen3', version: '>= 3.4', include_type: 'system', required: false)
if eigen.found()
  interop_sources += 'eigen_test.cpp'
  interop_dependencies += eigen
endif

blas = compiler.find_library('blas', has_headers: 'cblas.h', required: false)
if blas.found()
  interop_sources += 'blas_test.cpp'
  interop_dependencies += blas
endif

# Debian's opencv4.pc comes only with all of OpenCV's modules.
opencv_headers = declare_dependency(compile_args: '-isystem/usr/include/opencv4')
opencv = compiler.find_library('opencv_core', has_headers: 'opencv2/core.hpp',
                               header_dependencies: opencv_headers, required: false)
if opencv.found()
  interop_sources += 'opencv_test.cpp'
  interop_dependencies += [opencv, opencv_headers]
endif

if compiler.has_header('dlpack/dlpack.h')
  interop_sources += 'dlpack_test.cpp'
  # Python cannot load a module that needs a sanitizer's runtime or another processor.
  if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
    dlpack_module = shared_module('dlpack_module', 'dlpack_module.cpp', dependencies: weft_dep,
                                  override_options: ['optimization=0'])
    test('dlpack with NumPy', numpy_python, args: [files('dlpack_numpy.py'), dlpack_module, 'Dlpack'],
         suite: 'interop')
    test('versioned dlpack with NumPy', numpy_python, args: [files('dlpack_numpy.py'), dlpack_module, 'Versioned'],
         suite: 'interop')
  endif
endif

interop_test = executable('interop_test', interop_sources, include_directories: test_headers,
                          link_with: weft_test_main, dependencies: interop_dependencies,
                          override_options: ['optimization=0'])
test('interop', interop_test, suite: 'interop')
