cmake_minimum_required(VERSION 4.4)
project(kfold VERSION 0.3.0 LANGUAGES C DESCRIPTION "Cross-validation and grid search inside SQLite")

# The private copy needs a linker that can replace functions, which Apple's cannot.
option(KFOLD_SHARED_BLAS "Use the system's shared OpenBLAS, not a private copy" ${APPLE})
option(KFOLD_SHELL "Build the shell, the tests and the manual, and not only the extension" ON)
option(KFOLD_TESTS "Build the tests and the benchmark, if cmocka is installed" ON)
set(KFOLD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(KFOLD_FETCHED "" CACHE PATH "Where packaging/fetch put the libraries; empty for the system's")
set(KFOLD_PACKAGER "unspecified" CACHE STRING "The Maintainer field of the .deb")

# A toolchain file names its own compiler.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16
   AND NOT CMAKE_TOOLCHAIN_FILE)
  message(FATAL_ERROR "kfold needs GCC 16 or later, and ${CMAKE_C_COMPILER} is "
                      "${CMAKE_C_COMPILER_VERSION}. Name a newer one in CC, and delete the build folder.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(NOT WIN32) # where a library exports only what it lists
  set(CMAKE_C_VISIBILITY_PRESET hidden)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra)
set(KFOLD_STRICT_WARNINGS -Wconversion -Wshadow -Wmissing-prototypes -Werror)

if(KFOLD_SANITIZE)
  add_compile_options(-fsanitize=${KFOLD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -g1) # line numbers only, which compiles faster
  add_link_options(-fsanitize=${KFOLD_SANITIZE})
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
include(cmake/functions.cmake)
include(cmake/blas.cmake)
if(KFOLD_FETCHED)
  include(cmake/libraries_fetched.cmake)
else()
  include(cmake/libraries_system.cmake)
endif()

add_subdirectory(ext)
if(NOT KFOLD_SHELL)
  return()
endif()
add_subdirectory(repl)
add_custom_target(product DEPENDS kfold repl)

if(KFOLD_TESTS AND TARGET lib::cmocka)
  enable_testing()
  add_subdirectory(tests)
endif()

# The manual keeps the source tree's layout, so that its links work. Its examples load the installed
# extension, and write to the current folder.
file(GLOB manual RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
     README.md CHANGELOG.md docs/* data/* sql/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
foreach(page IN LISTS manual)
    file(READ ${page} text)
    string(REGEX REPLACE "\n(\\.load |\\.output |\\.read )build/(ext/)?" "\n\\1" text "${text}")
    file(WRITE ${PROJECT_BINARY_DIR}/manual/${page} "${text}")
    cmake_path(GET page PARENT_PATH folder)
    install(FILES ${PROJECT_BINARY_DIR}/manual/${page} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()

include(cmake/packages.cmake)
