# Each fuzz_NAME.c is a libFuzzer target, and the other C files here are linked into all of them.
# scripts/fuzz.sh starts it from seeds/NAME/ and NAME.dict, where those exist.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
file(GLOB fuzz_support_sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM fuzz_support_sources ${fuzz_sources})

if(NOT ASSAY_SANITIZE MATCHES fuzzer)
  # Any other build only compiles them, so that they stay in step and can be linted.
  add_library(fuzz_objects OBJECT EXCLUDE_FROM_ALL ${fuzz_sources} ${fuzz_support_sources})
  target_link_libraries(fuzz_objects PRIVATE assay_core)
  add_dependencies(test-programs fuzz_objects)
  return()
endif()

add_library(fuzz_support STATIC ${fuzz_support_sources})
target_link_libraries(fuzz_support PUBLIC assay_core)
foreach(source ${fuzz_sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
