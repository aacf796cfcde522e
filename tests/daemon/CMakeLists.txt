jetwatt_tests(daemon * jetwatt_service)
