#include "engine/run/visit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/quantity.hpp"
#include "engine/run/bench.hpp"

namespace opbench::engine {
namespace {

constexpr Seconds most_patience{5};
constexpr double cheap_preparation_ns = 1e6;

}  // namespace

std::size_t rounds_of(std::span<const Result> results) {
  std::size_t rounds = 0;
  for (const Result& result : results) rounds = std::max(rounds, result.rounds.size());
  return rounds;
}

Visit::Visit(const Lineup& lineup, std::size_t index, Work& work, std::span<Result> results,
             std::vector<bool> open, Crew& crew, const Settings& settings)
    : index_(index),
      work_(&work),
      results_(results),
      open_(std::move(open)),
      sides_(std::span(lineup.sides).subspan(lineup.firsts[index])),
      crew_(&crew),
      settings_(&settings),
      method_(lineup.cases[index], crew.workshop().gpu.has_value()),
      turn_(rounds_of(results)),
      seed_(mix(mix(settings.seed, fixed_hash(lineup.cases[index].id)), turn_)),
      random_(mix(seed_, 3)),
      patience_(std::min(most_patience,
                         settings.budget.value_or(Seconds(INFINITY)) / (4 * lineup.cases.size()))) {
  const Case& c = lineup.cases[index];
  job_.signature = work.signature;
  if (is_foreign(c.op)) survey(c, work);
  job_.seed = mix(seed_, 2);
  if (lineup.kernel_names.contains(c.name)) job_.kernel_name = c.name;
  job_.compile = method_.timed == Method::Timed::preparations;
  job_.graph = c.graph;
  job_.profile = settings.profile;
  if (method_.on_gpu) crew.workshop().choose_gpu(job_);
  place_buffers();
}

void Visit::survey(const Case& c, Work& work) {
  std::vector<Operand>& inputs = work.signature.inputs;
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    try {
      const Survey found = crew_->worker(*sides_[entry]).survey(job_);
      if (found.data_dependent) work.flags |= OPBENCH_OP_DATA_DEPENDENT;
      for (std::size_t i = 0; i < std::min(inputs.size(), found.inputs.size()); ++i) {
        const InputUse& use = found.inputs[i];
        if (use.written) inputs[i].flags |= written_input;
        const bool stated = c.inputs[static_cast<std::size_t>(inputs[i].argument)].fill.has_value();
        if (use.low < use.high && !stated)
          work.fills[i] = {Fill::Kind::uniform, {use.low, use.high}};
      }
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
}

/// Of a foreign op, the checker sees only that it harms nothing, which is no check of its results.
void Visit::record(Result& result, const Check& check) const {
  if (method_.checked != Method::Checked::fully) return;
  result.check = check;
  result.check->seed = settings_->seed;
  for (const auto& [word, why] : check.caveats) result.flags.insert(word);
}

void Visit::place_buffers() {
  const bool rotated =
      std::ranges::any_of(results_, [](auto& r) { return r.flags.contains(flag::rotated); });
  std::uint32_t flags = work_->flags | (rotated ? OPBENCH_OP_DATA_DEPENDENT : 0);
  // The compile pass times no call, so it needs no ring.
  if (job_.compile) flags &= ~std::uint32_t{OPBENCH_OP_DATA_DEPENDENT};
  try {
    const Caches sizes =
        method_.on_gpu ? caches_of(*crew_->workshop().gpu) : caches(work_->signature.threads);
    job_.placement = place(work_->signature, flags, method_.cache == Cache::cold, sizes);
    if (method_.cache == Cache::weights) rotate_weights(job_.placement, *work_, sizes);
    require_room();
  } catch (const Unsupported& refusal) {
    fail_all({Status::skipped, refusal.what()});
  }
}

void Visit::require_room() const {
  const Workshop& workshop = crew_->workshop();
  if (method_.on_gpu) {
    const auto mirrors = std::ranges::count(open_, true);
    const double needed =
        static_cast<double>(job_.placement.bytes()) * static_cast<double>(mirrors);
    const auto size = static_cast<double>(workshop.gpu->memory_bytes);
    if (needed > size) {
      throw Unsupported(fmt::format(
          "needs {} of GPU memory{}, and the card has {}", format_bytes(needed),
          mirrors > 1 ? fmt::format(" for {} back ends", mirrors) : "", format_bytes(size)));
    }
  }
  const double needed = Buffers::memory_needed(*work_, job_.placement);
  if (needed > workshop.memory_limit) {
    throw Unsupported(fmt::format("needs {} of memory, and the limit is {} (--memory-limit)",
                                  format_bytes(needed), format_bytes(workshop.memory_limit)));
  }
}

Visit::~Visit() = default;

void Visit::fail(std::size_t entry, const Fault& fault) {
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
  result.rounds.clear();
  result.timing.reset();
  result.ratio.reset();
  result.fraction_of_limit.reset();
  result.scratch_bytes.reset();
  result.allocations.reset();
  result.setup_ns = 0;
  // Whatever went wrong may have left the process in any state.
  if (result.status != Status::skipped) result.output = crew_->dismiss(*sides_[entry]);
}

void Visit::fail_all(const Fault& fault) {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (open_[entry]) fail(entry, fault);
  }
}

std::unique_ptr<Player> Visit::seat(std::size_t entry, Worker& worker, Bench& bench) {
  Job job = job_;
  job.knobs = sides_[entry]->knobs;
  const Worker::Prepared prepared = worker.prepare(job, bench.cpus, bench.memory->data());
  results_[entry].note = prepared.note;
  // In a worker that lives on, a case could otherwise always get the odd preparations.
  if (turn_ > 0 && !job.checking && prepared.elapsed_ns < cheap_preparation_ns &&
      random_.below(2) == 0) {
    worker.compile({1});
  }
  return Player::make(method_,
                      {entry, &worker, &bench.buffers, &bench.checker, prepared.elapsed_ns});
}

void Visit::build_bench() {
  bench_ = std::make_unique<Bench>(*work_, job_, *crew_, seed_, turn_);
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    try {
      bench_->seated.push_back(seat(entry, crew_->worker(*sides_[entry]), *bench_));
      if (method_.checked != Method::Checked::fully) results_[entry].flags.insert(flag::unchecked);
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
}

void Visit::prepare() {
  with_bench([](Bench&) {});
}

void Visit::release() {
  if (!bench_) return;
  for (Player& player : bench_->players()) {
    try {
      if (open_[player.entry()]) player.alone([](Worker& worker) { worker.release(); });
    } catch (const Blame& blame) {
      fail(blame.entry, blame.fault);
    }
  }
  bench_.reset();
}

}  // namespace opbench::engine
