#!/usr/bin/env bash
# What it takes to build against a PyTorch, one item a line, for CMake and build_torch.py alike.
# PyTorch's own CMake package wants protobuf and a CUDA compiler, which this module does not.
#
#   flags.sh compile TORCH           the compiler's flags
#   flags.sh link TORCH              the linker's
#   flags.sh preload TORCH OURS...   the libraries that a worker must start with. OURS are copies of
#                                    libstdc++: the worker's own, then any that the module may need
#
# TORCH is the folder above lib/libtorch_cpu.so. `preload` serves any other library's prefix too.
set -euo pipefail
torch=$2
# conda's `torch` package folder holds links to the environment's libraries, and no headers.
lib=$(dirname "$(realpath "$torch/lib/libtorch_cpu.so")")
prefix=$(dirname "$lib")

# Prints nothing if this PyTorch has no CUDA. pip's `nvidia` packages lack crt/, but Triton has it.
cuda_headers() {
  local nvcc folder
  [[ -e $lib/libtorch_cuda.so ]] || return 0
  nvcc=$(type -P nvcc) && nvcc=$(realpath "$nvcc")
  for folder in "${CUDA_HOME:-}" "$prefix"/targets/* "$prefix/../triton/backends/nvidia" \
    "${nvcc%/bin/nvcc}" /usr/local/cuda; do
    if [[ -e $folder/include/cuda_runtime_api.h && -e $folder/include/crt/host_defines.h ]]; then
      realpath "$folder/include"
      return
    fi
  done
}

version_of() { realpath -m "$1" | grep -o 'libstdc++\.so\.6\.[0-9.]*$' || true; }

case $1 in
  compile)
    printf '%s\n' "-isystem$prefix/include" "-isystem$prefix/include/torch/csrc/api/include"
    cuda=$(cuda_headers)
    [[ -z $cuda ]] || echo -DOPBENCH_TORCH_CUDA
    # Naming the compiler's own folder would upset the order of its headers.
    [[ -z $cuda || $cuda == /usr/include ]] || echo "-isystem$cuda"
    ;;
  link)
    printf '%s\n' "-Wl,-rpath,$lib" "$lib/libtorch_cpu.so" "$lib/libc10.so"
    # Nothing here names a symbol of libtorch_cuda: it registers its kernels as it loads.
    [[ -z $(cuda_headers) ]] ||
      printf '%s\n' -Wl,--no-as-needed "$lib/libtorch_cuda.so" "$lib/libc10_cuda.so"
    ;;
  preload)
    # A process has one libstdc++, so it must be the newest.
    newest=$3
    for other in "${@:4}" "$lib/libstdc++.so.6"; do
      printf '%s\n' "$(version_of "$other")" "$(version_of "$newest")" | sort -VC || newest=$other
    done
    [[ $newest != "$3" ]] || exit 0
    folder=$(realpath "$(dirname "$newest")")
    [[ ! -e $folder/libgcc_s.so.1 ]] || echo "$folder/libgcc_s.so.1"
    echo "$folder/libstdc++.so.6"
    ;;
esac
