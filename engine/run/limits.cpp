#include "engine/run/limits.hpp"

#include <algorithm>
#include <cstring>

#include "engine/measure/timer.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/verify/codes.hpp"
#include "engine/worker/gpu_probes.hpp"

namespace opbench::engine {
namespace {

using Loop = Probe::Loop;

/// Below this, a probe would measure the cost of a call.
constexpr double smallest_probe = 16 << 10;
/// Probes are plain loops that a good kernel may beat, but not by this much.
constexpr double beyond_limit = 2;
constexpr double arithmetic_flops = 1 << 23;

class Unchecked final : public Subject {
 public:
  explicit Unchecked(Worker& worker) : worker_(&worker) {}

  std::vector<double> time(const Batches& batches, bool /*verify*/) override {
    const Calls calls{.first = calls_, .batches = batches, .timed = true};
    for (const std::int64_t count : batches) calls_ += static_cast<std::uint64_t>(count);
    return worker_->call(calls);
  }
  Seconds now() override { return wall_time(); }
  bool on_gpu() const override { return worker_->mirrored(); }

 private:
  Worker* worker_;
  std::uint64_t calls_ = 0;
};

/// The probe module's kernels for a loop. The C library's may use instructions that ours don't.
std::vector<std::string> kernels_for(const Probe& probe) {
  if (probe.device != cpu) return {probe.loop == Loop::arithmetic ? "arithmetic" : "copy"};
  switch (probe.loop) {
    case Loop::read: return {"read"};
    case Loop::fill: return {"fill", "memset"};
    case Loop::update: return {"update"};
    case Loop::copy: return {"copy", "memcpy"};
    case Loop::arithmetic: break;
  }
  return {"arithmetic"};
}

Job job_for(const Probe& probe, const WorkerConfig& config) {
  const auto floats_in = [&](std::size_t bytes) {
    return make_operand({probe.dtype, {static_cast<std::int64_t>(bytes / 256 * 64)}, {1}}, 0);
  };
  const bool both = probe.loop == Loop::copy;
  const Operand large = floats_in(both ? probe.bytes / 2 : probe.bytes);
  const Operand small = floats_in(256);
  const bool reads = both || probe.loop == Loop::read || probe.loop == Loop::update;
  const bool writes = both || probe.loop == Loop::fill || probe.loop == Loop::update;
  Job job{};
  job.signature = {.op = "",
                   .dtype = probe.dtype,
                   .device = probe.device,
                   .threads = probe.threads,
                   .inputs = {reads ? large : small},
                   .outputs = {writes ? large : small},
                   .attributes = {{"flops", arithmetic_flops}}};
  job.placement = place(job.signature, probe.loop == Loop::update ? OPBENCH_OP_IN_PLACE : 0,
                        probe.cold, caches(probe.threads));
  job.probe = probe.device != cpu;
  if (job.probe) config.choose_gpu(job);
  return job;
}

/// No larger than the bytes, and in few enough sizes that cases share their probes.
std::size_t working_set(double bytes, std::size_t cache) {
  bytes = std::max(smallest_probe, std::min(bytes, 4.0 * static_cast<double>(cache)));
  const double step = std::exp2(std::floor(std::log2(bytes)) - 2);
  return static_cast<std::size_t>(std::floor(bytes / step) * step);
}

/// Doing less takes no longer, so each part alone is a floor: copying what is both read and
/// written, and reading or writing whichever is more.
void add_moving(Limits::Workload& workload, const Work& work, Cache cache) {
  const int threads = work.signature.threads;
  const std::size_t last = caches(threads).last;
  // An op may touch less than its tensors hold, as a lookup in a table does.
  const double written = std::min(bytes_of(work.signature.outputs), work.bytes);
  const double read = work.bytes - written;
  const double both = std::min(read, written);
  const bool in_place =
      work.has(OPBENCH_OP_IN_PLACE) || restored_inputs(work.signature, work.flags) > 0;
  const auto add = [&](Loop loop, double amount) {
    const std::size_t bytes = working_set(work.bytes - (in_place ? both : 0), last);
    workload.parts.push_back({.probe = {loop, bytes, threads, cache == Cache::cold},
                              .amount = amount,
                              .is_whole = amount > 0.9 * work.bytes});
  };
  if (8 * both > work.bytes) add(in_place ? Loop::update : Loop::copy, 2 * both);
  if (read > 1.1 * written) add(Loop::read, read);
  if (written > 1.1 * read) add(Loop::fill, written);
  if (cache != Cache::weights) return;
  const double weights = std::min(work.weight_bytes(), read);
  if (weights == 0) return;
  workload.parts.push_back({.probe = {Loop::read, working_set(work.model_bytes, last), threads},
                            .amount = weights,
                            .is_whole = weights > 0.9 * work.bytes});
}

}  // namespace

double run_probe(WorkerPool& pool, const Probe& probe, std::size_t round) {
  Job job = job_for(probe, pool.config());
  const std::vector<int> cpus = take_cpus(probe.threads, round);
  const auto memory = pool.fresh_memory(job);
  std::memset(memory->data(), 0x3c, job.placement.bytes());  // Some CPUs skip stores of zeros.
  double best_ns = INFINITY;
  Worker& worker = pool.probe_worker(probe.device);
  if (probe.device != cpu) pool.clear_gpu_for(worker);
  for (const std::string& kernel : kernels_for(probe)) {
    job.signature.op = kernel;
    worker.prepare(job, cpus, memory->data());
    Unchecked subject(worker);
    best_ns = std::min(best_ns, time_run(subject, {.min_time = Seconds(0.002)}).best_ns);
    worker.release();
  }
  if (probe.loop == Loop::arithmetic) {
    return (probe.device == cpu ? arithmetic_flops : GpuProbes::flops_of(probe.dtype)) / best_ns;
  }
  return static_cast<double>(probe.bytes) * (probe.loop == Loop::update ? 2 : 1) / best_ns;
}

Limits::Workload Limits::workload_of(const Work& work, Cache cache) const {
  Workload workload;
  const DType dtype = work.signature.dtype;
  if (work.signature.device == cpu) {
    add_moving(workload, work, cache);
    // Whatever the case's dtype, a product of quantised inputs may be done in integers.
    workload.parts.push_back({{Loop::arithmetic, 0, work.signature.threads},
                              work.flops * (dtype == f64 ? 2 : 1),
                              (dtype == f32 || dtype == f64) && !has_codes(work.signature)});
    return workload;
  }
  // Within the cache a kernel may well beat the copy, and tensor cores may do any arithmetic.
  const std::size_t size = pool_->config().gpu.value().cache_bytes;
  const bool cold = cache == Cache::cold || (cache == Cache::weights && !work.weights.empty() &&
                                             work.model_bytes > static_cast<double>(size));
  const Probe copy{Loop::copy, working_set(work.bytes, size), 1, cold, cuda};
  const Probe arithmetic{Loop::arithmetic, 0, 1, false, cuda, floats.contains(dtype) ? dtype : f32};
  return {{{copy, work.bytes, copy.bytes > 2 * size}, {arithmetic, work.flops, false}}};
}

void Limits::run(const Probe& probe, std::size_t round, bool beaten) {
  constexpr std::size_t second_try = 5;
  Best& best = best_[probe];
  const bool due = beaten || round == second_try;
  if (best.round && (*best.round >= round || !due || best.spent > Seconds(0.25))) return;
  best.round = round;
  const Seconds start = wall_time();
  try {
    best.rate = std::max(best.rate, run_probe(*pool_, probe, round));
  } catch (const Fault& fault) {
    if (fault.status != Status::skipped) pool_->dismiss_all();
    // The device cannot measure it, so bandwidth alone sets the limit.
    if (fault.status == Status::skipped && probe.loop == Loop::arithmetic) best.rate = INFINITY;
  } catch (const std::system_error&) {
    pool_->dismiss_all();
  }
  best.spent += wall_time() - start;
}

/// On a small working set, one thread beats several.
double Limits::rate_of(Probe probe, bool with_kernels) const {
  double rate = 0;
  for (const int threads : {probe.threads, 1}) {
    probe.threads = threads;
    if (const auto found = best_.find(probe); found != best_.end()) {
      rate = std::max({rate, found->second.rate, with_kernels ? found->second.by_kernels : 0});
    }
  }
  return rate;
}

void Limits::probe(const Workload& workload, std::span<const Result> results) {
  double time_ns = INFINITY;
  std::size_t round = 0;
  for (const Result& result : results) {
    if (!result.timing) continue;
    time_ns = std::min(time_ns, result.timing->time_ns);
    round = result.rounds.size() - 1;
  }
  for (const Workload::Part& part : workload.parts) {
    const double rate = part.amount / time_ns;
    Probe one = part.probe;
    for (const int threads : {part.probe.threads, 1}) {
      one.threads = threads;
      run(one, round, part.certain && rate > rate_of(part.probe, false));
    }
  }
}

void Limits::admit(const Workload& workload, std::span<const Result> results) {
  for (const Result& result : results) {
    if (!result.timing || is_unfinished(result)) continue;
    for (const Workload::Part& part : workload.parts) {
      const double rate = part.amount / result.timing->time_ns;
      if (!part.is_whole || rate > beyond_limit * rate_of(part.probe, false)) continue;
      best_[part.probe].by_kernels = std::max(best_[part.probe].by_kernels, rate);
    }
  }
}

void Limits::judge(const Workload& workload, std::span<Result> results) const {
  double floor_ns = 0;
  double certain_ns = 0;
  for (const Workload::Part& part : workload.parts) {
    floor_ns = std::max(floor_ns, part.amount / rate_of(part.probe, true));
    if (part.certain) certain_ns = std::max(certain_ns, part.amount / rate_of(part.probe, false));
  }
  if (!std::isfinite(floor_ns)) return;
  for (Result& result : results) {
    if (!result.timing || result.timing->time_ns <= 0) continue;
    result.fraction_of_limit = floor_ns / result.timing->time_ns;
    result.flags.erase(flag::beyond_limit);
    if (certain_ns > beyond_limit * result.timing->time_ns) result.flags.insert(flag::beyond_limit);
  }
}

}  // namespace opbench::engine
