# CPack runs this on the installed files before it packs them.
cmake_minimum_required(VERSION 3.24)

set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(modules "${prefix}/lib/opbench")

if(CPACK_PACKAGE_VERSION MATCHES native)
  message(NOTICE "This package runs only on CPUs like this one; `./bootstrap package` makes one for all.")
endif()

# It works only with the very PyTorch that it was built against.
file(REMOVE "${modules}/torch.so" "${modules}/torch.so.preload")

# Without its library an optional back end is unavailable, and the rest still runs.
file(GLOB_RECURSE needed "${modules}/*.so")
list(FILTER needed EXCLUDE REGEX "/(jit|cuda|nvrtc)\\.so$")
set(programs "${prefix}/bin/opbench" "${modules}/internal/opbench-worker")

# The notices of what is compiled in or bundled, where the system has them.
foreach(library libboost-math-dev libcli11-dev libdlpack-dev libeigen3-dev libfmt-dev libgomp1
    libhwy-dev libspdlog-dev libsqlite3-dev libsqlitecpp-dev libyaml-cpp-dev nlohmann-json3-dev
    zlib1g-dev)
  if(EXISTS "/usr/share/doc/${library}/copyright" AND NOT CPACK_OPBENCH_CONDA_ENV)
    file(INSTALL "/usr/share/doc/${library}/copyright" MESSAGE_NEVER
      DESTINATION "${prefix}/share/doc/opbench/notices" RENAME "${library}" TYPE FILE)
  endif()
endforeach()

if(CPACK_GENERATOR STREQUAL DEB)
  # CPack's own call would count the optional back ends. dpkg-shlibdeps wants a source package to
  # work in, and a DEBIAN folder to tell it what $ORIGIN is.
  file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "")
  file(MAKE_DIRECTORY "${prefix}/DEBIAN")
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

# The C library is the machine's. So is the C++ library, or a plugin from a newer compiler would
# not load; but conda-forge's libraries need their own.
set(of_the_machine "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
if(NOT CPACK_OPBENCH_CONDA_ENV)
  list(APPEND of_the_machine "^lib(stdc\\+\\+|gcc_s)\\.so")
endif()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${needed}
  PRE_EXCLUDE_REGEXES ${of_the_machine} RESOLVED_DEPENDENCIES_VAR libraries)
file(MAKE_DIRECTORY "${modules}/bundled")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${modules}/bundled/${name}")
endforeach()
