# A user's project that finds an installed Weft.
cmake_minimum_required(VERSION 3.20)
project(app CXX)

find_package(weft 0.1 REQUIRED)  # an earlier release, which a later one must serve
add_executable(app main.cpp)
target_link_libraries(app PRIVATE weft::weft)
