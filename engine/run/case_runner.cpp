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
      method_(planned.c, pool.config().gpu.has_value()),
      round_(rounds_of(results)),
      seed_(mix(mix(settings.seed, fixed_hash(planned.c.id)), round_)),
      random_(mix(seed_, 3)),
      diagnosis_(diagnosis) {
  for (const Result& result : results) open_.push_back(is_unfinished(result) || result.timing);
  job_.signature = work_.signature;
  if (is_foreign(planned.c.op)) survey();
  job_.seed = mix(seed_, 2);
  job_.compile = method_.timed == Method::Timed::preparations;
  job_.graph = planned.c.graph;
  job_.profile = settings.profile;
  if (method_.on_gpu) pool.config().choose_gpu(job_);
  place_buffers();
}

/// Only a foreign op's back ends know what it does with its inputs.
void CaseRunner::survey() {
  std::vector<Operand>& inputs = work_.signature.inputs;
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    try {
      const Survey found = pool_->worker(backend(entry)).survey(job_);
      if (found.data_dependent) work_.flags |= OPBENCH_OP_DATA_DEPENDENT;
      for (std::size_t i = 0; i < std::min(inputs.size(), found.inputs.size()); ++i) {
        const InputUse& use = found.inputs[i];
        if (use.written) inputs[i].flags |= written_input;
        const bool stated =
            planned_->c.inputs[static_cast<std::size_t>(inputs[i].argument)].fill.has_value();
        if (use.low < use.high && !stated)
          work_.fills[i] = {Fill::Kind::uniform, {use.low, use.high}};
      }
    } catch (const Fault& fault) {
      fail(entry, fault);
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

std::unique_ptr<PreparedKernel> CaseRunner::prepare(std::size_t entry, Worker& worker) {
  constexpr double cheap_preparation_ns = 1e6;
  Job job = job_;
  job.knobs = backend(entry).knobs;
  job.kernel_name = planned_->bindings[entry].kernel_name;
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
  try {
    return prepare(entry, pool_->twin(backend(entry)));
  } catch (const Fault&) {
    pool_->dismiss_twin(backend(entry));
    return nullptr;  // A GPU may have no room for two, and a plugin may take a lock.
  }
}

void CaseRunner::build_fixture() {
  fixture_ = std::make_unique<Fixture>(work_, job_, *pool_, seed_, round_);
  for (std::size_t entry = 0; entry < results_.size(); ++entry) {
    if (!open_[entry]) continue;
    try {
      fixture_->kernels.push_back(prepare(entry, pool_->worker(backend(entry))));
      if (method_.checked != Method::Checked::fully) results_[entry].flags.insert(flag::unchecked);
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
