# Defines the lib:: targets from the system's packages, as the ordinary build does.

find_package(PkgConfig REQUIRED)

find_package(SQLite3 3.37 REQUIRED)
provide_library(sqlite_headers HEADERS ${SQLite3_INCLUDE_DIRS})
provide_library(sqlite LINK SQLite3::SQLite3)

# A private copy, since util/json_parse.c replaces its allocator and its view of the locale.
pkg_check_modules(JANSSON REQUIRED jansson>=2.13)
find_library(JANSSON_ARCHIVE libjansson.a HINTS ${JANSSON_LIBRARY_DIRS} REQUIRED)
provide_library(jansson HEADERS ${JANSSON_INCLUDE_DIRS} LINK ${JANSSON_ARCHIVE})
if(NOT APPLE)
  target_link_options(lib::jansson INTERFACE LINKER:--wrap=localeconv)
endif()
install_notice(jansson /usr/share/doc/libjansson-dev/copyright)

pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
provide_library(utf8proc LINK PkgConfig::UTF8PROC)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
provide_library(xxhash HEADERS ${XXHASH_INCLUDE_DIR})
install_notice(xxhash /usr/share/doc/libxxhash-dev/copyright)

if(KFOLD_SHELL)
  find_library(CSV_LIBRARY csv REQUIRED)
  provide_library(csv LINK ${CSV_LIBRARY})

  find_package(ZLIB 1.2.9 REQUIRED) # for gzfread
  provide_library(zlib LINK ZLIB::ZLIB)

  pkg_check_modules(READLINE REQUIRED IMPORTED_TARGET readline)
  provide_library(readline LINK PkgConfig::READLINE)
endif()

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
  provide_library(cmocka LINK PkgConfig::CMOCKA)
endif()
