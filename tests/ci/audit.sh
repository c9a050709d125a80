#!/usr/bin/env bash
# audit.sh CMAKE CTEST: CI's audit fails a small project for each way in which it tests too little.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.24)
project(small NONE)
enable_testing()
include("${support}/add_test.cmake")
set(has_this ON)
set(has_that OFF)
opbench_add_test(met NEEDS this sh COMMAND touch ran)
opbench_add_test(no_module NEEDS this that COMMAND false)
opbench_add_test(no_program NEEDS sh no-such-program COMMAND false)
opbench_add_test(disabled COMMAND false)
set_tests_properties(disabled PROPERTIES DISABLED ON)
END
"$1" -B build -G Ninja -Dsupport="$source/tests/support" >/dev/null
"$2" --test-dir build --output-junit tests.xml
[[ -e build/ran ]]
mkdir -p build/lib/opbench tests
touch build/lib/opbench/{ops,eigen}.so
echo '[]' >build/compile_commands.json

audit() { "$source/.ci/audit.py" build "$@"; }
# fails_with MESSAGE ARGUMENTS...
fails_with() {
  local said
  if said=$(audit "${@:2}" 2>&1) || [[ $said != *"$1"* ]]; then
    echo "expected a failure with '$1', got '$said'" >&2 && exit 1
  fi
}

modules=(--modules ops eigen)
skips=(--may-skip no_module no_program disabled)
audit "${modules[@]}" "${skips[@]}"
fails_with 'needs that' "${modules[@]}" --may-skip no_program disabled
fails_with 'needs no-such-program' "${modules[@]}" --may-skip no_module disabled
fails_with 'disabled did not run' "${modules[@]}" --may-skip no_module no_program
fails_with 'gone is listed' "${modules[@]}" "${skips[@]}" gone
fails_with 'jit was not built' "${modules[@]}" jit "${skips[@]}"
fails_with 'eigen is not listed' --modules ops "${skips[@]}"
touch tests/forgotten_test.cpp
fails_with 'forgotten_test.cpp is in no test program' "${modules[@]}" "${skips[@]}"
mkdir build/Unity
echo "#include \"$PWD/tests/forgotten_test.cpp\"" >build/Unity/unit.cxx
echo '[{"file": "build/Unity/unit.cxx"}]' >build/compile_commands.json
audit "${modules[@]}" "${skips[@]}"
