# Each *_fuzz.c is a libFuzzer target, and in other builds a test that replays its corpus.

foreach(name arguments model csv pages)
  add_executable(${name}_fuzz ${name}_fuzz.c fuzz.c)
  target_include_directories(${name}_fuzz PRIVATE ..)
  target_link_libraries(${name}_fuzz PRIVATE repl_core)
  if(KFOLD_SANITIZE MATCHES fuzzer)
    target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzz PRIVATE replay.c)
  endif()
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz ${corpus})
endforeach()
