jetwatt_tests(daemon * jetwatt_service jetwatt_trace jetwatt_board_tree)
# Its testing::Board would hide jetwatt::Board from the tests that follow.
set_source_files_properties(settings/clock_caps_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
