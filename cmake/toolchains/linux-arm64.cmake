set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-release/tools/linux-arm64)
include(${CMAKE_CURRENT_LIST_DIR}/linux.cmake)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${tools}/env/aarch64-conda-linux-gnu/sysroot)
