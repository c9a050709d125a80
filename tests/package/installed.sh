#!/usr/bin/env bash
# installed.sh PART BUILD: installs the build, moves the installation, and uses one part of it.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$2")
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/moved
quickly=(--spread 0 --rounds 1 --min-time 100us)
export XDG_STATE_HOME=$scratch/state COLUMNS=200
unset OPBENCH_MAX_LEVEL

fail() { echo "line ${BASH_LINENO[-3]}: $*" >&2 && exit 1; }
is() { [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"; }
has() { [[ $1 == *"$2"* ]] || fail "expected '$2' in '$1'"; }
lacks() { [[ $1 != *"$2"* ]] || fail "did not expect '$2' in '$1'"; }
refusal() { opbench "$@" 2>&1 && echo "it was accepted" || echo "exit $?"; }

install() {
  cmake --install "$build" --prefix "$scratch/first" >/dev/null
  mv "$scratch/first" "$prefix"
  mkdir "$scratch/links" "$scratch/work"
  ln -s "$prefix/bin/opbench" "$scratch/links"
  PATH=$scratch/links:$PATH
  cd "$scratch/work"
}

check_bundled_specs() {
  local unary name
  unary=$(opbench list "$source/specs/unary.yaml" --op relu)
  for name in unary Unary unary.yaml specs/unary.yaml; do
    is "$(opbench list "$name" --op relu)" "$unary"
  done
  is "$(opbench list specs --op lstm)" "$(opbench list "$source/specs" --op lstm)"
  has "$(opbench list --specs)" $'\nunary '
  has "$(refusal list unray)" "did you mean 'unary'?"$'\nexit 2'
  has "$(refusal list specs/unray.yaml)" "did you mean 'specs/unary.yaml'?"
  has "$(refusal list ./unary.yaml)" "exit 2"

  mkdir "$prefix/share/opbench/specs/more"
  echo 'benchmarks: [{ops: [neg], inputs: [[3]]}]' | tee "$prefix/share/opbench/specs/more/a.yaml" >mine.yaml
  is "$(opbench list more/a)" neg/3/f32/cpu
  has "$(refusal list a)" "did you mean 'more/a'?"
  has "$(refusal list mime.yaml)" "did you mean 'mine.yaml'?"
  for name in unary unary.yaml; do
    cp mine.yaml "$name"
    is "$(opbench list unary)" neg/3/f32/cpu
    rm "$name"
  done
}

check_rerun() {
  local report command
  report=$(opbench run unary --op neg --tag short --plugin "$build/tests/chatty.so" "${quickly[@]}") || true
  command=$(grep -m 1 '^ *opbench run ' <<<"$report")
  has "$(cd / && eval "$command ${quickly[*]}" 2>&1)" "1 case: 1 wrong"
}

check_back_ends() {
  local modules=$prefix/lib/opbench
  has "$(opbench run unary --op relu --tag short "${quickly[@]}")" "relu/"
  rm -f "$modules/torch.so"
  has "$(opbench list --backends --format json --python no/python)" "name one with --python"
  rm -f "$modules/jit.so"
  has "$(opbench list --backends --format json)" "in a clone of opbench's source, run \`./bootstrap"
}

test_torch() {
  install
  has "$(opbench run --op relu --inputs 8 --backend torch "${quickly[@]}")" "1 case: 1 ok"
}

# Copies stand in for the levels' modules; the loader says which levels this CPU runs.
test_levels() {
  local modules=$prefix/lib/opbench level best=x86-64 loader=/lib64/ld-linux-x86-64.so.2
  install
  for level in x86-64 x86-64-v3 x86-64-v4; do
    mkdir "$modules/$level"
    ln -s ../internal "$modules/$level"
    cat "$modules/eigen.so" - <<<"$level" >"$modules/$level/eigen.so"
    if [[ $("$loader" --help) == *"$level (supported"* ]]; then best=$level; fi
  done
  rm -f "$modules/eigen.so" "$modules"/{jit,cuda,nvrtc}.so
  has "$(opbench list --backends)" "available; level $best"$'\n'
  has "$(OPBENCH_MAX_LEVEL=x86-64 opbench list --backends)" $'available; level x86-64\n'
  has "$(OPBENCH_MAX_LEVEL=avx2 refusal list)" "unknown level 'avx2'"

  local run=(opbench run --op relu --inputs 8 --format json "${quickly[@]}") pattern='"hash": ?"[0-9a-f]+"'
  [[ $("${run[@]}" --plugin "copy=$modules/x86-64/eigen.so" --backend copy) =~ $pattern ]]
  local lowest=${BASH_REMATCH[0]} result
  result=$(OPBENCH_MAX_LEVEL=x86-64 "${run[@]}")
  has "$result" "$lowest"
  has "${result// /}" '"level":"x86-64"'

  cmake --install "$build" --prefix "$prefix" >/dev/null
  [[ ! -e $modules/x86-64 ]] || fail "an earlier installation's level is still there"
}

test_installed() {
  install
  is "$(opbench --cflags)" "-I$prefix/include -I$prefix/include/opbench/vendor"
  is "$(find "$prefix" -lname '/*' -o -xtype l)" ''
  check_bundled_specs
  check_rerun
  check_back_ends
}

# In a wheel's layout, a script stands in for the program and says what it was given.
test_launcher() {
  local python program=opbench/_prefix/bin/opbench
  python=$(python3 -c 'import sys; print(sys.executable)')
  unset OPBENCH_PYTHON
  cd "$scratch"
  mkdir opbench && cp "$source/python/opbench/__main__.py" opbench && touch opbench/__init__.py
  has "$(python3 -m opbench 2>&1 || echo "exit $?")" $'is missing; install opbench with pip\nexit 2'
  mkdir -p "${program%/*}"
  cat >"$program" <<'END'
#!/bin/sh
printf '[%s]' "$OPBENCH_PYTHON" "$@"
kill -s PIPE $$
END
  chmod +x "$program"
  is "$(python3 -m opbench 'a b' '' || echo " $?")" "[$python][a b][] 141"
  is "$(OPBENCH_PYTHON=other python3 -m opbench)" "[other]"
}

test_plugin() {
  install
  cp "$prefix"/share/doc/opbench/kernels/example/{relu.cpp,neg.c} .
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(mine CXX)
find_package(opbench 0.1 REQUIRED)
opbench_add_plugin(mine relu.cpp)
END
  cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  cmake --build build
  # shellcheck disable=SC2046
  has "$("${CC:-cc}" -shared -fPIC -H $(opbench --cflags) neg.c -o neg.so 2>&1)" "$prefix/include/opbench/vendor/dlpack"
  opbench run --op relu,neg --inputs 8 --plugin build/mine.so --plugin c=neg.so "${quickly[@]}"
}

# completes SHELL... types at the shell, in a terminal, after the lines on standard input.
completes() {
  local pairs=(
    $'ru\tunary_b\t--dty\tbf\t' 'run unary_backward --dtype bf16'
    $'list --op relu,sigmoid_\t--tags my-\t' 'list --op relu,sigmoid_ --tags my-spec.yaml'
    $'run --op=exp,hardsw\t--cache c\t-o my-\t' 'run --op=exp,hardswish --cache cold -o my-spec.yaml'
    $'run --seed my-\t' 'run --seed my-'
    $'describe conv3\t' 'describe conv3d'
    $'list --format j\t--backends' 'list --format json --backends'
    $'history ch\t--db my-\t' 'history check --db my-spec.yaml'
    $'run --format mar\t' 'run --format markdown'
    $'completion z\t' 'completion zsh'
    $'--cf\t' '--cflags')
  local keys expected='' i
  keys=$(cat)$'\nopbench() { echo "$*" >>typed; }\n'
  for ((i = 0; i < ${#pairs[@]}; i += 2)); do
    keys+="opbench ${pairs[i]}"$'\n' expected+=${pairs[i + 1]}$'\n'
  done
  touch my-spec.yaml
  HOME=$PWD TERM=vt100 INPUTRC=/dev/null SHELL=/bin/sh script -qec "$*" /dev/null <<<"${keys}exit" >screen
  is "$(<typed)"$'\n' "$expected"
}

test_bash() {
  install
  completes bash --norc -i <<<"source $prefix/share/bash-completion/completions/opbench"
}

test_zsh() {
  install
  completes zsh -f -i <<<"fpath+=$prefix/share/zsh/site-functions; autoload compinit; compinit -u -D"
}

test_man() {
  install
  local page command option
  page=$(MANWIDTH=80 man --warnings -M "$prefix/share/man" opbench 2>warnings)
  is "$(<warnings)" ''
  for command in $(opbench --help | sed -n '/^  run /,$ s/^  \([a-z]\+\) .*/\1/p'); do
    has "$page" $'\n'"   opbench $command"
    for option in $(opbench "$command" --help | grep -o -- '--[a-z][a-z-]*'); do has "$page" "$option"; done
  done
  has "$page" "opbench describe conv2d"
}

check_listing() {
  local file
  for file in bin/opbench lib/opbench/{ops.so,eigen.so,{torch,onednn}.missing,internal/{probe.so,opbench-worker}} \
    include/opbench/{kernel.hpp,vendor/dlpack/dlpack.h} lib/cmake/opbench/opbench-config.cmake \
    share/opbench/{specs/unary.yaml,schemas/spec.schema.json} share/doc/opbench/{LICENSE,docs/install.md} \
    share/opbench/source/kernels/{torch/flags.sh,fusion/graph.cpp} lib/opbench/python/build_torch.py \
    share/bash-completion/completions/opbench _opbench share/man/man1/opbench.1; do
    has "$1"$'\n' "/$file"$'\n'
  done
  lacks "$1" torch.so
  lacks "$1" onednn.so
}

test_deb() {
  cd "$scratch"
  cpack --config "$build/CPackConfig.cmake" -G DEB -B packages
  local listing fields file
  listing=$(dpkg-deb --contents packages/*.deb)
  check_listing "$listing"
  lacks "$listing" /usr/include/dlpack
  lacks "$listing" bundled/
  has "$listing" /usr/share/zsh/vendor-completions/_opbench
  fields=$(dpkg-deb --field packages/*.deb Depends)
  for file in libc6 libgomp libhwy libspdlog libyaml-cpp; do has "$fields" "$file"; done
  for file in llvm cublas cuda torch -dev; do lacks "$fields" "$file"; done
}

test_tar() {
  local file
  cd "$scratch"
  cpack --config "$build/CPackConfig.cmake" -G TGZ -B packages
  check_listing "$(tar -tzf packages/*.tar.gz)"
  mkdir "$prefix"
  tar -xzf packages/*.tar.gz --strip-components=1 -C "$prefix"
  for file in bin/opbench lib/opbench/{eigen.so,internal/{probe.so,opbench-worker}}; do
    is "$(ldd "$prefix/$file" | grep -F '=>' | grep -vE "=> $prefix/|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")" ''
  done
  "$prefix/bin/opbench" run sort --op sort --tag short --device cpu --dtype f32 "${quickly[@]}"
}

"test_$1"
