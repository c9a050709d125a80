#!/usr/bin/env bash
# Runs a copy of ./bootstrap on fake machines, whose PATH holds no real package manager.
set -u
here=$(dirname "$(realpath "$0")")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
export FAKE=$here/fake REAL_PATH=$PATH REAL_CXX=${1:-c++} FAKE_UID=0 FAKE_CMAKE=3.25.1
export XDG_CACHE_HOME=$scratch/cache
unset CXX MAMBA_EXE CONDA_EXE OPBENCH_TORCH OPBENCH_CMAKE_ARGS CPATH CPLUS_INCLUDE_PATH

tools=(g++ binutils cmake ninja)
libraries=(yaml-cpp cli11 fmt spdlog eigen nlohmann dlpack boost hwy sqlite sqlitecpp zlib llvm)

# machine PACKAGE... makes a machine that has these, and a fresh checkout.
machine() {
  export WORLD="$scratch/$test/a machine"
  export CUDA_HOME=$WORLD/toolkit
  checkout="$WORLD/my checkout"
  deps=$XDG_CACHE_HOME/opbench/${checkout//[^[:alnum:]]/_}
  mkdir -p "$WORLD/bin" "$checkout"
  cp "$here/../../bootstrap" "$checkout"
  for tool in bash sh env cat dirname realpath sed mkdir rm ln; do
    ln -s "$(command -v $tool)" "$WORLD/bin"
  done
  "$FAKE" "$WORLD" id ctest "$@"
  cd "$WORLD" || exit
}

# bootstrap STATUS ARGS... sets `out`, `err`, and `log` (the commands that it ran).
bootstrap() {
  : >log
  out=$(PATH=$WORLD/bin "$checkout/bootstrap" "${@:2}" 2>err <<<input)
  local status=$?
  err=$(<err) log=$(<log)
  is "$status" "$1"
}

fail() {
  printf '%s: %s\nstandard error:\n%s\n' "$test" "$1" "$err"
  exit 1
}
is() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }
has() { [[ $1 == *"$2"* ]] || fail "expected '$2' in '$1'"; }
lacks() { [[ $1 != *"$2"* ]] || fail "did not expect '$2' in '$1'"; }

test_opbench_gets_the_arguments_folder_streams_and_status() {
  machine apt-get
  FAKE_STATUS=7 bootstrap 7 run 'my spec.yaml' --case '*' ''
  is "$out" "[$WORLD][run][my spec.yaml][--case][*][][input]"
  has "$err" 'export PATH='
}

test_a_second_run_only_asks_the_build() {
  machine apt-get "${tools[@]}" "${libraries[@]}"
  bootstrap 0 list
  lacks "$log" apt-get
  bootstrap 0 list
  is "$log" "cmake --build $checkout/build --target product"
  lacks "$err" bootstrap:
}

test_apt_installs_only_what_is_missing() {
  machine apt-get micromamba "${tools[@]}" "${libraries[@]:1}"
  bootstrap 0 list
  has "$err" 'installing with apt: libyaml-cpp-dev'$'\n'
  lacks "$log" micromamba
  has "$log" -DOPBENCH_TESTS=OFF
  bootstrap 0 test -R spec
  has "$err" 'installing with apt: catch2 libvalijson-dev'$'\n'
  has "$log" -DOPBENCH_TESTS=ON
  has "$log" '--target all'
  has "$log" '--timeout 600 -R spec'
}

test_failing_tests_or_builds_fail() {
  machine apt-get
  FAKE_BROKEN='ctest --test-dir' bootstrap 1 test
  FAKE_BROKEN='cmake --build' bootstrap 1 list
  is "$out" ''
  has "$err" 'the build failed'
}

test_sudo_serves_a_user() {
  machine apt-get sudo
  FAKE_UID=1000 bootstrap 0 list
  has "$log" 'sudo env'
  has "$log" 'apt-get install'
}

test_without_root_every_library_comes_from_conda() {
  machine apt-get sudo conda "${tools[@]}" "${libraries[@]:1}"
  FAKE_UID=1000 FAKE_BROKEN='sudo -n' bootstrap 0 list
  lacks "$log" apt-get
  has "$log" "conda create --yes --prefix $deps/env"
  has "$log" 'conda-forge yaml-cpp cli11 fmt'
  has "$log" $'catch2\n'
  has "$log" "-DOPBENCH_CONDA_ENV=$deps/env"
  FAKE_UID=1000 bootstrap 0 test
  lacks "$log" 'conda '
}

test_a_bare_machine_gets_its_tools_from_conda() {
  machine mamba
  bootstrap 0 list
  has "$log" 'conda-forge gxx binutils cmake ninja yaml-cpp'
}

