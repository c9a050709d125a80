#include "engine/run/case_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/core/quantity.hpp"
#include "engine/registry/foreign.hpp"

namespace opbench::engine {

Fixture::Fixture(const Work& work, const Job& job, const WorkerPool& pool, std::uint64_t seed,
                 std::size_t round)
    : cpus(take_cpus(work.signature.threads, round)),
      memory(pool.fresh_memory(job)),
      buffers(work, job.placement, memory->data(), mix(seed, 0)),
      checker(work, buffers, mix(seed, 1)) {}

std::size_t rounds_of(std::span<const Result> results) {
  std::size_t rounds = 0;
  for (const Result& result : results) rounds = std::max(rounds, result.rounds.size());
  return rounds;
}

CaseRunner::CaseRunner(const PlannedCase& planned, std::span<Result> results, WorkerPool& pool,
                       const Settings& settings, Diagnosis diagnosis)
    : planned_(&planned),
      work_(planned.c.op->plan(planned.c)),
      results_(results),
      pool_(&pool),
      settings_(&settings),
      method_(planned.c, work_, pool.config().gpu.has_value()),
      round_(rounds_of(results)),
      seed_(mix(mix(settings.seed, fixed_hash(planned.c.id)), round_)),
      random_(mix(seed_, 3)),
      diagnosis_(diagnosis) {
  for (const Result& result : results) open_.push_back(is_unfinished(result) || result.timing);
  start_workers();
  if (planned.c.op->is_function()) learn_function();
  job_.signature = work_.signature;
  job_.definition = planned.c.op->definer.path;
  job_.seed = mix(seed_, 2);
  job_.compile = method_.timed == Method::Timed::preparations;
  job_.graph = planned.c.graph;
  job_.profile = settings.profile;
  if (method_.on_gpu) pool.config().choose_gpu(job_);
  place_buffers();
}

/// All before any is waited for, since a framework takes seconds to load.
void CaseRunner::start_workers() {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    try {
      if (open_[entry] && backend(entry).file.is_python()) pool_->worker(backend(entry));
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
}

/// Each module that has the op says what it does with its inputs. The first gives the reference.
Derivation CaseRunner::derivation_from(const ModuleFile& file) {
  Work work = work_;
  const Job job{work.signature, {}, {}};
  take_survey(work, planned_->c, pool_->evaluator(file).survey(job));
  std::set<ModuleFile> asked{file};
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    const ModuleFile& other = planned_->bindings[entry].evaluator;
    if (!open_[entry] || !asked.insert(other).second) continue;
    try {
      take_survey(work, planned_->c, pool_->evaluator(other).survey(job));
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
  return derive(std::move(work), planned_->c, pool_->evaluator(file));
}

void CaseRunner::learn_function() {
  const Case& c = planned_->c;
  // The evaluator makes a copy of the inputs, and holds them and the results in f64 as well.
  constexpr double copies = 8;
  if (const double bytes = copies * bytes_of(work_.signature.inputs);
      bytes > pool_->config().memory_limit) {
    work_.no_reference =
        fmt::format("its reference needs about {} of memory (--memory-limit)", format_bytes(bytes));
    if (!is_foreign(c.op)) fail_all({Status::skipped, work_.no_reference});
  }
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    const ModuleFile& file = planned_->bindings[entry].evaluator;
    const auto fail_its_entries = [&](const Fault& fault) {
      for (std::size_t other = entry; other < results_.size(); ++other) {
        if (!open_[other] || planned_->bindings[other].evaluator != file) continue;
        fail(other, fault);
        if (fault.status != Status::skipped)
          results_[other].output = pool_->evaluator(file).output();
      }
    };
    try {
      auto found = pool_->derivations.find({file, c.id});
      if (found == pool_->derivations.end()) {
        found = pool_->derivations.emplace(std::pair(file, c.id), derivation_from(file)).first;
      }
      work_ = with_reference(found->second, pool_->evaluator(file));
      work_.tolerance = work_.derived ? c.tolerance : std::nullopt;
      method_ = Method(c, work_, pool_->config().gpu.has_value());
      return;
    } catch (const Fault& fault) {
      fail_its_entries(fault);
    } catch (const Unsupported& refusal) {
      fail_its_entries({Status::skipped, refusal.what()});
    }
  }
}

void CaseRunner::place_buffers() {
  const bool rotated =
      std::ranges::any_of(results_, [](auto& r) { return r.flags.contains(flag::rotated); });
  std::uint32_t flags = work_.flags | (rotated ? OPBENCH_OP_DATA_DEPENDENT : 0);
  // The compile pass times no call, so it needs no ring.
  if (job_.compile) flags &= ~std::uint32_t{OPBENCH_OP_DATA_DEPENDENT};
  try {
    const Caches sizes =
        method_.on_gpu ? caches_of(*pool_->config().gpu) : caches(work_.signature.threads);
    job_.placement = place(work_.signature, flags, method_.cache == Cache::cold, sizes);
    if (method_.cache == Cache::weights) rotate_weights(job_.placement, work_, sizes);
    require_room();
  } catch (const Unsupported& refusal) {
    fail_all({Status::skipped, refusal.what()});
  }
}

void CaseRunner::require_room() const {
  const WorkerConfig& config = pool_->config();
  if (method_.on_gpu) {
    const auto mirrors = std::ranges::count(open_, true);
    if (mirrors > 1 && config.gpu->is_exclusive()) {
      throw Unsupported(
          "the GPU is in exclusive-process mode, so back ends cannot take turns on it; run one at "
          "a time, or have its mode set to default");
    }
    const double needed =
        static_cast<double>(job_.placement.bytes()) * static_cast<double>(mirrors);
    const auto size = static_cast<double>(config.gpu->memory_bytes);
    if (needed > size) {
      throw Unsupported(fmt::format(
          "needs {} of GPU memory{}, and the GPU has {}", format_bytes(needed),
          mirrors > 1 ? fmt::format(" for {} back ends", mirrors) : "", format_bytes(size)));
    }
  }
  const double needed = Buffers::memory_needed(work_, job_.placement);
  if (needed > config.memory_limit) {
    throw Unsupported(fmt::format("needs {} of memory, and the limit is {} (--memory-limit)",
                                  format_bytes(needed), format_bytes(config.memory_limit)));
  }
}

void CaseRunner::rotate_inputs() {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    results_[entry].flags.insert(flag::rotated);
    results_[entry].rounds.clear();
  }
  fixture_.reset();
  place_buffers();
}

void CaseRunner::refresh_workers() {
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (open_[entry]) pool_->dismiss_if_it_keeps_memory(backend(entry));
  }
}

