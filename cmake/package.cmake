# CPack runs this on the installed files before it packs them.
cmake_minimum_required(VERSION 3.24)

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(modules "${prefix}/lib/opbench")

if(CPACK_PACKAGE_VERSION MATCHES native)
  message(NOTICE "This package runs only on CPUs like this one; `./bootstrap package` makes one for all.")
endif()

# These work only with the very library that they were built against, where it lay.
foreach(name torch onednn)
  file(REMOVE "${modules}/${name}.so" "${modules}/${name}.so.preload")
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/bundle.cmake")
opbench_add_notices("${prefix}" "${CPACK_OPBENCH_CONDA_ENV}")

if(CPACK_GENERATOR STREQUAL DEB)
  # CPack's own call would count the optional back ends. dpkg-shlibdeps wants a source package to
  # work in, and a DEBIAN folder to tell it what $ORIGIN is.
  file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "")
  file(MAKE_DIRECTORY "${prefix}/DEBIAN")
  opbench_needed_files("${prefix}" programs needed)
  execute_process(COMMAND "${CPACK_OPBENCH_SHLIBDEPS}" -O --warnings=0 ${programs} ${needed}
    WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}" OUTPUT_VARIABLE line
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "^shlibs:Depends=" "" CPACK_DEBIAN_PACKAGE_DEPENDS "${line}")
  file(REMOVE_RECURSE "${prefix}/DEBIAN")
  # Debian's own names for these.
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  file(CREATE_LINK LICENSE "${prefix}/share/doc/opbench/copyright" SYMBOLIC)
  return()
endif()

# conda-forge's libraries may need its own libstdc++.
if(CPACK_OPBENCH_CONDA_ENV)
  set(also WITH_LIBSTDCXX)
endif()
opbench_bundle("${prefix}" "${CPACK_OPBENCH_CONDA_ENV}" ${also})
