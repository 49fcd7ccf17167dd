# Defines weft::weft, and a target such as weft::fft for each optional part that is installed, from the .pc files
# beside it. Those know what a shared or a static Weft needs.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)

set(weft_saved_path "$ENV{PKG_CONFIG_PATH}")
# pkg-config may take the prefix from this path's text, so it must hold no "..".
get_filename_component(weft_pc_folder "${CMAKE_CURRENT_LIST_DIR}/../../pkgconfig" ABSOLUTE)
set(ENV{PKG_CONFIG_PATH} "${weft_pc_folder}:${weft_saved_path}")
file(GLOB weft_pc_files "${weft_pc_folder}/weft.pc" "${weft_pc_folder}/weft-*.pc")
foreach(weft_pc_file IN LISTS weft_pc_files)
  get_filename_component(weft_package "${weft_pc_file}" NAME_WE)
  string(REPLACE "weft-" "" weft_part "${weft_package}")
  pkg_check_modules(weft_${weft_part}_pc QUIET IMPORTED_TARGET ${weft_package})
  set(weft_${weft_part}_FOUND ${weft_${weft_part}_pc_FOUND})
  if(weft_${weft_part}_FOUND AND NOT TARGET weft::${weft_part})
    add_library(weft::${weft_part} INTERFACE IMPORTED)
    set_target_properties(weft::${weft_part} PROPERTIES
      INTERFACE_LINK_LIBRARIES PkgConfig::weft_${weft_part}_pc
      INTERFACE_COMPILE_FEATURES cxx_std_20)
  endif()
endforeach()
set(ENV{PKG_CONFIG_PATH} "${weft_saved_path}")

# find_package itself stops, warns or stays quiet, as its caller asked.
foreach(weft_part IN LISTS weft_FIND_COMPONENTS)
  if(weft_FIND_REQUIRED_${weft_part} AND NOT weft_${weft_part}_FOUND)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "pkg-config cannot resolve weft-${weft_part}.pc. Was Weft built with that part?")
  endif()
endforeach()
if(NOT weft_weft_FOUND)
  set(weft_FOUND FALSE)
  set(weft_NOT_FOUND_MESSAGE
      "pkg-config cannot resolve weft.pc, which needs tbb.pc, sleef.pc, libhwy-contrib.pc, nlohmann_json.pc and libzip.pc.")
endif()
foreach(weft_name saved_path pc_folder pc_files package part)
  unset(weft_${weft_name})
endforeach()
