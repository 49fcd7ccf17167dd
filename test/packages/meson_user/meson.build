# A user's project that takes Weft from the system or from subprojects/weft.wrap.
project('app', 'cpp', default_options: ['cpp_std=c++20'])

executable('app', 'main.cpp', dependencies: dependency('weft'))
