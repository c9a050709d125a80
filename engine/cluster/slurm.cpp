// Users' text enters a script only through `shell_word`, which keeps it on its line. So it can end
// no here-document and start no #SBATCH line.
#include "engine/cluster/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/text.hpp"

namespace opbench::engine {
namespace {

// Slurm starts both jobs in the sweep's own folder.
constexpr std::string_view submission = R"sh(#!/bin/bash
# Written by `opbench submit`. Each run of it is a new sweep, with a folder of its own.
set -u
type -P sbatch >/dev/null || {{
  echo "error: sbatch is not on the PATH; run this where Slurm takes jobs" >&2
  exit 2
}}
work={output}.shards-$(date -u +%Y%m%dT%H%M%SZ)-$$
mkdir -- "$work" || exit 2

cat >"$work/shard.sh" <<'END'
#!/bin/bash
shard=$SLURM_ARRAY_TASK_ID/{shards}
out=$PWD/shard-$SLURM_ARRAY_TASK_ID.json
[[ -e $out ]] && exit 0 # It finished before it was requeued.
exec 2>>"shard-$SLURM_ARRAY_TASK_ID.log"
echo "shard $shard starts as job $SLURM_JOB_ID on $SLURMD_NODENAME" >&2
cd {folder} || exit 2
run() {{
  {run} --shard "$shard" -o "$out" "$@" >/dev/null
}}
run --resume
status=$?
[[ $status == 2 && -e $out.journal ]] || exit "$status"
run # The journal is of another kind of node.
END

cat >"$work/merge.sh" <<'END'
#!/bin/bash
work=$PWD
files=()
for ((i = 1; i <= {shards}; i++)); do
  if [[ -e shard-$i.json ]]; then
    files+=("$work/shard-$i.json")
  elif [[ -e shard-$i.log ]]; then
    echo "error: shard $i did not finish; its log ends:"
    tail -n 5 "shard-$i.log" | sed 's/^/  /'
  else
    echo "error: shard $i never started"
  fi >&2
done
status=1
if ((${{#files[@]}} == 0)); then
  echo "error: no shard finished, so the outputs are as they were" >&2
elif cd {folder} && {merge} "${{files[@]}}"; then
  status=0
fi
if ((${{#files[@]}} < {shards})); then
  [[ -s $work/slurm.log ]] && tail -n 20 "$work/slurm.log"
  printf 'info: to finish the sweep: bash %q\n' "$work/submit.sh"
fi >&2
echo "$status" >"$work/status"
exit "$status"
END

cat >"$work/submit.sh" <<'END'
#!/bin/bash
# Run this again to finish the sweep: shards go on from where they stopped.
set -u
work=$(realpath -- "$(dirname -- "$0")")
cd {folder} || exit 2
# In the name of a log, sbatch replaces what follows a %, unless there is a backslash.
if [[ $work == *\\* ]]; then logs=${{work//\\/\\\\}}; else logs=${{work//%/%%}}; fi
rm -f -- "$work"/{{status,merge.job,merge.out,merge.log}}
array=$(sbatch --job-name=opbench --array=1-{shards} --nodes=1 --exclusive --requeue {run_options}\
  --parsable --chdir="$work" --output="$logs/slurm.log" --open-mode=append \
  "$work/shard.sh") || {{
  limit=$(scontrol show config 2>/dev/null | sed -n 's/^MaxArraySize *= *//p')
  ((${{limit:=1001}} <= {shards})) &&
    echo "error: Slurm's MaxArraySize of $limit allows --shards $((limit - 1)) at most" >&2
  exit 2
}}
cluster=() # Where the shards went, if that is not this machine's own.
[[ $array == *';'* ]] && cluster=(--clusters="${{array#*;}}")
array=${{array%%;*}}
printf 'info: the shards are job %s, with their files in %q\n' "$array" "$work" >&2
sbatch --job-name=opbench-merge --nodes=1 {merge_options}\
  --parsable --chdir="$work" --output="$logs/merge.out" --error="$logs/merge.log" \
  "${{cluster[@]}}" --dependency="afterany:$array" "$work/merge.sh" >"$work/merge.job"
if [[ ! -s $work/merge.job ]]; then
  scancel "${{cluster[@]}}" "$array"
  echo "error: sbatch refused the merge job, so the shards are cancelled; see --merge-sbatch" >&2
  exit 2
fi
{ending}
END

bash "$work/submit.sh"
status=$?
((status == 2{tidy})) && rm -rf -- "$work"
exit "$status"
)sh";

constexpr std::string_view submitted = R"sh(cut -d ';' -f 1 "$work/merge.job" || exit 1)sh";

constexpr std::string_view awaited =
    R"sh(# The exit status of sbatch will not do: a job that is cancelled in the queue may leave 0.
# NFS may remember for a minute that a file was absent, unless its folder is read again.
for ((second = 0; second < 90; second++)); do
  ls -- "$work" >/dev/null
  [[ -s $work/status ]] && break
  sleep 1
done
[[ -e $work/merge.out ]] && cat "$work/merge.out"
[[ -e $work/merge.log ]] && cat "$work/merge.log" >&2
[[ -s $work/status ]] && exit "$(<"$work/status")"
printf 'error: the merge job did not finish; to try again: bash %q\n' "$work/submit.sh" >&2
exit 1)sh";

/// Each with a space after it.
std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line.append(shell_word(word)).append(" ");
  return line;
}

/// `--exclusive` grants a node's CPUs, but only the default share of its memory.
std::string memory_of(const SlurmJob& job) {
  const auto sets_memory = [](const std::string& option) {
    return option.starts_with("--mem=") || option.starts_with("--mem-per-");
  };
  return std::ranges::any_of(job.sbatch_options, sets_memory) ? "" : "--mem=0 ";
}

std::string command_of(const SlurmJob& job) {
  std::string line = shell_words(job.command);
  line.pop_back();
  return line;
}

}  // namespace

void give_limit(SlurmSweep& sweep, const std::vector<std::string>& words, LimitUses uses) {
  // A shard knows of no history, and would refuse a limit with nothing to apply it to.
  if (uses.pairs || uses.baseline || !uses.history)
    std::ranges::copy(words, std::back_inserter(sweep.run.command));
  if (uses.history) std::ranges::copy(words, std::back_inserter(sweep.merge.command));
}

std::string submission_script(const SlurmSweep& sweep) {
  return fmt::format(
      fmt::runtime(submission), fmt::arg("shards", sweep.shards),
      fmt::arg("folder", shell_word(sweep.folder.string())),
      fmt::arg("output", shell_word((sweep.folder / sweep.output).string())),
      fmt::arg("run", command_of(sweep.run)), fmt::arg("merge", command_of(sweep.merge)),
      fmt::arg("run_options", memory_of(sweep.run) + shell_words(sweep.run.sbatch_options)),
      fmt::arg("merge_options",
               shell_words(sweep.merge.sbatch_options) + (sweep.wait ? "--wait " : "")),
      fmt::arg("ending", sweep.wait ? awaited : submitted),
      fmt::arg("tidy", sweep.wait && sweep.tidy ? " || status == 0" : ""));
}

}  // namespace opbench::engine
