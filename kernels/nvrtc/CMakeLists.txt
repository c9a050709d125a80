# The tests run the generated source on the host, so this part needs no CUDA.
add_library(opbench_cuda_source OBJECT source.cpp)
target_link_libraries(opbench_cuda_source PRIVATE opbench_sdk fmt::fmt)
set_target_properties(opbench_cuda_source PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(module "${OPBENCH_MODULE_DIR}/nvrtc")
opbench_optional(nvrtc "./bootstrap --with cuda" "CUDA 12.9 or later")
if(OPBENCH_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()
if(NOT OPBENCH_CUDA OR NOT CUDA_nvrtc_LIBRARY OR CUDAToolkit_VERSION VERSION_LESS 12.9)
  file(REMOVE "${module}.so")
  return()
endif()

opbench_module(opbench_nvrtc "${module}" module.cpp)
# CUDA::nvrtc would bring in the driver's library, which a machine with no GPU lacks.
target_link_libraries(opbench_nvrtc PRIVATE
  opbench_cuda_source opbench_fusion "${CUDA_nvrtc_LIBRARY}" CUDA::cudart_static)
target_compile_definitions(opbench_nvrtc PRIVATE
  OPBENCH_VERSION="${PROJECT_VERSION}" OPBENCH_ARCHITECTURES="${OPBENCH_CUDA_ARCH}")
