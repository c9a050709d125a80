add_library(opbench_sdk INTERFACE)
target_include_directories(opbench_sdk INTERFACE sdk/include)
target_include_directories(opbench_sdk SYSTEM INTERFACE "${DLPACK_INCLUDE_DIR}")

file(GLOB_RECURSE page CONFIGURE_DEPENDS report/html/page/*)
add_custom_command(OUTPUT html_page.cpp DEPENDS ${page} report/html/embed.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=html_page.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/report/html/embed.cmake")

opbench_sources(sources)
add_library(opbench_engine STATIC ${sources} html_page.cpp)
target_include_directories(opbench_engine PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(opbench_engine
  PUBLIC opbench_sdk fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE yaml-cpp::yaml-cpp opbench_boost_math SQLiteCpp SQLite3::SQLite3 ZLIB::ZLIB
    Threads::Threads ${CMAKE_DL_LIBS})

# kernels/fusion builds part of core too, and a test that links both must take its files one by one.
list(FILTER sources EXCLUDE REGEX "/engine/core/")
opbench_unite(opbench_engine ${sources})
target_precompile_headers(opbench_engine PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <map> <set> <fmt/ranges.h> <opbench/views.hpp>)

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" flags)
set(about
  "OPBENCH_VERSION=\"${PROJECT_VERSION}\""
  "OPBENCH_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\""
  "OPBENCH_FLAGS=\"${CMAKE_BUILD_TYPE}: ${flags}\""
  "OPBENCH_LIBRARIES=\"yaml-cpp ${yaml-cpp_VERSION}, nlohmann-json ${nlohmann_json_VERSION}, fmt ${fmt_VERSION}\"")
set_source_files_properties(machine/machine.cpp PROPERTIES COMPILE_DEFINITIONS "${about}")