Job CaseRunner::job_for(std::size_t entry) const {
  Job job = job_;
  job.knobs = backend(entry).knobs;
  job.kernel_name = planned_->bindings[entry].kernel_name;
  return job;
}

std::unique_ptr<PreparedKernel> CaseRunner::prepare(std::size_t entry, Worker& worker) {
  constexpr double cheap_preparation_ns = 1e6;
  const Job job = job_for(entry);
  if (method_.on_gpu) pool_->clear_gpu_for(worker);
  const Worker::Prepared prepared = worker.prepare(job, fixture_->cpus, fixture_->memory->data());
  results_[entry].note = prepared.note;
  // In a worker that lives on, a case could otherwise always get the odd preparations.
  if (round_ > 0 && !job.checking && prepared.elapsed_ns < cheap_preparation_ns &&
      random_.below(2) == 0) {
    worker.compile({1});
  }
  return PreparedKernel::make(
      method_, {entry, &worker, &fixture_->buffers, &fixture_->checker, prepared.elapsed_ns});
}

std::unique_ptr<PreparedKernel> CaseRunner::prepare_twin(std::size_t entry) {
  if (method_.on_gpu && pool_->config().gpu.value().is_exclusive()) return nullptr;
  try {
    return prepare(entry, pool_->twin(backend(entry)));
  } catch (const Fault&) {
    pool_->dismiss_twin(backend(entry));
    return nullptr;  // A GPU may have no room for two, and a plugin may take a lock.
  }
}

