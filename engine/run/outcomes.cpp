// What a CaseRunner writes in its results when an entry passes a check, ends or fails.
#include <fmt/format.h>

#include "engine/run/case_runner.hpp"
#include "engine/verify/dump.hpp"

namespace opbench::engine {

/// With no oracle, the checker sees only that it harms nothing, which is no check of its results.
void CaseRunner::record(Result& result, const Check& check) const {
  if (method_.checked != Method::Checked::fully) return;
  result.check = check;
  result.check->seed = settings_->seed;
  for (const auto& [word, why] : check.caveats) result.flags.insert(word);
}

void CaseRunner::close(std::size_t entry) {
  open_[entry] = false;
  Result& result = results_[entry];
  result.status = Status::ok;
  result.reason.clear();
  result.flags.erase(flag::unfinished);
  if (work_.tolerance) result.flags.insert(flag::relaxed);
}

void CaseRunner::close_untimed() {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry] || !planned_->bindings[entry].untimed) continue;
    close(entry);
    results_[entry].flags.insert(flag::untimed);
  }
}

void CaseRunner::fail(std::size_t entry, const Fault& fault) {
  Result& result = results_[entry];
  const bool was_timed = !result.rounds.empty();
  result.status = fault.status == Status::skipped && was_timed ? Status::failed : fault.status;
  result.reason = result.status == fault.status
                      ? fault.what()
                      : fmt::format("ran at first, but not in a later round: {}", fault.what());
  result.check = fault.check;
  if (result.check) result.check->seed = settings_->seed;
  open_[entry] = false;
  result.flags.clear();
  result.unchecked_because.clear();
  result.rounds.clear();
  result.timing.reset();
  result.ratio.reset();
  result.fraction_of_limit.reset();
  result.scratch_bytes.reset();
  result.kernel_time_ns.reset();
  result.allocations.reset();
  result.setup_ns = 0;
  // Whatever went wrong may have left the process in any state.
  if (result.status != Status::skipped) result.output = pool_->dismiss(backend(entry));
}

void CaseRunner::fail_all(const Fault& fault) {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (open_[entry]) fail(entry, fault);
  }
}

/// The wrong call is still in the buffers, and its worker still lives.
Fault CaseRunner::diagnosed(std::size_t entry, Fault fault) {
  Shortfall& worst = diagnosis_.shortfall;
  if (fault.status != Status::wrong || !diagnosis_.wanted ||
      method_.checked != Method::Checked::fully) {
    worst = fault.shortfall.value_or(worst);
    return fault;
  }
  std::string reason = fault.what();
  if (!fault.check) fault.check = {.bound = work_.bound, .unit = "ulp"};
  if (!settings_->dump.empty()) {
    Result told = results_[entry];
    told.reason = reason;
    told.check = fault.check;
    try {
      fault.check->dump = dump_call(settings_->dump, told, work_, fixture_->buffers.last_call());
    } catch (const std::runtime_error& error) {
      reason += fmt::format("; it could not be dumped ({})", error.what());
    }
  }
  const Shortfall own = fault.shortfall.value_or(Shortfall{INFINITY, INFINITY});
  const Shortfall needed{std::max(own.ulp, worst.ulp), std::max(own.abs, worst.abs)};
  worst = {INFINITY, INFINITY};
  if (!fault.shortfall) return {fault.status, reason, fault.check};
  PreparedKernel& kernel = **std::ranges::find(fixture_->kernels, entry, &PreparedKernel::entry);
  try {
    const bool hard = !fault.check->pattern.empty();
    if (const auto tolerance =
            kernel.alone([&](Worker& w) { return full_checker().admitting(w, needed, hard); })) {
      // A smaller case is offered no less, and each offer is twice what was seen.
      worst = {tolerance->abs > 0 ? INFINITY : tolerance->ulp / 2, tolerance->abs / 2};
      fault.check->admitted_by = tolerance_argument(*tolerance);
      reason += fmt::format(": it is less accurate than the bound, and `--tolerance {}` admits it",
                            fault.check->admitted_by);
    }
  } catch (Blame& graver) {
    graver.fault.shortfall.reset();
    return diagnosed(entry, graver.fault);
  }
  return {fault.status, reason, fault.check};
}

}  // namespace opbench::engine
