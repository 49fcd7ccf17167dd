# Defines weft::weft from the weft.pc beside it, which knows what a shared or a static Weft needs.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

if(NOT TARGET weft::weft)
  set(weft_saved_path "$ENV{PKG_CONFIG_PATH}")
  # pkg-config may take the prefix from this path's text, so it must hold no "..".
  get_filename_component(weft_pc_folder "${CMAKE_CURRENT_LIST_DIR}/../../pkgconfig" ABSOLUTE)
  set(ENV{PKG_CONFIG_PATH} "${weft_pc_folder}:${weft_saved_path}")
  pkg_check_modules(weft_pc QUIET IMPORTED_TARGET weft)
  set(ENV{PKG_CONFIG_PATH} "${weft_saved_path}")
  unset(weft_saved_path)
  unset(weft_pc_folder)
  # find_package itself stops, warns or stays quiet, as its caller asked.
  if(NOT weft_pc_FOUND)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "pkg-config cannot resolve weft.pc, which needs tbb.pc, sleef.pc and libzip.pc.")
    return()
  endif()

  add_library(weft::weft INTERFACE IMPORTED)
  set_target_properties(weft::weft PROPERTIES
    INTERFACE_LINK_LIBRARIES PkgConfig::weft_pc
    INTERFACE_COMPILE_FEATURES cxx_std_20)
endif()
