add_executable(long-soak long_soak.cpp)
set_target_properties(long-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(long-soak PRIVATE jetwatt_sim_virtual jetwatt_store jetwatt_report)

add_executable(long-recording long_recording.cpp)
set_target_properties(long-recording PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(long-recording PRIVATE jetwatt_store)

add_executable(clock-search clock_search.cpp)
set_target_properties(clock-search PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(clock-search PRIVATE jetwatt_analysis)

add_executable(plateau plateau.cpp)
set_target_properties(plateau PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(plateau PRIVATE jetwatt_analysis)

add_executable(wear-months wear.cpp)
set_target_properties(wear-months PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_link_libraries(wear-months PRIVATE jetwatt_analysis)
