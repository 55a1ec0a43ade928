# conda-forge's Clang, with MinGW-w64's headers and libraries for the Universal C Runtime. GCC would
# not do: on Windows it has no target_clones, and does not align the stack for AVX.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
cmake_path(SET source NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(tools ${source}build-release/tools/windows-x86_64)

set(CMAKE_C_COMPILER ${tools}/env/bin/clang-22)
set(CMAKE_C_COMPILER_TARGET x86_64-w64-mingw32)
foreach(tool ar ranlib strip)
  string(TOUPPER CMAKE_${tool} variable)
  set(${variable} ${tools}/env/bin/x86_64-w64-mingw32-${tool} CACHE FILEPATH "")
endforeach()
set(CMAKE_RC_COMPILER ${tools}/env/bin/x86_64-w64-mingw32-windres)
set(CMAKE_CROSSCOMPILING_EMULATOR ${source}packaging/wine)

# GCC uses the widest vectors that a function is compiled for, and Clang only if it is told to.
set(CMAKE_C_FLAGS_INIT "-D_FILE_OFFSET_BITS=64 -DWIN32_LEAN_AND_MEAN -mprefer-vector-width=512")
# No DLL of MinGW's is needed at run time. Programs get the stack that Microsoft's linker gives, so
# that the tests have no more than kfold has in most hosts.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static -Wl,--stack,0x100000")

set(CMAKE_FIND_ROOT_PATH ${tools})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
