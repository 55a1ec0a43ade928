set(CMAKE_SYSTEM_PROCESSOR x86_64)
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-release/tools/linux-x86_64)
include(${CMAKE_CURRENT_LIST_DIR}/linux.cmake)
