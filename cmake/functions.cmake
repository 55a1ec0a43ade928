# provide_library(NAME [HEADERS FOLDER...] [LINK LIBRARY...]) defines the target lib::NAME.
function(provide_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "HEADERS;LINK")
  add_library(lib::${name} INTERFACE IMPORTED)
  target_include_directories(lib::${name} INTERFACE ${given_HEADERS})
  target_link_libraries(lib::${name} INTERFACE ${given_LINK})
endfunction()

# The licences of the code that is compiled in ask that their notices go with the binaries. Only a
# build from a system's packages may go without, as not every system keeps them where Debian does.
function(install_notice name file)
  if(KFOLD_FETCHED OR EXISTS ${file})
    file(REAL_PATH ${file} notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices RENAME ${name})
  endif()
endfunction()

# Drops the other systems' files from a list. NAME_linux.c, NAME_macos.c and NAME_windows.c are each
# for one system, and NAME_posix.c is for the first two.
function(keep_sources_for_system list_name)
  if(WIN32)
    set(others "linux|macos|posix")
  elseif(APPLE)
    set(others "linux|windows")
  else()
    set(others "macos|windows")
  endif()
  list(FILTER ${list_name} EXCLUDE REGEX "_(${others})\\.c$")
  return(PROPAGATE ${list_name})
endfunction()
