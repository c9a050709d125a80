# What a wheel has beyond an installation. pyproject.toml puts the prefix in opbench/_prefix.

install(CODE "cmake_policy(VERSION 3.24)
  include(\"${PROJECT_SOURCE_DIR}/cmake/bundle.cmake\")
  opbench_add_notices(\"\${CMAKE_INSTALL_PREFIX}\" \"${OPBENCH_CONDA_ENV}\")
  opbench_bundle(\"\${CMAKE_INSTALL_PREFIX}\" \"${OPBENCH_CONDA_ENV}\")")

# CMake, man and the shells look beside the `bin` that holds the command, and not in the package.
install(FILES cmake/opbench-config-wheel.cmake
  DESTINATION "${SKBUILD_DATA_DIR}/lib/cmake/opbench" RENAME opbench-config.cmake)
install(FILES "${PROJECT_BINARY_DIR}/opbench-config-version.cmake"
  DESTINATION "${SKBUILD_DATA_DIR}/lib/cmake/opbench")
foreach(folder man bash-completion zsh)
  install(CODE "file(COPY \"\${CMAKE_INSTALL_PREFIX}/share/${folder}\"
    DESTINATION \"${SKBUILD_DATA_DIR}/share\")")
endforeach()
