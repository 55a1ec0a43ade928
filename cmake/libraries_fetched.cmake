# Defines the lib:: targets from what packaging/fetch has put in KFOLD_FETCHED. They are compiled
# here for the target, so that a release needs little of the system that it runs on.

set(from ${KFOLD_FETCHED}/sources)

# compile_library(NAME STATIC|SHARED HEADER_FOLDER SOURCE...)
function(compile_library name kind headers)
  add_library(${name} ${kind} EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${headers})
  target_compile_options(${name} PRIVATE -w -O2)
  set_target_properties(${name} PROPERTIES C_STANDARD 17 C_EXTENSIONS ON) # they predate C23
  add_library(lib::${name} ALIAS ${name})
endfunction()

provide_library(sqlite_headers HEADERS ${from}/sqlite3)
compile_library(sqlite STATIC ${from}/sqlite3 ${from}/sqlite3/sqlite3.c)
target_compile_definitions(sqlite PRIVATE
  SQLITE_ENABLE_COLUMN_METADATA SQLITE_ENABLE_DBSTAT_VTAB SQLITE_ENABLE_FTS5
  SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_ENABLE_RTREE SQLITE_MAX_VARIABLE_NUMBER=250000
  SQLITE_USE_URI HAVE_USLEEP)
target_link_libraries(sqlite PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)

# Jansson is called in the C locale, so it need not ask for the decimal point.
set(json_inline inline)
set(json_have_long_long 1)
set(json_have_localeconv 0)
set(json_have_atomic_builtins 1)
set(json_have_sync_builtins 1)
configure_file(${from}/jansson/src/jansson_config.h.in jansson/jansson_config.h)
file(CONFIGURE OUTPUT jansson/jansson_private_config.h CONTENT "")
file(GLOB jansson_sources ${from}/jansson/src/*.c)
compile_library(jansson STATIC "${from}/jansson/src;${PROJECT_BINARY_DIR}/jansson" ${jansson_sources})
target_compile_definitions(jansson PRIVATE
  HAVE_ATOMIC_BUILTINS HAVE_FCNTL_H HAVE_GETPID HAVE_STDINT_H HAVE_UNISTD_H USE_URANDOM)
install_notice(jansson ${from}/jansson/LICENSE)

compile_library(utf8proc STATIC ${from}/utf8proc ${from}/utf8proc/utf8proc.c)
target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)
install_notice(utf8proc ${from}/utf8proc/LICENSE.md)

provide_library(xxhash HEADERS ${from}/xxhash)
install_notice(xxhash ${from}/xxhash/LICENSE)

if(KFOLD_SHELL)
  # libcsv's licence, the LGPL, asks that users can replace it. So it is a file of its own, and its
  # source goes with it.
  compile_library(csv SHARED ${from}/libcsv ${from}/libcsv/libcsv.c)
  set_target_properties(csv PROPERTIES C_VISIBILITY_PRESET default EXCLUDE_FROM_ALL OFF)
  # Windows looks for a library beside the program.
  set_target_properties(csv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/repl)
  install(TARGETS csv RUNTIME LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kfold
          ARCHIVE EXCLUDE_FROM_ALL)
  install(FILES ${from}/libcsv/COPYING.LESSER ${from}/libcsv/libcsv.c ${from}/libcsv/csv.h
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices/libcsv)
  set(CMAKE_INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}/kfold)

  file(GLOB zlib_sources ${from}/zlib/*.c)
  compile_library(zlib STATIC ${from}/zlib ${zlib_sources})
  target_compile_definitions(zlib PUBLIC Z_HAVE_UNISTD_H) # as its configure script would find
  install_notice(zlib ${from}/zlib/LICENSE)
endif()

# Readline is under the GPL, so no part of it is shipped: the shell uses the system's. The copy that
# it is linked against comes without the libraries that it needs in turn.
if(KFOLD_SHELL AND NOT WIN32)
  find_library(READLINE_LIBRARY libreadline.so.8 REQUIRED)
  find_path(READLINE_INCLUDE_DIR readline/readline.h REQUIRED)
  provide_library(readline HEADERS ${READLINE_INCLUDE_DIR} LINK ${READLINE_LIBRARY})
  target_link_options(lib::readline INTERFACE LINKER:--allow-shlib-undefined)
endif()

compile_library(cmocka STATIC ${from}/cmocka/include ${from}/cmocka/src/cmocka.c)
target_compile_definitions(cmocka PRIVATE
  HAVE_GCC_THREAD_LOCAL_STORAGE HAVE_INTTYPES_H HAVE_SIGNAL_H HAVE_SNPRINTF HAVE_STRINGS_H
  HAVE_VSNPRINTF)

# MinGW-w64's start-up code and threads are compiled in, as is a little of libgcc.
if(WIN32)
  install_notice(mingw-w64 ${tools}/usr/share/doc/mingw-w64-common/copyright)
  install_notice(libgcc ${tools}/env/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION)
endif()
