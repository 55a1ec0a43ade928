# What the Linux toolchain files share: conda-forge's GCC with glibc 2.28, and Debian's libraries for
# the same processor. `tools` is the folder in which packaging/fetch has put them.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${tools}/env/bin/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

set(CMAKE_FIND_ROOT_PATH ${tools})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
