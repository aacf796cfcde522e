add_library(jetwatt_options INTERFACE)
target_include_directories(jetwatt_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(jetwatt_options INTERFACE fmt::fmt Threads::Threads)
# Designated initialisers leave members at their defaults on purpose.
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${JETWATT_WERROR}>:-Werror>)
# When it optimises, g++ raises these two on correct uses of std::optional and std::string.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND warnings -Wno-maybe-uninitialized -Wno-restrict)
endif()
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC takes an included .cpp file for a header, where a member of a file-local type would be a fault.
  list(APPEND warnings -Wno-subobject-linkage)
endif()
target_compile_options(jetwatt_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# jetwatt_library(NAME FOLDER [DEPENDENCY...]): every source file directly in FOLDER, as jetwatt_NAME.
function(jetwatt_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(/main|_test)\\.cpp$")
  add_library(jetwatt_${name} STATIC ${sources})
  target_link_libraries(jetwatt_${name} PUBLIC jetwatt_options ${ARGN})
endfunction()

# jetwatt_subject(NAME [DEPENDENCY...]): the folder NAME and its subfolders, as jetwatt_NAME.
function(jetwatt_subject name)
  jetwatt_library(${name} ${name} ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*/*.cpp)
  target_sources(jetwatt_${name} PRIVATE ${sources})
endfunction()

# jetwatt_embed(TARGET NAME PATTERN): lets TARGET include NAME.inc, which has a row {"stem", "content"} for each file
# that matches. It runs no program, so it works when cross-building, and the build repeats it when a file changes.
function(jetwatt_embed target name pattern)
  file(GLOB files LIST_DIRECTORIES false CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(rows "")
  foreach(file ${files})
    get_filename_component(stem ${file} NAME_WE)
    file(READ ${file} content)
    string(APPEND rows "{\"${stem}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc CONTENT "@rows@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()

# jetwatt_tests(NAME FOLDER [DEPENDENCY...]): every *_test.cpp in FOLDER, which may be a pattern, as the
# GoogleTest program NAME_tests.
function(jetwatt_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_compile_definitions(${name}_tests PRIVATE JETWATT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                   JETWATT_BIN_DIR="${CMAKE_BINARY_DIR}/bin")
  target_link_libraries(${name}_tests PRIVATE jetwatt_options GTest::gmock GTest::gtest_main ${ARGN})
  set(seconds 300)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize") # Hours of a simulated board take some forty times as long there.
    set(seconds 1200)
  endif()
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT ${seconds})
endfunction()
