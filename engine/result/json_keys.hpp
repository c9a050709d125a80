// Every key of a result file, once, in the order in which it is written. `io` either reads or
// writes, and takes each key in one of these ways:
//   required  always written, and refused if it is absent
//   always    always written; if it is absent or null, the member keeps its default
//   sparse    the same, but written only if it is not zero or empty
//   word      required, and one of these values' names
#pragma once

#include "engine/core/names.hpp"
#include "engine/result/result.hpp"

namespace opbench::engine::json_keys {

/// `Type`, whether or not it is const.
template <class T, class Type>
concept Is = std::same_as<std::remove_const_t<T>, Type>;

/// Where a member's type does not say how it is spelt.
enum class Form : std::uint8_t {
  plain,
  count,          ///< A double that is whole has no fraction.
  brief,          ///< With a float's digits.
  null_if_empty,  ///< Text.
  embedded        ///< JSON text, as the object that it spells.
};

void keys(auto& io, Is<Phase> auto& phase) {
  io.required("name", phase.name);
  io.required("time_ns", phase.time_ns);
}

void keys(auto& io, Is<Breakdown> auto& breakdown) {
  io.sparse("host_time_ns", breakdown.host_ns);
  io.sparse("unheld", breakdown.unheld);
  io.sparse("sm_clock_mhz", breakdown.clock_mhz, Form::count);
  io.sparse("throttled", breakdown.throttled);
  io.sparse("phases", breakdown.phases);
}

void keys(auto& io, Is<Pairing> auto& pairing) {
  io.required("to", pairing.to);
  io.required("median_ratio", pairing.median_ratio);
  io.required("summed_ratio", pairing.summed_ratio);
  io.sparse("same_worker", pairing.same_worker);
}

void keys(auto& io, Is<Round> auto& round) {
  io.required("iterations", round.iterations);
  io.required("elapsed_ns", round.elapsed_ns);
  io.always("best_ns", round.best_ns);
  io.always("median_ns", round.median_ns);
  io.always("spike_share", round.spike_share);
  io.always("at_s", round.at_s);
  io.sparse("pace_ns", round.pace_ns, Form::brief);
  io.sparse("crowding", round.crowding, Form::brief);
  io.sparse("cycle_ns", round.cycle_ns);
  io.sparse("twin_ratio", round.twin_ratio);
  io.sparse("turns_only", round.turns_only);
  keys(io, round.breakdown);
  io.sparse("pairing", round.pairing);
  io.always("batches_ns", round.batches_ns);
}

void keys(auto& io, Is<BadElement> auto& bad) {
  io.required("tensor", bad.tensor);
  io.required("index", bad.index);
  io.required("expected", bad.expected);
  io.required("actual", bad.actual);
  io.sparse("inputs", bad.inputs);
}

void keys(auto& io, Is<Check> auto& check) {
  io.required("max_error", check.max_error);
  io.required("bound", check.bound);
  io.required("unit", check.unit);
  io.always("elements", check.elements);
  io.always("seed", check.seed);
  io.sparse("first_bad", check.first_bad);
  io.sparse("pattern", check.pattern);
  io.sparse("admitted_by", check.admitted_by);
  io.sparse("dump", check.dump);
  io.sparse("patterns", check.patterns);
  io.sparse("repeats", check.repeats);
  io.sparse("caveats", check.caveats);
  io.sparse("range", check.range);
}

void keys(auto& io, Is<Mode> auto& mode) {
  io.required("time_ns", mode.time_ns);
  io.required("share", mode.share);
}

void keys(auto& io, Is<Timing> auto& timing) {
  io.required("time_ns", timing.time_ns);
  io.always("interval_ns", timing.interval_ns);
  io.always("significant", timing.significant);
  io.always("mean_ns", timing.mean_ns);
  io.always("median_ns", timing.median_ns);
  keys(io, timing.breakdown);
  io.sparse("consecutive_calls", timing.consecutive_calls);
  io.sparse("modes", timing.modes);
}

void keys(auto& io, Is<Ratio> auto& ratio) {
  using enum Verdict;
  io.required("to", ratio.to);
  io.required("value", ratio.value);
  io.always("interval", ratio.interval);
  io.word("verdict", ratio.verdict, std::array{same, faster, slower, inconclusive});
}

void keys(auto& io, Is<Change> auto& change) {
  using enum Verdict;
  io.required("to", change.to);
  io.always("value", change.ratio);
  io.always("interval", change.interval);
  io.word("verdict", change.verdict,
          std::array{same, faster, slower, inconclusive, missing, added, broken});
  io.always("time_ns", change.was_ns);
  io.always("trips", change.trips);
  io.sparse("baseline_only", change.baseline_only);
  io.sparse("paired_limit", change.paired_limit);
  io.sparse("commit", change.commit);
}

void keys(auto& io, Is<Predecessor> auto& older) {
  io.required("build", older.build);
  io.word("status", older.status, all_statuses);
  io.sparse("reason", older.reason);
  io.sparse("ratio", older.ratio);
  io.sparse("time_ns", older.time_ns);
  io.sparse("only_moved", older.only_moved);
  io.sparse("shares_change", older.shares_change);
  io.sparse("origin", older.origin);
  io.sparse("origin_ns", older.origin_ns);
}

void keys(auto& io, Is<Traced> auto& traced) {
  io.sparse("share", traced.share);
  io.sparse("operator_share", traced.operator_share);
  io.sparse("weight_bytes", traced.weight_bytes, Form::count);
  io.sparse("operator_ns", traced.operator_ns);
  io.sparse("covered", traced.covered);
}

void keys(auto& io, Is<Result> auto& result) {
  io.required("id", result.id);
  io.required("op", result.op);
  io.required("backend", result.backend);
  io.word("dtype", result.dtype, all_dtypes);
  io.word("device", result.device, all_devices);
  io.word("pass", result.pass, all_passes);
  io.always("params", result.params);
  io.always("tags", result.tags);
  io.always("calls", result.calls);
  io.sparse("traced", result.traced);
  io.always("context", result.context);
  io.always("case", result.spec_entry, Form::embedded);
  io.always("source", result.source);
  io.word("status", result.status, all_statuses);
  io.always("reason", result.reason, Form::null_if_empty);
  io.always("output", result.output, Form::null_if_empty);
  io.always("note", result.note, Form::null_if_empty);
  io.always("flags", result.flags);
  io.sparse("unchecked_because", result.unchecked_because);
  io.timing(result.timing);  // Its keys are the entry's own.
  io.always("setup_ns", result.setup_ns);
  io.sparse("kernel_time_ns", result.kernel_time_ns);
  io.sparse("scratch_bytes", result.scratch_bytes);
  io.sparse("allocations", result.allocations);
  io.always("bytes", result.bytes, Form::count);
  io.always("flops", result.flops, Form::count);
  io.sparse("weight_bytes", result.weight_bytes, Form::count);
  io.always("fraction_of_limit", result.fraction_of_limit);
  io.always("check", result.check);
  io.always("ratio", result.ratio);
  io.sparse("baseline", result.baseline);
  io.sparse("predecessor", result.predecessor);
  io.sparse("successor", result.successor);
  io.sparse("break_even_calls", result.break_even_calls, Form::count);
  io.always("rounds", result.rounds);
}

void keys(auto& io, Is<Shift> auto& shift) {
  io.required("backend", shift.backend);
  io.required("cases", shift.cases);
  io.required("median", shift.median);
  io.always("pace", shift.pace);
  io.required("removed", shift.removed);
}

void keys(auto& io, Is<Difference> auto& difference) {
  io.required("what", difference.what);
  io.required("was", difference.was);
  io.required("now", difference.now);
}

void keys(auto& io, Is<BaselineSummary> auto& baseline) {
  io.required("name", baseline.name);
  io.always("started", baseline.started);
  io.required("max_slowdown", baseline.max_slowdown);
  io.always("shifts", baseline.shifts);
  io.always("differences", baseline.differences);
}

void keys(auto& io, Is<Revision> auto& revision) {
  io.required("commit", revision.commit);
  io.always("dirty", revision.dirty);
  io.sparse("url", revision.url);
}

void keys(auto& io, Is<Context> auto& context) {
  io.required("machine", context.machine);
  io.always("started", context.started);
  io.always("opbench", context.opbench);
  io.sparse("revision", context.revision);
  io.always("cpu", context.cpu);
  io.always("gpu", context.gpu);
  io.always("build", context.build);
  io.always("backends", context.backends);
  io.settings(context);  // With its shard, limit and narrowing.
  io.sparse("baseline", context.baseline);
  io.unless_true("timed", context.timed);
  io.sparse("scope", context.scope);
}

/// After its `kind`, which says whether it is read at all.
void keys(auto& io, Is<Finding> auto& finding) {
  io.always("id", finding.id, Form::null_if_empty);
  io.always("backend", finding.backend, Form::null_if_empty);
  io.required("message", finding.message);
  io.sparse("machine", finding.machine);
  io.sparse("commits", finding.commits);
  io.sparse("bisect", finding.bisect);
}

}  // namespace opbench::engine::json_keys
