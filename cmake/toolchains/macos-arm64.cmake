# Zig's Clang, which comes with the headers and the library stubs of macOS. What it builds cannot be
# run here, so this only shows that the extension compiles and links.

cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build-release/tools/macos-arm64)

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
set(CMAKE_C_COMPILER ${tools}/env/bin/zig cc -target aarch64-macos)
set(CMAKE_AR ${tools}/env/bin/zig CACHE FILEPATH "")
set(CMAKE_C_ARCHIVE_CREATE "<CMAKE_AR> ar rcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu) # where Debian has OpenBLAS's headers

set(CMAKE_FIND_ROOT_PATH ${tools}/libraries ${tools})
set(CMAKE_SYSTEM_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
