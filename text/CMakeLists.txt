jetwatt_library(text . PkgConfig::utf8proc ${ICU_ARCHIVE} ${CMAKE_DL_LIBS})
