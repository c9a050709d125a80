add_library(opbench_sdk INTERFACE)
target_include_directories(opbench_sdk INTERFACE sdk/include)
target_include_directories(opbench_sdk SYSTEM INTERFACE "${DLPACK_INCLUDE_DIR}")

opbench_sources(sources)
add_library(opbench_engine STATIC ${sources})
target_include_directories(opbench_engine PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(opbench_engine
  PUBLIC opbench_sdk fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE yaml-cpp::yaml-cpp opbench_boost_math Threads::Threads ${CMAKE_DL_LIBS})