test_without_a_space_in_its_path_the_checkout_holds_the_environment() {
  machine mamba
  mv "$checkout" ../checkout
  checkout=$scratch/$test/checkout
  bootstrap 0 list
  has "$log" "--prefix $checkout/.deps/env"
}

test_conda_makes_up_for_apt() {
  machine apt-get micromamba "${tools[@]}" "${libraries[@]}"
  bootstrap 0 list
  FAKE_CMAKE=3.22.1 bootstrap 0 list
  has "$log" 'conda-forge cmake yaml-cpp'
  has "$log" --fresh
}

test_failing_both_lists_what_is_missing() {
  machine apt-get g++ binutils cmake "${libraries[@]:1}"
  FAKE_BROKEN='apt-get install' bootstrap 1 list
  has "$err" $'\n  ninja-build libyaml-cpp-dev\n'
  is "$out" ''
}

test_a_moved_checkout_is_configured_afresh() {
  machine apt-get
  bootstrap 0 list
  mv "$checkout" moved
  checkout=$WORLD/moved
  bootstrap 0 list
  has "$log" --fresh
}

test_torch_is_installed_remembered_and_dropped() {
  machine apt-get micromamba nvcc
  bootstrap 0 --with Torch,cuda list
  has "$log" pytorch-cpu
  has "$log" -DOPBENCH_CUDA=ON
  is "$out" "[$WORLD][list][input]"
  rm -r "$checkout/build"
  bootstrap 0 list
  has "$log" "-DOPBENCH_TORCH=$deps/torch"
  lacks "$log" micromamba
  bootstrap 0 --without=torch
  has "$log" $'-DOPBENCH_TORCH=\n'
  bootstrap 0 list
  lacks "$log" OPBENCH_TORCH
}

test_the_users_torch_is_preferred() {
  machine apt-get micromamba python3
  "$FAKE" site-packages/torch pytorch-cpu
  "$FAKE" other pytorch-cpu
  bootstrap 0 --with torch
  has "$log" "-DOPBENCH_TORCH=$WORLD/site-packages/torch"
  OPBENCH_TORCH=other bootstrap 0 --with torch
  has "$log" "-DOPBENCH_TORCH=$WORLD/other"
  OPBENCH_TORCH=nowhere bootstrap 2 --with torch
  rm -r other
  bootstrap 1 list
  has "$err" 'is gone'
}

test_a_torch_that_cannot_be_had_is_not_remembered() {
  machine apt-get
  bootstrap 1 --with torch list
  has "$err" 'found no PyTorch'
  bootstrap 0 list
}

test_onednn_is_installed_remembered_and_dropped() {
  machine apt-get
  bootstrap 1 --with onednn list
  has "$err" 'could not get oneDNN'
  bootstrap 0 list
  "$FAKE" "$WORLD" micromamba
  bootstrap 0 --with onednn list
  has "$log" "--prefix $deps/onednn --override-channels --channel conda-forge onednn >="
  has "$log" "-DOPBENCH_ONEDNN=$deps/onednn"
  rm -r "$checkout/build"
  bootstrap 0 list
  has "$log" "-DOPBENCH_ONEDNN=$deps/onednn"
  lacks "$log" micromamba
  rm -r "$deps/onednn"
  bootstrap 0 list
  has "$log" "--prefix $deps/onednn"
  bootstrap 0 --without onednn
  has "$log" $'-DOPBENCH_ONEDNN=\n'
  bootstrap 0 list
  lacks "$log" OPBENCH_ONEDNN
}

test_cuda_is_built_for_the_oldest_gpu_once_there_is_one() {
  machine apt-get nvcc
  bootstrap 0 list
  has "$log" -DOPBENCH_CUDA=OFF
  "$FAKE" "$WORLD" nvidia-smi
  FAKE_GPUS='No devices were found' bootstrap 0 list
  lacks "$log" OPBENCH_CUDA
  FAKE_CUDA=11.8 bootstrap 0 list
  lacks "$log" OPBENCH_CUDA
  FAKE_GPUS=$'12.0\n8.6\n6.1' bootstrap 0 list
  has "$log" "-DOPBENCH_CUDA=ON -DOPBENCH_NVCC=$WORLD/bin/nvcc -DOPBENCH_CUDA_ARCH=86"
  bootstrap 0 --without cuda
  has "$log" -DOPBENCH_CUDA=OFF
  bootstrap 0 list
  lacks "$log" OPBENCH_CUDA
}

test_cuda_on_request_needs_nvcc_and_is_remembered() {
  machine apt-get
  bootstrap 1 --with cuda list
  has "$err" 'needs nvcc'
  is "$log" ''
  bootstrap 0 list
  "$FAKE" toolkit nvcc
  bootstrap 0 --with cuda
  rm -r "$checkout/build"
  bootstrap 0 list
  has "$log" "-DOPBENCH_CUDA=ON -DOPBENCH_NVCC=$WORLD/toolkit/bin/nvcc"
  lacks "$log" OPBENCH_CUDA_ARCH
}

