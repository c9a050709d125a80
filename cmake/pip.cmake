# Under pip, ./bootstrap gets the libraries and chooses the compiler, so this precedes project().

if(OPBENCH_CONDA_ENV)  # The choice is made.
  return()
endif()

execute_process(COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/bootstrap" pip-settings
  OUTPUT_VARIABLE lines RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "opbench cannot be built here yet; the lines above say what to do.")
endif()

# What the user has set stays as it is.
string(REPLACE "\n" ";" lines "${lines}")
foreach(line IN LISTS lines)
  if(line MATCHES "^-D([A-Z_]+)=(.*)$")
    set(${CMAKE_MATCH_1} "${CMAKE_MATCH_2}" CACHE STRING "Chosen by ./bootstrap")
  endif()
endforeach()
