# Every *_test.c is a cmocka program, run from the top of the source tree.

set(KFOLD_PUBLIC_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
  "Directory of public data files; a test that lacks one is skipped, or fails if CI is set")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
keep_sources_for_system(support_sources)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC
  PUBLIC_DATA="${KFOLD_PUBLIC_DATA}" EXTENSION="$<TARGET_FILE:kfold>" REPL="$<TARGET_FILE:repl>"
  $<$<BOOL:${KFOLD_SHARED_BLAS}>:KFOLD_SHARED_BLAS>)
target_compile_options(test_support PUBLIC -Wno-unused-parameter) # cmocka's `state`
target_compile_options(test_support PUBLIC $<$<C_COMPILER_ID:Clang>:-Wno-string-concatenation>)
target_link_libraries(test_support PUBLIC kfold_core lib::cmocka)

file(GLOB test_sources CONFIGURE_DEPENDS */*_test.c)
if(WIN32)
  # The rest need fork, sh, a pseudo-terminal or glibc.
  list(FILTER test_sources EXCLUDE REGEX
    "/(faults|hosts)/|/(file_formats|file_safety|import|layers|report|shell|terminal)_test.c$")
else()
  list(FILTER test_sources EXCLUDE REGEX "/windows/[^/]*$")
endif()
if(KFOLD_SANITIZE)
  # These load kfold.so into programs that were built without the sanitizers.
  list(FILTER test_sources EXCLUDE REGEX "/hosts/")
endif()
foreach(source IN LISTS test_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(source MATCHES "/faults/[^/]*$")
    target_link_libraries(${name} PRIVATE fault_support)
  endif()
  if(WIN32)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/repl/system/windows.rc) # for UTF-8 paths
  endif()
  add_dependencies(${name} product)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# CTest starts tests in descending order of COST, so that no long one runs alone at the end. These
# are in that order, and the others take a few seconds each.
set(cost 1000)
foreach(name levels spill process every_learner allocation interrupt deciding optimality boost trees)
  if(TEST ${name}_test)
    set_tests_properties(${name}_test PROPERTIES COST ${cost})
  endif()
  math(EXPR cost "${cost} - 1")
endforeach()

target_link_libraries(memory_database_test PRIVATE repl_core)

if(WIN32)
  return()
endif()

# The tests in faults/ stand between kfold and these functions of the C library.
set(wrapped malloc calloc realloc vasprintf mmap pthread_create pwrite clock_gettime)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
add_library(fault_support OBJECT faults/calls.c faults/inject.c faults/trial.c)
target_link_libraries(fault_support PUBLIC test_support)
target_link_options(fault_support INTERFACE ${wrapped})

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
add_executable(bench ${bench_sources})
target_compile_definitions(bench PRIVATE EXTENSION="$<TARGET_FILE:kfold>" REPL="$<TARGET_FILE:repl>")
target_include_directories(bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench PRIVATE lib::sqlite m)
add_dependencies(bench product)

add_subdirectory(fuzz)
