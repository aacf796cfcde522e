add_subdirectory(support)
add_subdirectory(sim)
if(JETWATT_FUZZ OR JETWATT_TESTS)
  add_subdirectory(fuzz)
endif()

# scripts/check-jetpack-6 runs this too, in a build without the other tests.
if(TARGET jetwatt_counters)
  add_executable(counter-passes workloads/counter_passes.cpp)
  set_target_properties(counter-passes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(counter-passes PRIVATE jetwatt_counters)
  # Orin, Hopper, and Thor, which CUDA 12.6 does not know.
  get_directory_property(cuda_major DIRECTORY ${PROJECT_SOURCE_DIR}/workloads DEFINITION CUDAToolkit_VERSION_MAJOR)
  add_test(NAME counters.fit_one_pass COMMAND counter-passes GA10B GH100 $<$<VERSION_GREATER_EQUAL:${cuda_major},13>:GB10B>
           COMMAND_EXPAND_LISTS)
endif()

if(NOT JETWATT_TESTS)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)
jetwatt_tests(text text jetwatt_text)
add_subdirectory(sensors)
add_subdirectory(workloads)
jetwatt_tests(sim sim jetwatt_sim jetwatt_sim_virtual jetwatt_report worker_process)
add_dependencies(sim_tests jetwatt-sim)
add_subdirectory(daemon)
add_subdirectory(bench)
add_subdirectory(e2e)
add_subdirectory(prometheus)
add_subdirectory(reference)
