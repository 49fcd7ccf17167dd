# What `meson install` puts beside the library.

install_subdir(meson.project_source_root() / 'include/weft', install_dir: get_option('includedir'))

import('pkgconfig').generate(weft_library, libraries: boost, description: 'Lazy array expressions for C++20')
foreach name, part : part_libraries
  import('pkgconfig').generate(part, requires: [weft_library] + (name == 'mpi' ? [mpi] : []),
                               extra_cflags: name == 'mpi' ? mpi_args : [],
                               description: 'The part ' + name + ' of Weft')
endforeach

cmake_directory = get_option('libdir') / 'cmake/weft'
install_data('weftConfig.cmake', install_dir: cmake_directory)
configure_file(input: 'weftConfigVersion.cmake.in', output: '@BASENAME@', format: 'cmake@',
               configuration: {'version': meson.project_version()}, install_dir: cmake_directory)

install_data('weft_gdb.py', install_dir: get_option('datadir') / 'weft')
