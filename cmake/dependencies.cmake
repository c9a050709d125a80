if(OPBENCH_CONDA_ENV)
  list(PREPEND CMAKE_PREFIX_PATH "${OPBENCH_CONDA_ENV}")
  # Its libraries need its libstdc++, which may be newer than the compiler's.
  link_directories("${OPBENCH_CONDA_ENV}/lib")
endif()

find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(yaml-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp 3.2 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
find_path(BOOST_MATH_INCLUDE_DIR boost/math/special_functions/erf.hpp REQUIRED)

# yaml-cpp 0.7 exports its target without a namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Newer CMakes have this name, and warn of the old one.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

add_library(opbench_boost_math INTERFACE)
target_include_directories(opbench_boost_math SYSTEM INTERFACE "${BOOST_MATH_INCLUDE_DIR}")

# A wheel cannot bring conda-forge's libstdc++: a process has only one, and the user's Python or
# plugin decides which. So each file has a private copy. libgcc.a has the helpers that an old
# libgcc_s lacks, and leaves it the unwinder, which all must share.
if(SKBUILD AND OPBENCH_CONDA_ENV)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a,--as-needed,--strip-debug)
  link_libraries(gcc)
  # The user's Python may hold another libfmt of the same name.
  target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  # libspdlog needs a new libstdc++.
  add_library(opbench_spdlog ALIAS spdlog::spdlog_header_only)
else()
  add_library(opbench_spdlog ALIAS spdlog::spdlog)
endif()
