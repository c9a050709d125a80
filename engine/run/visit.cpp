#include "engine/run/visit.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/quantity.hpp"
#include "engine/machine/pace.hpp"
#include "engine/measure/turns.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/run/bench.hpp"

namespace opbench::engine {
namespace {

/// Inspection slows the turns, so it takes several rounds to make as many calls as one did.
constexpr int rounds_to_find_damage = 16;
constexpr Seconds most_patience{5};

}  // namespace

Visit::Visit(const Lineup& lineup, std::size_t index, Work& work, std::span<Result> results,
             Crew& crew, const Settings& settings, std::size_t turn)
    : work_(&work),
      results_(results),
      sides_(std::span(lineup.sides).subspan(lineup.firsts[index])),
      crew_(&crew),
      settings_(&settings),
      turn_(turn),
      cold_(lineup.cases[index].cold),
      seed_(mix(mix(settings.seed, fixed_hash(lineup.cases[index].id)), turn)),
      patience_(std::min(most_patience,
                         settings.budget.value_or(Seconds(INFINITY)) / (4 * lineup.cases.size()))) {
  const Case& c = lineup.cases[index];
  job_.signature = work.signature;
  if (is_foreign(c.op)) survey(c, work);
  job_.seed = mix(seed_, 2);
  if (lineup.kernel_names.contains(c.name)) job_.kernel_name = c.name;
  job_.compile = c.pass == Pass::compile;
  job_.graph = c.graph;
  job_.profile = settings.profile;
  checked_ = c.device == cpu || crew.workshop().gpu;
  if (c.device != cpu && checked_) crew.workshop().choose_gpu(job_);
  place_buffers();
}

void Visit::survey(const Case& c, Work& work) {
  std::vector<Operand>& inputs = work.signature.inputs;
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!is_open(results_[entry])) continue;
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
  if (is_foreign(work_->op)) return;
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
    job_.placement =
        place(work_->signature, flags, cold_ && !job_.compile,
              job_.device_module.empty() ? caches() : caches_of(*crew_->workshop().gpu));
    require_room();
  } catch (const Unsupported& refusal) {
    fail_all({Status::skipped, refusal.what()});
  }
}

void Visit::require_room() const {
  const Workshop& workshop = crew_->workshop();
  if (!job_.device_module.empty()) {
    const auto mirrors = std::ranges::count_if(results_, is_open);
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
  result.flags.clear();
  result.rounds.clear();
  result.timing.reset();
  result.ratio.reset();
  result.fraction_of_limit.reset();
  result.setup_ns = 0;
  // Whatever went wrong may have left the process in any state.
  if (result.status != Status::skipped) result.output = crew_->dismiss(*sides_[entry]);
}

void Visit::fail_all(const Fault& fault) {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (is_open(results_[entry])) fail(entry, fault);
  }
}

void Visit::build_bench() {
  const std::vector<int> cpus = take_cpus(work_->signature.threads, turn_);
  bench_ = std::make_unique<Bench>(*work_, job_, *crew_, seed_);
  Timed timed = job_.compile ? Timed::preparations : Timed::calls;
  if (!checked_) timed = Timed::unchecked_preparations;
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!is_open(results_[entry])) continue;
    try {
      Worker& worker = crew_->worker(*sides_[entry]);
      Job job = job_;
      job.knobs = sides_[entry]->knobs;
      const Worker::Prepared prepared = worker.prepare(job, cpus, bench_->memory->data());
      results_[entry].note = prepared.note;
      if (!checked_ || is_foreign(work_->op)) results_[entry].flags.insert(flag::unchecked);
      bench_->players.emplace_back(entry, worker, bench_->buffers, bench_->checker, timed)
          .prepare_ns = prepared.elapsed_ns;
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
}

void Visit::prepare() {
  with_bench([](Bench&) {});
}

void Visit::measure(Seconds at) {
  time(at);
  if (turn_ > 0 || job_.compile || !find_shortcuts()) return;
  // The back ends share their buffers, so the inputs rotate for all of them.
  for (Result& result : results_) {
    if (!is_open(result)) continue;
    result.flags.insert(flag::rotated);
    result.rounds.clear();
  }
  bench_.reset();
  place_buffers();
  time(at);
  find_shortcuts();
}

