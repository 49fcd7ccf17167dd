project('weft', 'cpp', version: '0.1.0', meson_version: '>= 1.0',
        default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3'])

boost = dependency('boost', version: '>= 1.74', include_type: 'system')
tbb = dependency('tbb', version: '>= 2021.8', include_type: 'system')
sleef = dependency('sleef', version: '>= 3.5', include_type: 'system')
threads = dependency('threads')
headers = include_directories('include')

subdir('src')

weft_library = library('weft', engine_sources, link_whole: kernel_libraries,
                       include_directories: [headers, source_headers],
                       dependencies: [boost, tbb, sleef, threads], install: true)
weft_dep = declare_dependency(link_with: weft_library, include_directories: headers, dependencies: boost)
