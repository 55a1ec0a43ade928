# Builds the kfold program, and its code as the static library repl_core.

file(GLOB sources CONFIGURE_DEPENDS */*.c)
keep_sources_for_system(sources)
add_library(repl_core STATIC ${sources})
target_include_directories(repl_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# SQLITE_CORE makes the extension's headers call SQLite directly, as a host must.
target_compile_definitions(repl_core PUBLIC SQLITE_CORE)
target_compile_options(repl_core PRIVATE ${KFOLD_STRICT_WARNINGS})
target_link_libraries(repl_core PUBLIC kfold_core lib::csv lib::zlib
  $<TARGET_NAME_IF_EXISTS:lib::readline>)

add_executable(repl main.c)
set_target_properties(repl PROPERTIES OUTPUT_NAME kfold)
target_compile_definitions(repl PRIVATE KFOLD_VERSION="${PROJECT_VERSION}")
target_compile_options(repl PRIVATE ${KFOLD_STRICT_WARNINGS})
target_link_libraries(repl PRIVATE repl_core)

install(TARGETS repl)
if(WIN32)
  target_sources(repl PRIVATE system/windows.rc)
else()
  configure_file(kfold.1.in kfold.1 @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kfold.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
