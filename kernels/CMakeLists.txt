# Modules see this folder and the SDK. With the source's root on their path they would see the engine.
set(root "${CMAKE_CURRENT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${root}")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/kernels" SYMBOLIC)
include_directories("${root}")

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
  cmake_path(GET file PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
