add_library(opbench_sdk INTERFACE)
target_include_directories(opbench_sdk INTERFACE sdk/include)
target_include_directories(opbench_sdk SYSTEM INTERFACE "${DLPACK_INCLUDE_DIR}")

file(GLOB_RECURSE page CONFIGURE_DEPENDS report/html/page/*)
add_custom_command(OUTPUT html_page.cpp DEPENDS ${page} report/html/embed.cmake VERBATIM
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=html_page.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/report/html/embed.cmake")

opbench_sources(sources)
set(python_sources ${sources})
list(FILTER python_sources INCLUDE REGEX "/engine/python/")
list(REMOVE_ITEM sources ${python_sources})
# A Python worker is the user's interpreter, with the engine as a library in it.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
add_library(opbench_engine_headers INTERFACE)
target_include_directories(opbench_engine_headers INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(opbench_engine_headers INTERFACE
  opbench_sdk fmt::fmt nlohmann_json::nlohmann_json)
set(headers
  <algorithm> <chrono> <filesystem> <functional> <map> <set> <fmt/ranges.h> <opbench/views.hpp>)

# The parts whose speed users feel: checking, the timed loop, and reading large files.
set(is_hot "/engine/(verify|data|core)/|/worker/(cpu_)?kernel\\.cpp$|/trace_read\\.cpp$|/result/json_")
set(hot ${sources})
list(FILTER hot INCLUDE REGEX "${is_hot}")
list(FILTER sources EXCLUDE REGEX "${is_hot}")
add_library(opbench_engine_hot OBJECT ${hot})
target_link_libraries(opbench_engine_hot PRIVATE
  opbench_engine_headers opbench_boost_math ZLIB::ZLIB)
opbench_unite(opbench_engine_hot ${hot})
opbench_sanitize_for_speed(opbench_engine_hot)
target_precompile_headers(opbench_engine_hot PRIVATE ${headers})

add_library(opbench_engine STATIC ${sources} html_page.cpp $<TARGET_OBJECTS:opbench_engine_hot>)
target_link_libraries(opbench_engine
  PUBLIC opbench_engine_headers
  PRIVATE yaml-cpp::yaml-cpp opbench_boost_math SQLiteCpp SQLite3::SQLite3 ZLIB::ZLIB
    Threads::Threads ${CMAKE_DL_LIBS})
opbench_optimise_lightly(opbench_engine)
opbench_unite(opbench_engine ${sources})
target_precompile_headers(opbench_engine PRIVATE ${headers})

add_library(opbench_python_worker MODULE ${python_sources})
target_link_libraries(opbench_python_worker PRIVATE opbench_engine)
target_link_options(opbench_python_worker PRIVATE
  LINKER:--as-needed "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map")
set_target_properties(opbench_python_worker PROPERTIES
  PREFIX "" OUTPUT_NAME python-worker LIBRARY_OUTPUT_DIRECTORY "${OPBENCH_MODULE_DIR}/internal")
opbench_optimise_lightly(opbench_python_worker)
opbench_unite(opbench_python_worker ${python_sources})
opbench_product(opbench_python_worker "${OPBENCH_MODULE_DIR}/internal")
file(MAKE_DIRECTORY "${OPBENCH_MODULE_DIR}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python" "${OPBENCH_MODULE_DIR}/python" SYMBOLIC)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/python" DESTINATION lib/opbench PATTERN __pycache__ EXCLUDE)

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" flags)
set(about
  "OPBENCH_VERSION=\"${PROJECT_VERSION}\""
  "OPBENCH_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\""
  "OPBENCH_FLAGS=\"${CMAKE_BUILD_TYPE}: ${flags}\""
  "OPBENCH_LIBRARIES=\"yaml-cpp ${yaml-cpp_VERSION}, nlohmann-json ${nlohmann_json_VERSION}, fmt ${fmt_VERSION}\"")
set_source_files_properties(machine/machine.cpp PROPERTIES COMPILE_DEFINITIONS "${about}")
