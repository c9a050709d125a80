#!/usr/bin/env bash
# The stages of `prove` that try wheels and pip. `prove` has the variables and the helpers.
# shellcheck shell=bash disable=SC2154

stage_wheel() {
  local wheel
  wheel=$("$source/bootstrap" wheel)
  rm -rf "$work/wheel" && mkdir "$work/wheel"
  cp "$wheel" "$work/wheel"
}

# new_environment PYTHON FOLDER
new_environment() {
  rm -rf "$2"
  "$1" -m venv "$2"
  "$2/bin/pip" install --quiet --no-index "$work"/wheel/*-py3-none-manylinux_2_28_*.whl
}

prefix_in() { echo "$1"/lib/python3*/site-packages/opbench/_prefix; }

check_contents() {
  local prefix=$1 name
  for name in eigen fmt libgomp libhwy libstdcxx sleef spdlog sqlitecpp yaml-cpp; do
    compgen -G "$prefix/share/doc/opbench/notices/$name*/*" >/dev/null || fail "no notice for $name"
  done
  [[ $(find "$prefix" -type f \( -name '*.so*' -o -perm -u+x \) -exec readelf --dynamic {} + 2>/dev/null |
    grep -E 'PATH|NEEDED') != *[[:]/* ]] || fail "a file looks for libraries on the machine that built it"
}

# use_environment FOLDER runs use_wheel.sh on this machine, with the environment first on the PATH.
use_environment() {
  PATH=$1/bin:$PATH bash "$source/tests/package/use_wheel.sh"
}

stage_venv() {
  local python venv=$work/venv start
  for python in ${PYTHONS:-python3}; do
    start=${EPOCHREALTIME/[.,]/}
    new_environment "$python" "$venv"
    "$venv/bin/opbench" run --op relu
    echo "$("$python" -V): a first table in $(((${EPOCHREALTIME/[.,]/} - start) / 1000)) ms"
    use_environment "$venv"
  done
  check_contents "$(prefix_in "$venv")"
}

stage_glibc() {
  local conda=(micromamba create --quiet --yes --override-channels --channel conda-forge --prefix)
  local parts=$work/glibc-parts
  [[ -d $parts ]] || "${conda[@]}" "$parts" --no-deps sysroot_linux-64=2.28 lib{stdcxx,gcc}-ng=7
  root=$work/glibc
  rm -rf "$root" && mkdir -p "$root"/{dev,proc,sys,tmp,usr/bin} "$root$work"
  cp -a "$parts"/*/sysroot/lib64 "$root"
  cp -L "$parts"/lib/lib{stdc++.so.6,gcc_s.so.1} "$root/lib64"
  "${conda[@]}" "$work/glibc-python" python=3.9 pip numpy coreutils
  cp -a "$work"/{glibc-python,wheel} "$root$work"
  rm -rf "$work/glibc-python"
  ln -s "$work/glibc-python/bin/env" "$root/usr/bin"
  inside "$work/glibc-python/bin/python" -c 'import os; assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"'
  inside "$work/glibc-python/bin/python" -m venv --system-site-packages /usr/local
  inside pip install --quiet --no-index "$work"/wheel/*.whl

  inside opbench "${main_job[@]}" --db /tmp/history.db | tail -n 1
  all_ok "$root/tmp/result.json"
  grep -q libsleef "$root/tmp/result.json" || fail "no kernel took a function from SLEEF"
  cp "$source"/{tests/package/small.yaml,kernels/example/with_numpy.py} "$root/tmp"
  inside opbench run --op exp --plugin /tmp/with_numpy.py "${quickly[@]}" -o /tmp/result.json
  all_ok "$root/tmp/result.json"
  inside opbench run /tmp/small.yaml "${quickly[@]}" -o /tmp/result.json &>"$work/small.log" ||
    fail "a checked run failed: see $work/small.log"
  all_ok "$root/tmp/result.json"
}

stage_wheel_levels() {
  new_environment python3 "$work/wheel-levels"
  check_levels "$(prefix_in "$work/wheel-levels")"
}

# A root with a compiler, Python and a clone, and none of our libraries.
new_pip_root() {
  new_root "$1" && clone
  inside sh -c 'apt-get update -qq && apt-get install -qq -y --no-install-recommends g++ git python3-venv' >/dev/null
  cp "$source/tests/package/use_wheel.sh" "$root/tmp"
}

# use_without_clone [COMMAND...] where COMMAND changes the user.
use_without_clone() {
  rm -rf "$root/work/opbench"
  inside PATH=/work/venv/bin:/usr/bin "$@" bash /tmp/use_wheel.sh
}

stage_pip_apt() {
  new_pip_root pip-apt
  inside python3 -m venv --clear /work/venv
  inside /work/venv/bin/pip install git+file:///work/opbench
  use_without_clone
}

stage_pip_conda() {
  local user=(HOME=/work setpriv --reuid=nobody --regid=nogroup --clear-groups) refusal
  local install=("${user[@]}" env -C /work/opbench /work/venv/bin/pip install .)
  new_pip_root pip-conda
  chown -R nobody "$root/work"
  inside "${user[@]}" python3 -m venv --clear /work/venv
  rm -f "$root/usr/local/bin/micromamba"
  refusal=$(inside "${install[@]}" 2>&1) && fail "it was built without its libraries"
  grep 'sudo apt-get install libyaml-cpp-dev' <<<"$refusal" || fail "no remedy in: $refusal"
  cp "$(command -v micromamba)" "$root/usr/local/bin"
  inside "${install[@]}"
  use_without_clone "${user[@]}"
}
