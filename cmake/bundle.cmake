# Makes an installed prefix self-contained, for a package or a wheel. In each function, `conda` is
# the environment that the libraries came from, or is empty.

# What must run wherever the prefix goes. Without its library an optional back end is unavailable,
# and the rest still runs.
function(opbench_needed_files prefix programs_variable modules_variable)
  file(GLOB_RECURSE modules "${prefix}/lib/opbench/*.so")
  list(FILTER modules EXCLUDE REGEX "/(jit|cuda|nvrtc|torch|onednn)\\.so$")
  set(${modules_variable} ${modules} PARENT_SCOPE)
  set(${programs_variable} "${prefix}/bin/opbench" "${prefix}/lib/opbench/internal/opbench-worker"
    PARENT_SCOPE)
endfunction()

# The notices of what is compiled in or bundled, where the system has them.
function(opbench_add_notices prefix conda)
  set(notices "${prefix}/share/doc/opbench/notices")
  if(NOT conda)
    foreach(library libboost-math-dev libcli11-dev libdlpack-dev libeigen3-dev libfmt-dev libgomp1
        libhwy-dev libspdlog-dev libsqlite3-dev libsqlitecpp-dev libyaml-cpp-dev nlohmann-json3-dev
        zlib1g-dev)
      if(EXISTS "/usr/share/doc/${library}/copyright")
        file(INSTALL "/usr/share/doc/${library}/copyright" MESSAGE_NEVER
          DESTINATION "${notices}" RENAME "${library}" TYPE FILE)
      endif()
    endforeach()
    return()
  endif()

  # SQLite is in the public domain. conda leaves the others' licences in its cache of packages.
  foreach(library cli11 dlpack eigen fmt libboost-headers libgcc libgomp libhwy libstdcxx libzlib
      nlohmann_json sleef spdlog sqlitecpp yaml-cpp yaml-cpp-static)
    file(GLOB record "${conda}/conda-meta/${library}-[0-9]*.json")
    if(NOT record)
      continue()
    endif()
    file(READ "${record}" record)
    string(JSON cached GET "${record}" link source)
    file(GLOB_RECURSE texts "${cached}/info/licenses/*" "${cached}/share/licenses/*")
    if(NOT texts)
      message(FATAL_ERROR "The licence of ${library} is no longer in conda's cache. "
        "Delete ${conda}, and build again.")
    endif()
    string(JSON version GET "${record}" version)
    file(COPY ${texts} DESTINATION "${notices}/${library}-${version}")
  endforeach()
  # GCC's libraries come with only their exception to it.
  file(GLOB gpl /usr/share/common-licenses/GPL-3 /usr/share/licenses/libgcc/COPYING3)
  file(COPY ${gpl} DESTINATION "${notices}")
endfunction()

# opbench_patchelf(ARGUMENTS...) sets `said`. It takes `conda` from its caller.
function(opbench_patchelf)
  execute_process(COMMAND "${conda}/bin/patchelf" ${ARGN} OUTPUT_VARIABLE said
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" said "${said}")
  set(said "${said}" PARENT_SCOPE)
endfunction()

# Leaves FILE no path into the environment, where it would load whatever came to lie there later.
function(opbench_detach file conda)
  opbench_patchelf(--print-rpath "${file}")
  string(REPLACE ":" ";" folders "${said}")
  if("${conda}/lib" IN_LIST folders)
    list(REMOVE_ITEM folders "${conda}/lib")
    list(JOIN folders ":" folders)
    opbench_patchelf(--force-rpath --set-rpath "${folders}" "${file}")
  endif()

  # conda-forge's libSQLiteCpp names libsqlite3 by its whole path.
  opbench_patchelf(--print-needed "${file}")
  list(FILTER said INCLUDE REGEX "^/")
  foreach(library IN LISTS said)
    opbench_patchelf(--print-soname "${library}")
    opbench_patchelf(--replace-needed "${library}" "${said}" "${file}")
  endforeach()
endfunction()

# opbench_bundle(PREFIX CONDA [WITH_LIBSTDCXX]) copies the libraries to lib/opbench/bundled. The C
# library is the machine's. So is the C++ library, or a plugin from a newer compiler would not load.
function(opbench_bundle prefix conda)
  set(of_the_machine "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  if(NOT WITH_LIBSTDCXX IN_LIST ARGN)
    list(APPEND of_the_machine "^lib(stdc\\+\\+|gcc_s)\\.so")
  endif()
  set(bundled "${prefix}/lib/opbench/bundled")
  file(REMOVE_RECURSE "${bundled}")
  opbench_needed_files("${prefix}" programs modules)
  # CMake cannot follow the whole path to libsqlite3, but the program names that library too.
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} MODULES ${modules}
    PRE_EXCLUDE_REGEXES "^/" ${of_the_machine} RESOLVED_DEPENDENCIES_VAR libraries)
  # The kernels open it by name, where glibc lacks a vector function.
  if(conda AND EXISTS "${conda}/lib/libsleef.so.3")
    list(APPEND libraries "${conda}/lib/libsleef.so.3")
  endif()
  file(MAKE_DIRECTORY "${bundled}")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${bundled}/${name}")
  endforeach()

  if(conda)
    file(GLOB copies "${bundled}/*")
    foreach(file IN LISTS programs modules copies)
      opbench_detach("${file}" "${conda}")
    endforeach()
  endif()
endfunction()
