# Under pip, ./bootstrap gets the libraries and chooses the compiler, so this precedes project().

if(OPBENCH_CONDA_ENV)  # The choice is made.
  return()
endif()

execute_process(COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/bootstrap" pip-settings
  OUTPUT_VARIABLE lines RESULT_VARIABLE failed ERROR_VARIABLE said ECHO_ERROR_VARIABLE)
if(failed)
  # pip's users read only the end of the log. CMake does not reflow indented lines.
  string(REGEX REPLACE "^.*bootstrap: " "" reason "${said}")
  string(REPLACE "\n" "\n " reason "${reason}")
  message(FATAL_ERROR " opbench cannot be built here: ${reason}")
endif()

# What the user has set stays as it is.
string(REPLACE "\n" ";" lines "${lines}")
foreach(line IN LISTS lines)
  if(line MATCHES "^-D([A-Z_]+)=(.*)$")
    set(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" CACHE STRING "Chosen by ./bootstrap")
  endif()
endforeach()