/// These figures are extras, so nothing that goes wrong here is held against the entry.
void CaseRunner::trace() {
  constexpr std::int64_t calls = 15;
  if (!method_.on_gpu || job_.compile || settings_->quick) return;
  release();
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry] || !pool_->can_trace(backend(entry))) continue;
    Job job = job_for(entry);
    job.traced = true;
    job.placement = place_apart(work_.signature, work_.flags);
    job.placement.cools = job_.placement.cools;
    try {
      Fixture fixture(work_, job, *pool_, seed_, round_);
      Worker& worker = pool_->tracer(backend(entry));
      worker.prepare(job, fixture.cpus, fixture.memory->data());
      fixture.buffers.setup(worker);
      const std::vector<double> figures = fixture.buffers.call(worker, {.batches = {calls}});
      worker.release();
      if (figures.at(0) > 0) results_[entry].kernel_time_ns = figures[0];
      results_[entry].scratch_bytes = static_cast<std::int64_t>(figures.at(1));
    } catch (const Fault&) {
      pool_->dismiss_tracer(backend(entry));
    } catch (const std::system_error&) {
      pool_->dismiss_tracer(backend(entry));
    }
  }
}

void CaseRunner::build_fixture() {
  fixture_ = std::make_unique<Fixture>(work_, job_, *pool_, seed_, round_);
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    try {
      fixture_->kernels.push_back(prepare(entry, pool_->worker(backend(entry))));
      if (method_.checked == Method::Checked::fully) continue;
      results_[entry].flags.insert(flag::unchecked);
      results_[entry].unchecked_because = work_.no_reference;
    } catch (const Fault& fault) {
      fail(entry, fault);
    }
  }
}

void CaseRunner::with_fixture(const std::function<void(Fixture&)>& step) {
  while (any_open()) {
    try {
      if (!fixture_) build_fixture();
      if (!fixture_->kernels.empty()) step(*fixture_);
      return;
    } catch (const Blame& blame) {
      fail(blame.entry, diagnosed(blame.entry, blame.fault));
      damaged_ = false;
    } catch (const Spoilt& spoilt) {
      pool_->dismiss(backend(spoilt.entry));
    } catch (const Fault& damage) {
      if (damaged_) fail_all(damage);
      damaged_ = true;
      pool_->dismiss_all();
    } catch (const std::bad_alloc&) {
      fail_all({Status::failed, "opbench ran out of memory while checking it"});
    } catch (const std::system_error& error) {
      fail_all({Status::failed, fmt::format("opbench could not set it up: {}", error.what())});
    }
    fixture_.reset();
  }
}

void CaseRunner::for_each_kernel(const KernelStep& step) {
  std::set<std::size_t> done;
  with_fixture([&](Fixture& fixture) {
    for (const auto& kernel : fixture.kernels) {
      if (!done.contains(kernel->entry())) step(fixture, *kernel, results_[kernel->entry()]);
      done.insert(kernel->entry());
    }
  });
}

void CaseRunner::for_each_kernel_on(Placement placement, const KernelStep& step) {
  std::swap(job_.placement, placement);
  job_.checking = true;
  for_each_kernel(step);
  release();
  job_.checking = false;
  job_.placement = std::move(placement);
}

void CaseRunner::release() {
  if (!fixture_) return;
  for (const auto& kernel : fixture_->kernels) {
    try {
      if (open_[kernel->entry()]) kernel->release();
    } catch (const Blame& blame) {
      fail(blame.entry, blame.fault);
    }
  }
  fixture_.reset();
}

}  // namespace opbench::engine
