add_executable(print-tables print_tables.cpp)
set_target_properties(print-tables PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
target_compile_options(print-tables PRIVATE -O0)
target_link_libraries(print-tables PRIVATE jetwatt_cli)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME reference.is_current
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/write-reference --check $<TARGET_FILE:print-tables>)