bool Visit::find_shortcuts() {
  bool must_rotate = false;
  std::size_t next = 0;
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players) {
      if (player.entry < next) continue;
      next = player.entry;
      const double time_ns = results_[player.entry].rounds.back().best_ns;
      must_rotate |= player.alone([&](Worker& worker) {
        bench.buffers.setup(worker);  // The bench may be new.
        return bench.checker.find_shortcuts(worker, time_ns);
      });
    }
  });
  return must_rotate;
}

void Visit::time(Seconds at) {
  with_bench([&](Bench& bench) {
    std::vector<Contender> contenders;
    for (Player& player : bench.players) {
      Result& result = results_[player.entry];
      double setup_ns = player.prepare_ns;
      if (checked_) setup_ns += player.alone([&](Worker& w) { return bench.buffers.setup(w); });
      result.setup_ns = result.rounds.empty() ? setup_ns : std::min(result.setup_ns, setup_ns);
      player.shares = bench.players.size() > 1 && job_.device_module.empty();
      player.watched = damaged_;
      contenders.push_back({&player, result.backend, result.rounds});
    }
    Random random(mix(seed_, 3));
    if (damaged_ && contenders.size() > 1) {
      for (int i = 0; i < rounds_to_find_damage; ++i) take_turns(contenders, *settings_, random);
      throw Fault(Status::failed,
                  "one of this case's back ends wrote outside its outputs, and did not do it "
                  "again; run them one at a time to find which");
    }
    std::vector<Round> rounds = take_turns(contenders, *settings_, random);
    const Pace pace = measure_pace();
    require_intact(bench);
    auto round = rounds.begin();
    for (const Player& player : bench.players) {
      round->at_s = at.count();
      round->pace_ns = pace.step_ns;
      round->crowding = pace.crowding;
      results_[player.entry].rounds.push_back(std::move(*round++));
    }
  });
}

/// Damage is a back end's own if nobody shares its memory.
void Visit::require_intact(Bench& bench) {
  if (bench.players.front().shares) {
    bench.buffers.require_intact();
    return;
  }
  for (Player& player : bench.players) {
    player.alone([&](Worker& worker) {
      bench.buffers.turn_to(worker);
      bench.buffers.require_intact();
    });
  }
}

void Visit::profile() {
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players) {
      Result& result = results_[player.entry];
      player.alone([&](Worker& worker) {
        Breakdown breakdown = worker.breakdown();
        double time_ns = player.prepare_ns;
        if (checked_) {
          const Checker::Single single = bench.checker.first_call(worker);
          record(result, single.check);
          if (!job_.compile) {
            time_ns = single.elapsed_ns;
            breakdown = worker.breakdown();
          }
        }
        worker.release();
        result.rounds = {summarise(Batches{1}, std::vector{time_ns})};
        result.rounds[0].breakdown = std::move(breakdown);
      });
      result.setup_ns = player.prepare_ns;
      result.flags.insert(flag::profiled);
      result.flags.erase(flag::unfinished);
    }
  });
}

void Visit::check_after() {
  with_bench([&](Bench& bench) {
    for (Player& player : bench.players) {
      Result& result = results_[player.entry];
      if (!is_open(result)) continue;
      player.alone([&](Worker& worker) {
        if (checked_) {
          // A compile time says nothing of how many calls are affordable.
          const double call_ns = job_.compile ? INFINITY : result.timing.value().time_ns;
          const Check last = bench.checker.after_timing(worker, call_ns);
          if (auto& both = result.check)
            both->max_error = std::max(both->max_error, last.max_error);
        }
        worker.release();
      });
      result.flags.erase(flag::unfinished);
    }
  });
}

void Visit::release() {
  if (!bench_) return;
  for (Player& player : bench_->players) {
    try {
      if (is_open(results_[player.entry])) player.alone([](Worker& worker) { worker.release(); });
    } catch (const Blame& blame) {
      fail(blame.entry, blame.fault);
    }
  }
  bench_.reset();
}

}  // namespace opbench::engine
