#!/usr/bin/env bash
# `opbench submit` against a real Slurm. Usage: slurm.sh BUILD_FOLDER
#
# It runs in process, network and host name spaces of its own. However it ends, the kernel then
# ends every daemon and job, and no other Slurm can be reached from it.
set -euo pipefail
PATH=$1/bin:$PATH:/usr/sbin:/sbin

if (($# == 1)); then
  apart=(unshare --pid --mount-proc --kill-child --net --uts)
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  # unshare ignores SIGTERM, and so needs another signal if this shell is ended.
  setpriv --pdeathsig KILL "${apart[@]}" \
    env -i PATH="$PATH" HOME="$scratch" PATIENCE="${PATIENCE:-}" ASAN_OPTIONS="${ASAN_OPTIONS:-}" \
    bash "$0" "$1" "$scratch" && exit
  tail -n 20 "$scratch"/slurm/*.log "$scratch"/work*/{*.err,*.shards-*/*.log}
  exit 1
fi

trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
# shellcheck source=tests/cluster/slurm_cluster.sh
source "$(dirname "$0")/slurm_cluster.sh"
start_slurm "$2/slurm"

is() { [[ $1 == "$2" ]] || { echo "got '$1' for '$2'" >&2 && false; }; }
field() { squeue --noheader --array --states=all --jobs="$1" --format="$2" | sort -u; }
has_state() { [[ $(field "$1" %T) == "$2" ]]; }
preparations() { grep -cx "$1" prepared; }

# Text that a shell, sbatch or Slurm's file patterns would act on.
text=$'%j \'" $(touch injected)\n#SBATCH --hold\nEND\n'
mkdir "$2/work$text."
cd "$2/work$text."
cp "$1/tests/holding.so" .
echo 'benchmarks: [{ops: relu, inputs: [[N]], grid: {N: [1, 2, 3, 4, 5, 6]}}]' >spec.yaml
sizes() { opbench list spec.yaml --shard "$1" | cut -d / -f 2; }
mapfile -t first < <(sizes 1/2)
mapfile -t second < <(sizes 2/2)
sweep=(spec.yaml --plugin holding.so --backend holding --rounds 1 --spread 0 --min-time 100us
  --timeout 10m --machine "$text" --shards 2)

echo "$SECONDS s: a job that sbatch refuses leaves nothing behind"
for wrong in --partition=absent --merge-sbatch=--partition=absent; do
  status=0
  opbench submit "${sweep[@]}" "$wrong" -o refused.json 2>refused.err || status=$?
  is "$status" 2
  is "$(echo refused.json*) $(squeue --noheader)" 'refused.json* '
done

echo "$SECONDS s: a requeued shard resumes, and a finished one is not measured again"
touch "hold-${second[-1]}"
opbench submit "${sweep[@]}" --partition bench --gpus 1 --time 1h --account lab \
  --sbatch=--comment="$text" -o "%a$text.json" -o out.json --print >nightly.sh
merge=$(bash nightly.sh 2>nightly.err)
array=$(grep -oP 'job \K\d+' nightly.err)
await 'the second shard to be half done' test -e held
await 'the first shard' has_state "${array}_1" COMPLETED
is "$(field "$array" '%P %l %a %h')" 'bench 1:00:00 lab NO'
is "$(field "$merge" '%P %l %a %T')" 'bench 1:00:00 lab PENDING'
[[ $(field "${array}_2" %C) == 2 && $(scontrol show job "${array}_2") == *TresPerJob=*gpu:1* ]]
before="$(preparations "${first[0]}") $(preparations "${second[0]}")"
for task in 1 2; do scontrol requeue "${array}_$task"; done
for task in 1 2; do
  await 'the requeue' has_state "${array}_$task" PENDING
  scontrol update JobId="${array}_$task" StartTime=now+2 # Or Slurm makes it wait two minutes.
done
await 'the merge job' has_state "$merge" COMPLETED
is "$(scontrol show job "$array" | grep -c 'Restarts=1')" 2
is "$(preparations "${first[0]}") $(preparations "${second[0]}")" "$before"
is "$(jq -c '[.results[] | select(.status == "ok").params.N]' out.json)" '[1,2,3,4,5,6]'
is "$(jq --arg text "$text" '[.contexts[].machine] == [$text, $text]' out.json)" true
cmp out.json "%a$text.json"

echo "$SECONDS s: the next night, a shard is cancelled, and last night's does not stand in"
rm held
touch "hold-${second[0]}"
opbench submit "${sweep[@]}" --partition bench --wait -o "%a$text.json" -o out.json \
  >waited.out 2>waited.err &
waiting=$!
await 'the second shard to start' test -e held
await 'its number' grep -q 'job [0-9]' waited.err
scancel "$(grep -oP 'job \K\d+' waited.err)_2"
opbench submit "${sweep[@]}" --partition bench --wait -o 'a\b%j.json' >passed.out 2>passed.err &
passing=$!
status=0
wait "$waiting" || status=$?
is "$status" 1
grep -q 'shard 2 of 2 is missing' waited.err
grep -q 'CANCELLED' waited.err
grep -q "^relu/${first[0]}/f32/cpu .*incomplete" waited.out
is "$(jq -c '[.contexts[].settings.shards_missing, (.results | length)]' out.json)" \
  "[\"2\",${#first[@]}]"

echo "$SECONDS s: a sweep that passes leaves only its outputs, even with a backslash in their name"
wait "$passing"
grep -q '^6 cases: 6 ok' passed.out
is "$(printf '%s ' a*)" 'a\b%j.json '

is "$(find "$2" -name injected)" ''
echo "$SECONDS s: passed"
