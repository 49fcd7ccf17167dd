# Defines weft::weft from the weft.pc beside it, which knows what a shared or a static Weft needs.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

if(NOT TARGET weft::weft)
  set(weft_saved_path "$ENV{PKG_CONFIG_PATH}")
  set(ENV{PKG_CONFIG_PATH} "${CMAKE_CURRENT_LIST_DIR}/../../pkgconfig:${weft_saved_path}")
  pkg_check_modules(weft_pc REQUIRED QUIET IMPORTED_TARGET weft)
  set(ENV{PKG_CONFIG_PATH} "${weft_saved_path}")
  unset(weft_saved_path)

  add_library(weft::weft INTERFACE IMPORTED)
  set_target_properties(weft::weft PROPERTIES
    INTERFACE_LINK_LIBRARIES PkgConfig::weft_pc
    INTERFACE_COMPILE_FEATURES cxx_std_20)
endif()
