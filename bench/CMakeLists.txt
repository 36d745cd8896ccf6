# The small C programs of `make bench`.
add_custom_target(bench-programs)
foreach(name curl_floor measure mock_server)
  add_executable(${name} EXCLUDE_FROM_ALL programs/${name}.c)
  target_link_libraries(${name} PRIVATE assay_core PkgConfig::MICROHTTPD)
  add_dependencies(bench-programs ${name})
endforeach()
