#include "engine/worker/gpu_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/measure/statistics.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t most_waiting_laps = 4096;
constexpr std::size_t most_graphs = 64;
/// Once the stream's queue is full, the host's calls wait for the device. Early laps never do.
constexpr double unblocked = 0.1;
/// Before Hopper, a GPU's own clock moves in steps of a microsecond.
constexpr double least_stamped_ns = 100e3;

}  // namespace

GpuKernel::GpuKernel(const opbench_module& module, const Job& job, std::byte* memory,
                     GpuDevice& gpu)
    : Mirror(gpu, memory, job.placement.bytes()),
      Kernel(module, job, memory, mirror(), gpu.stream()),
      graph_(job.graph && !job.compile),
      profile_(job.profile),
      traced_(job.traced),
      cold_(job.placement.cools && !profile_),
      holds_(!synchronises() && !profile_ && !job.compile),
      mark_ns_(profile_ || traced_ || job.compile ? 0 : gpu.mark_cost()) {
  gpu.finish();
  if (graph_ && synchronises()) {
    throw Fault(Status::skipped, "the kernel waits for its stream, so it cannot be a graph");
  }
  const Signature& signature = job.signature;
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const std::size_t begin = placement().offsets[signature.inputs.size() + i];
    const std::size_t bytes = signature.outputs[i].geometry.span_bytes();
    if (bytes > 0) outputs_.push_back({begin, begin + bytes});
  }
}

/// After a fault, queued work may still use the graphs, the kernel's state and the mirror.
GpuKernel::~GpuKernel() {
  opbench_message reported_already{};
  device().table().finish(&reported_already);
}

void GpuKernel::upload(std::span<const Extent> extents) {
  transfer(&opbench_device::upload, extents);
}

void GpuKernel::download(std::span<const Extent> extents) {
  transfer(&opbench_device::download, extents);
}

void GpuKernel::poked(std::span<const Poke> pokes) {
  std::vector<Extent> extents;
  extents.reserve(pokes.size());
  for (const Poke& poke : pokes) extents.push_back({poke.offset, poke.offset + poke.size});
  upload(extents);
}

/// Before the calls and not after them, since opbench may upload another back end's results there.
void GpuKernel::restore(std::size_t calls) {
  const Placement& where = placement();
  for (std::size_t i = 0; i < calls && where.master_bytes > 0; ++i) {
    std::byte* base = base_of(next_ + i);
    device().ask(&opbench_device::copy, base + where.offsets[0], base + where.master_offset,
                 where.master_bytes);
  }
}

void* GpuKernel::graph_of(std::size_t calls) {
  const std::pair key(next_, calls);
  if (const auto found = graphs_.find(key); found != graphs_.end()) return found->second.get();
  std::string refusal;
  void* graph = nullptr;
  device().ask(&opbench_device::begin_capture);
  try {
    run(next_, calls);
  } catch (const Fault& fault) {
    refusal = fault.what();  // It has run outside a capture, so the capture is the cause.
  }
  try {
    device().ask(&opbench_device::end_capture, &graph);
    graphs_.emplace(key, Graph(graph, device().table().discard));
  } catch (const Fault& fault) {
    if (fault.status != Status::skipped) throw;
    if (refusal.empty()) refusal = fault.what();
  }
  if (graph == nullptr || !refusal.empty()) {
    throw Fault(Status::skipped, "the kernel cannot be captured as a graph: " + refusal);
  }
  return graph;
}

std::size_t GpuKernel::longest_lap() const {
  if (!warm_ || cold_) return 1;
  return placement().master_bytes > 0 ? std::min(placement().lap, most_held_) : most_held_;
}

/// Returns false if the lap must be queued again: its hold gave up, and whatever the kernel did
/// meanwhile fell before the first mark.
bool GpuKernel::queue_lap(const Lap& lap) {
  if (laps_.size() == most_waiting_laps || graphs_.size() == most_graphs) drain();
  // A first call loads code and allocates, and so waits for the device.
  void* graph = graph_ && warm_ ? graph_of(lap.calls) : nullptr;
  if (warm_ && !std::exchange(stamped_, true)) device().ask(&opbench_device::stamp, 0);
  restore(lap.calls);
  if (cold_) device().ask(&opbench_device::cool);
  double host_ns = 0;
  const auto queue = [&] {
    device().ask(&opbench_device::mark, 2 * laps_.size());
    if (graph == nullptr) {
      host_ns = run(next_, lap.calls);
    } else {
      const auto start = Clock::now();
      device().ask(&opbench_device::replay, graph);
      host_ns = net_since(start);
    }
    device().ask(&opbench_device::mark, (2 * laps_.size()) + 1);
  };
  if (!holds_ || !warm_) {
    // A kernel that waits for a stream of its own must not overlap what came before its mark.
    if (!holds_) device().finish();
    queue();
  } else if (!device().holding(queue)) {
    hold_less(lap.calls);
    return false;
  }
  warm_ = true;
  laps_.push_back(lap);
  host_ns_.push_back(host_ns / static_cast<double>(lap.calls));
  next_ = (next_ + lap.calls) % placement().sets;
  return true;
}

