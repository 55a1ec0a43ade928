# Builds kfold.so, and the same code as the static library kfold_core.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
keep_sources_for_system(sources)
add_library(kfold_objects OBJECT ${sources})
target_include_directories(kfold_objects PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(kfold_objects PRIVATE
  KFOLD_VERSION="${PROJECT_VERSION}" $<$<NOT:$<BOOL:${KFOLD_SHARED_BLAS}>>:KFOLD_PRIVATE_BLAS>)
# The last four let loops use vectors and fused multiply-adds; none reorders arithmetic.
target_compile_options(kfold_objects PRIVATE
  ${KFOLD_STRICT_WARNINGS} -fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math)
# Clang warns of each `omp simd` loop that it leaves scalar.
target_compile_options(kfold_objects PRIVATE $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
target_link_libraries(kfold_objects PUBLIC
  lib::blas lib::jansson lib::sqlite_headers lib::utf8proc lib::xxhash Threads::Threads m)

add_library(kfold_core STATIC EXCLUDE_FROM_ALL)
target_link_libraries(kfold_core PUBLIC kfold_objects lib::sqlite)

add_library(kfold MODULE)
target_link_libraries(kfold PRIVATE kfold_objects)
set_target_properties(kfold PROPERTIES PREFIX "" SUFFIX ${CMAKE_SHARED_LIBRARY_SUFFIX} INSTALL_RPATH "")
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set_target_properties(kfold PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(kfold PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs
    LINKER:-z,nodelete LINKER:--wrap=stdin)
elseif(WIN32)
  target_sources(kfold PRIVATE exports.def)
elseif(APPLE)
  # A dylib, as SQLite's manual has it, and not a bundle.
  set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS -dynamiclib)
endif()

# Not in a subfolder: `.load kfold` looks only where the dynamic loader does.
install(TARGETS kfold LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
