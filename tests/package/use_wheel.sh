#!/usr/bin/env bash
# Uses the opbench that pip has installed in the environment that is first on the PATH.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
quickly=(--spread 0 --rounds 1 --min-time 100us)
export XDG_STATE_HOME=$scratch/state XDG_CACHE_HOME=$scratch/cache
unset OPBENCH_PYTHON

has() { [[ $1 == *"$2"* ]] || { echo "line ${BASH_LINENO[0]}: expected '$2' in '$1'" >&2 && exit 1; }; }

package=$(python -c 'import opbench; print(opbench.__path__[0])')
has "$(python -m opbench --version)" "$(python -c 'from importlib.metadata import version; print(version("opbench"))')"
opbench run unary --op relu,tanh --tag short --device cpu "${quickly[@]}" --db history.db >/dev/null
# These are exceptions from the libraries, which the program must catch.
echo 'benchmarks: [' | tee broken.yaml >broken.db
has "$(opbench list broken.yaml 2>&1 || echo "exit $?")" 'exit 2'
has "$(opbench history show --db broken.db 2>&1 || echo "exit $?")" 'exit 2'

# shellcheck disable=SC2016
sed -n '/^```cpp$/,/^```$/{/^```$/q;/^```/!p}' "$package/_prefix/share/doc/opbench/README.md" >mine.cpp
has "$(opbench --cflags)" "-I$package/_prefix/include"
# shellcheck disable=SC2046
"${CXX:-c++}" -std=c++20 -O1 -shared -fPIC $(opbench --cflags) mine.cpp -o mine.so
has "$(opbench run --plugin mine.so --backend mine --op relu --inputs 64 "${quickly[@]}")" '1 case: 1 ok'

cat >mine.py <<'END'
import sys

import opbench


@opbench.kernel("neg", dtypes=["f32"], arrays="dlpack")
def neg(x, *, out):
    raise RuntimeError("in " + sys.prefix)
END
has "$(COLUMNS=999 opbench run --plugin mine.py --op neg --inputs 8 "${quickly[@]}" 2>&1)" "in ${package%/lib*/python3*}"
[[ -f $package/py.typed ]]

read -ra pythons <<<"${TORCH_PYTHONS:-}"
for python in "${pythons[@]}"; do
  has "$(opbench run --op geglu --python "$python" "${quickly[@]}" \
    --plugin "$package/_prefix/share/doc/opbench/kernels/example/with_torch.py" --backend with_torch)" '1 case: 1 ok'
  has "$(opbench run --op relu --inputs 64 --python "$python" --backend torch "${quickly[@]}")" '1 case: 1 ok'
done

if command -v cmake >/dev/null; then
  cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(mine NONE)
find_package(opbench 0.1 REQUIRED)
get_target_property(program opbench::opbench IMPORTED_LOCATION)
message("${program}")
END
  has "$(cmake -S . -B build 2>&1)" "$package/_prefix/bin/opbench"
fi
echo "opbench works from $package"
