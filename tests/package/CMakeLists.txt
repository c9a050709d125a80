# add_part(PART NEED...)
function(add_part part)
  opbench_add_test(package_${part} NEEDS ${ARGN}
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/installed.sh" ${part} "${PROJECT_BINARY_DIR}")
  # Each installation writes drafts in the build's folder.
  set_tests_properties(package_${part} PROPERTIES RESOURCE_LOCK install
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}")
endfunction()

add_part(installed)
add_part(torch torch)
add_part(levels x86-64)
add_part(launcher python3)
add_part(bash script)
add_part(zsh script zsh)
add_part(man man groff)
# These try CMake's work, not ours.
add_part(plugin unsanitized)
add_part(tar unsanitized)
add_part(deb unsanitized deb)
