# libFuzzer needs clang, from .deps/dev. The linker and the libraries stay those of .deps/build.
include("${CMAKE_CURRENT_LIST_DIR}/PinnedToolchain.cmake")
file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}/../.deps/dev" dev)

foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET x86_64-conda-linux-gnu)
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN "${pinned}")
endforeach()
set(CMAKE_C_COMPILER "${dev}/bin/clang-22")
set(CMAKE_CXX_COMPILER "${dev}/bin/clang++-22")
set(CMAKE_AR "${pinned}/bin/x86_64-conda-linux-gnu-ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${pinned}/bin/x86_64-conda-linux-gnu-ranlib" CACHE FILEPATH "")
set(CMAKE_SYSROOT "${pinned}/x86_64-conda-linux-gnu/sysroot")
set(ASSAY_SANITIZE "address,undefined,fuzzer-no-link" CACHE STRING "")
# Warnings are judged by the pinned gcc, in every other build.
set(CMAKE_C_FLAGS_INIT -w)
set(CMAKE_CXX_FLAGS_INIT -w)