/// The kernel has filled the stream's queue, or waits for the stream without saying so.
void GpuKernel::hold_less(std::size_t calls) {
  constexpr int excusable = 1;  // The host may just have stalled.
  most_held_ = std::max<std::size_t>(calls / 4, 1);
  if (calls > 1 || ++lone_calls_unheld_ <= excusable) return;
  holds_ = false;
  most_held_ = usual_lap;
}

void GpuKernel::drain() {
  if (stamped_) device().ask(&opbench_device::stamp, 1);
  for (std::size_t i = 0; i < laps_.size(); ++i) {
    double elapsed = 0;
    device().ask(&opbench_device::elapsed, 2 * i, (2 * i) + 1, &elapsed);
    elapsed_ns_[laps_[i].batch] += std::max(elapsed - mark_ns_, 0.0);
    beat();
  }
  laps_.clear();
  device().finish();
  if (std::exchange(stamped_, false)) {
    double cycles = 0;
    double nanoseconds = 0;
    device().ask(&opbench_device::cycles, &cycles, &nanoseconds);
    cycles_ += cycles;
    stamped_ns_ += nanoseconds;
  }
  // Captured anew for each request, since `setup` and a generator's state change what is launched.
  graphs_.clear();
}

std::vector<double> GpuKernel::time(const Calls& calls) {
  const std::size_t batches = calls.batches.size();
  laps_.clear();
  host_ns_.clear();
  cycles_ = stamped_ns_ = 0;
  elapsed_ns_.assign(batches, 0);
  std::vector<Poke> pokes = calls.pokes;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    if (batch + 1 == batches && (calls.collect || !pokes.empty())) {
      drain();
      swap_in(pokes);
    }
    for (auto left = static_cast<std::size_t>(calls.batches[batch]); left > 0; beat()) {
      const std::size_t lap = std::min(left, longest_lap());
      if (queue_lap({batch, lap})) left -= lap;
    }
  }
  drain();
  if (!host_ns_.empty()) {
    Breakdown known{.host_ns = quantile(host_ns_, unblocked), .unheld = !holds_ && !profile_};
    if (stamped_ns_ >= least_stamped_ns) {
      known.clock_mhz = std::round(1000 * cycles_ / stamped_ns_);
      known.throttled = device().is_throttled(known.clock_mhz);
    }
    set_breakdown(std::move(known));
  }
  if (calls.collect) elapsed_ns_.push_back(time_collect(std::move(pokes)));
  return elapsed_ns_;
}

/// Each call is read alone, so that neither restoring nor cooling counts. The first loads code.
std::vector<double> GpuKernel::trace(std::int64_t most_calls) {
  constexpr double enough_ns = 20e6;
  opbench_activity activity{};
  const auto read = [&] {
    device().finish();
    device().ask(&opbench_device::read_trace, &activity);
    return activity.busy_ns;
  };
  std::vector<double> busy_ns;
  double total_ns = 0;
  for (std::int64_t call = 0; call <= most_calls && total_ns < enough_ns; ++call, beat()) {
    restore(1);
    if (cold_) device().ask(&opbench_device::cool);
    read();
    run(next_, 1);
    if (const double ns = read(); call > 0) total_ns += busy_ns.emplace_back(ns);
  }
  const std::int64_t beyond = activity.peak_bytes - static_cast<std::int64_t>(placement().bytes());
  return {quantile(busy_ns, 0.5), static_cast<double>(std::max<std::int64_t>(beyond, 0))};
}

std::vector<double> GpuKernel::call(const Calls& calls) {
  next_ = calls.first % placement().sets;
  if (traced_) return trace(calls.batches.at(0));
  switch (calls.watch) {
    case Calls::Watch::start: watch_start(); return {0};
    case Calls::Watch::end: watch_end(); return {0};
    case Calls::Watch::nothing: break;
  }
  const auto profiler = profile_ ? device().table().profile : nullptr;
  if (profiler != nullptr) profiler(1);
  std::vector<double> elapsed = time(calls);
  if (profiler != nullptr) profiler(0);
  return elapsed;
}

}  // namespace opbench::engine
