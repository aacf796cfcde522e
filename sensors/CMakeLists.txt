jetwatt_library(sensors . jetwatt_text PkgConfig::yaml PkgConfig::gpiod ${CMAKE_DL_LIBS})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS sources/*.cpp sysfs/*.cpp tegrastats/*.cpp)
target_sources(jetwatt_sensors PRIVATE ${sources} gpiod/version${gpiod_major}.cpp)
jetwatt_embed(jetwatt_sensors boards ${PROJECT_SOURCE_DIR}/config/boards.yaml)