test_llvm_is_installed_unless_jit_is_dropped() {
  machine apt-get
  bootstrap 0 --without jit
  has "$log" -DOPBENCH_JIT=OFF
  bootstrap 0 list
  lacks "$log" apt-get
  bootstrap 0 --with jit
  has "$log" llvm-19-dev
  has "$log" -DOPBENCH_JIT=ON
}

test_llvm_comes_from_conda_with_the_rest() {
  machine mamba
  bootstrap 0 list
  has "$log" 'conda-forge llvmdev'
  has "$log" -DOPBENCH_JIT=ON
}

test_an_llvm_that_cannot_be_had_is_asked_for_once() {
  machine apt-get "${tools[@]}" "${libraries[@]:0:12}" valijson
  FAKE_BROKEN='apt-get install' bootstrap 0 list
  has "$err" 'the jit back end is left out'
  has "$log" -DOPBENCH_JIT=OFF
  bootstrap 0 list
  lacks "$log" apt-get
  FAKE_BROKEN='apt-get install' bootstrap 1 --with jit
}

test_packages_have_a_portable_build_of_their_own() {
  machine apt-get dpkg cpack "${tools[@]}" "${libraries[@]}"
  bootstrap 0 package
  has "$err" 'installing with apt: dpkg-dev'
  has "$log" "-B $checkout/build-package"
  has "$log" '-DOPBENCH_PORTABLE=ON -DOPBENCH_TORCH='$'\n'
  has "$log" "cpack --config $checkout/build-package/CPackConfig.cmake"
  bootstrap 0 list
  lacks "$log" OPBENCH_PORTABLE
}

test_pip_builds_with_the_machines_libraries() {
  machine apt-get micromamba g++ binutils "${libraries[@]}"
  bootstrap 0 pip-settings
  is "$log" ''
  is "$out" $'-DOPBENCH_CUDA=OFF\n-DOPBENCH_JIT=ON'
  "$FAKE" "$WORLD" nvcc nvidia-smi
  bootstrap 0 pip-settings
  has "$out" -DOPBENCH_CUDA_ARCH=90
}

test_pip_as_root_gets_libraries_from_apt() {
  machine apt-get micromamba g++ binutils "${libraries[@]:1}"
  bootstrap 0 pip-settings
  has "$err" 'installing with apt: libyaml-cpp-dev'$'\n'
  lacks "$log" micromamba
  lacks "$out" CONDA
}

test_pip_never_runs_sudo() {
  machine apt-get sudo g++ binutils "${libraries[@]:1}"
  FAKE_UID=1000 bootstrap 1 pip-settings
  is "$log$out" ''
  has "$err" 'sudo apt-get install libyaml-cpp-dev'$'\n'
  "$FAKE" "$WORLD" conda
  FAKE_UID=1000 bootstrap 0 pip-settings
  lacks "$log" apt-get
  has "$out" "-DOPBENCH_CONDA_ENV=$deps/wheel"$'\n'
  has "$out" "-DCMAKE_CXX_COMPILER=$deps/wheel/bin/g++"
  lacks "$out" PORTABLE
}

test_pip_leaves_the_checkouts_own_environment_alone() {
  machine mamba
  bootstrap 0 list
  bootstrap 0 pip-settings
  has "$log" "create --yes --prefix $deps/wheel "
  lacks "$out" "$deps/env"
}

test_the_wheel_is_built_for_an_old_glibc_whatever_the_machine_has() {
  machine apt-get "${tools[@]}" "${libraries[@]}"
  bootstrap 1 wheel
  has "$err" micromamba
  bootstrap 2 --with cuda wheel
  "$FAKE" "$WORLD" micromamba
  bootstrap 0 wheel
  has "$log" '=2.28 yaml-cpp-static cli11'
  has "$log" cmake.define.OPBENCH_PORTABLE=ON
  has "$log" 'auditwheel repair --plat manylinux_2_28_'
  FAKE_BROKEN='auditwheel repair' bootstrap 1 wheel
  lacks "$log" micromamba
}

test_bad_usage_and_help_install_nothing() {
  machine apt-get
  bootstrap 2 --with troch list
  has "$err" troch
  is "$log" ''
  bootstrap 2 --with
  bootstrap 0 --help
  has "$out" Usage:
  is "$log" ''
}

passed=0 failed=0
for test in $(compgen -A function test_); do
  if ("$test"); then ((++passed)); else ((++failed)); fi
done
echo "$passed passed, $failed failed"
((passed > 0 && failed == 0))
