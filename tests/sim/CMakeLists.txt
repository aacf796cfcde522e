jetwatt_library(sim_physics physics jetwatt_text)
jetwatt_library(sim . jetwatt_sim_physics jetwatt_workloads jetwatt_board_tree)

add_executable(jetwatt-sim-worker worker/main.cpp)
target_link_libraries(jetwatt-sim-worker PRIVATE jetwatt_sim)

jetwatt_library(sim_tools tools jetwatt_sim)
add_executable(jetwatt-sim-tools tools/main.cpp)
target_link_libraries(jetwatt-sim-tools PRIVATE jetwatt_sim_tools)

add_executable(jetwatt-sim-app application/main.cpp)
target_link_libraries(jetwatt-sim-app PRIVATE jetwatt_sim)

add_executable(jetwatt-sim main.cpp)
target_link_libraries(jetwatt-sim PRIVATE jetwatt_sim)
add_dependencies(jetwatt-sim jetwatt-sim-worker jetwatt-sim-tools jetwatt-sim-app)

if(JETWATT_TESTS)
  jetwatt_library(sim_virtual virtual jetwatt_sim_physics jetwatt_run jetwatt_workloads)
endif()
