#include "engine/worker/kernel.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <opbench/from_abi.hpp>
#include <utility>

#include "engine/registry/foreign.hpp"
#include "engine/registry/manifest.hpp"
#include "engine/worker/heap.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t most_phases = 16;
constexpr std::size_t longest_phase_name = 64;

bool all_contiguous(const Signature& signature) {
  const auto plain = [](const Operand& operand) { return operand.has(OPBENCH_TENSOR_CONTIGUOUS); };
  return std::ranges::all_of(signature.inputs, plain) &&
         std::ranges::all_of(signature.outputs, plain);
}

/// Those under the entry's own name come first, and then those made for the compile pass.
std::vector<opbench_kernel> candidates_for(const opbench_module& module, const Job& job) {
  const Signature& signature = job.signature;
  std::vector<opbench_kernel> found;
  const auto add = [&](const std::string& name, Pass pass) {
    for (const opbench_kernel* raw : std::span(module.kernels, module.kernel_count)) {
      const opbench_kernel kernel = read_sized(*raw);
      if (info_of(kernel).serves(name, signature.device, pass, signature.dtype)) {
        found.push_back(kernel);
      }
    }
  };
  for (const std::string& name : {job.kernel_name, signature.op, std::string(every_op)}) {
    if (name.empty()) continue;
    if (job.compile) add(name, Pass::compile);
    add(name, signature.pass);
  }
  return found;
}

Phase& phase_named(std::vector<Phase>& phases, std::string_view name) {
  const auto found = std::ranges::find(phases, name, &Phase::name);
  return found != phases.end() ? *found : phases.emplace_back(Phase{std::string(name)});
}

}  // namespace

double clock_cost() {
  static const double cost = [] {
    using Clock = std::chrono::steady_clock;
    // Some clocks tick more slowly than they can be read, so single readings would say zero.
    constexpr int readings = 32;
    std::chrono::duration<double, std::nano> least(INFINITY);
    for (int attempt = 0; attempt < 16; ++attempt) {
      const auto start = Clock::now();
      for (int i = 1; i < readings; ++i) static_cast<void>(Clock::now());
      least = std::min<decltype(least)>(least, Clock::now() - start);
    }
    return least.count() / readings;
  }();
  return cost;
}

double Kernel::since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

double Kernel::net_since(Clock::time_point start) {
  const double elapsed = since(start);
  return std::max(elapsed - clock_cost(), 0.0);
}

Kernel::Kernel(const opbench_module& module, const Job& job, std::byte* shared, std::byte* tensors,
               void* stream)
    : placement_(job.placement),
      shared_(shared),
      problem_(job.signature, job.knobs, job.seed),
      metered_(job.checking) {
  const Signature& signature = job.signature;
  for (opbench_tensor& tensor : problem_.tensors()) {
    tensor.dl.device.device_id = signature.device == cpu ? 0 : job.ordinal;
  }
  tensors_ = problem_.tensors();
  call_ = {.struct_size = sizeof call_,
           .inputs = tensors_.data(),
           .input_count = signature.inputs.size(),
           .outputs = tensors_.data() + signature.inputs.size(),
           .output_count = signature.outputs.size(),
           .state = nullptr,
           .set_state = nullptr,
           .stream = stream,
           .message = &message_};
  for (std::size_t i = 0; i < placement_.sets; ++i) {
    ring_.push_back({tensors + placement_.set_at(i)});
  }
  for (std::size_t i = 0; i < placement_.copies; ++i) {
    ring_.push_back({tensors + placement_.set_at(i), tensors + placement_.copy_at(i)});
  }
  if (job.compile) {
    problem_.raw().engine = this;
    problem_.raw().end_phase = [](const opbench_problem* problem, const char* phase) {
      if (phase != nullptr) static_cast<Kernel*>(problem->engine)->end_phase(phase);
    };
  }

  std::string refusal = "has no kernel for this case";
  for (const opbench_kernel& kernel : candidates_for(module, job)) {
    if ((kernel.flags & OPBENCH_KERNEL_STRIDED) == 0 && !all_contiguous(signature)) {
      refusal = "the kernel takes contiguous tensors only";
      continue;
    }
    try {
      kernel_ = kernel;
      problem_.raw().pass = kernel.pass;
      breakdown_ = {};
      const double elapsed = prepare();
      average_phases(elapsed, 1);
      prepare_ns_ = kernel.prepare == nullptr ? 0 : elapsed;
      note_ = read_text(std::exchange(message_, {}));
      return;
    } catch (const Fault& fault) {
      if (fault.status != Status::skipped) throw;
      refusal = fault.what();
    }
  }
  throw Fault(Status::skipped, refusal);
}

Kernel::~Kernel() { release(); }

double Kernel::prepare() {
  call_.state = kernel_.user;
  message_ = {};
  opbench_status status = OPBENCH_OK;
  const auto start = Clock::now();
  phase_start_ = start;
  if (kernel_.prepare != nullptr) {
    status = heap::meter(metered_, [&] {
      return kernel_.prepare(kernel_.user, &problem_.raw(), &call_.state, &message_);
    });
  }
  const double elapsed = net_since(start);
  phase_start_.reset();
  require(status);
  prepared_ = kernel_.prepare != nullptr;
  return elapsed;
}

void Kernel::release() {
  teardown();
  if (!std::exchange(prepared_, false) || kernel_.release == nullptr) return;
  heap::meter(metered_, [&] { kernel_.release(call_.state); });
}

void Kernel::end_phase(std::string_view name) {
  if (!phase_start_) return;
  const double elapsed = net_since(*phase_start_);
  name = name.substr(0, longest_phase_name);
  std::vector<Phase>& phases = breakdown_.phases;
  if (phases.size() < most_phases || std::ranges::count(phases, name, &Phase::name) > 0) {
    phase_named(phases, name).time_ns += elapsed;
  }
  phase_start_ = Clock::now();
}

void Kernel::average_phases(double total_ns, std::int64_t preparations) {
  std::vector<Phase>& phases = breakdown_.phases;
  if (phases.empty()) return;
  for (const Phase& phase : phases) total_ns -= phase.time_ns;
  phase_named(phases, other_phase).time_ns += std::max(total_ns, 0.0);
  for (Phase& phase : phases) phase.time_ns /= static_cast<double>(preparations);
}

std::vector<double> Kernel::compile(std::span<const std::int64_t> batches) {
  breakdown_ = {};
  std::vector<double> elapsed;
  double total_ns = 0;
  std::int64_t preparations = 0;
  for (const std::int64_t calls : batches) {
    double& batch_ns = elapsed.emplace_back();
    for (std::int64_t i = 0; i < calls; ++i, ++preparations) {
      release();
      batch_ns += prepare();
      beat();
    }
    total_ns += batch_ns;
  }
  message_ = {};
  synchronise();
  average_phases(total_ns, preparations);
  return elapsed;
}

void Kernel::require(opbench_status status) const {
  if (status == OPBENCH_OK) return;
  const std::string text = read_text(message_);
  throw Fault(status == OPBENCH_UNSUPPORTED ? Status::skipped : Status::failed,
              text.empty() ? "the kernel gave no reason" : text);
}

void Kernel::aim(const Set& set) {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    tensors_[i].dl.data = set.base + placement_.offsets[i];
  }
  if (set.weights != nullptr) {
    for (const auto& [input, offset] : placement_.copied) {
      tensors_[input].dl.data = set.weights + offset;
    }
  }
  call_.set_state = set.state;
}

double Kernel::setup() {
  if (kernel_.setup == nullptr) return 0;
  teardown();
  const auto start = Clock::now();
  set_up_to(placement_.sets);
  return since(start) / static_cast<double>(placement_.sets);
}

void Kernel::set_up_copies() {
  if (set_up_ > 0 && set_up_ < ring_.size()) set_up_to(ring_.size());
}

void Kernel::set_up_to(std::size_t count) {
  while (set_up_ < count) {
    Set& set = ring_[set_up_];
    set.state = nullptr;
    aim(set);
    require(heap::meter(metered_, [&] { return kernel_.setup(&call_, &set.state); }));
    ++set_up_;
    beat();
  }
  synchronise();
}

void Kernel::teardown() {
  while (set_up_ > 0 && kernel_.teardown != nullptr) {
    heap::meter(metered_, [&] { kernel_.teardown(ring_[--set_up_].state); });
  }
  set_up_ = 0;
}

double Kernel::run(std::size_t first, std::size_t calls, bool on_copies) {
  const std::span<const Set> all = ring_;
  const auto ring = on_copies ? all.subspan(placement_.sets) : all.first(placement_.sets);
  const auto call = kernel_.run;
  opbench_status status = OPBENCH_OK;
  std::size_t set = first % ring.size();
  aim(ring[set]);
  const double elapsed = heap::meter(metered_, [&] {
    const auto start = Clock::now();
    if (ring.size() == 1) {
      for (; calls > 0 && status == OPBENCH_OK; --calls) status = call(&call_);
    } else {
      for (; calls > 0 && status == OPBENCH_OK; --calls) {
        aim(ring[set]);
        status = call(&call_);
        if (++set == ring.size()) set = 0;
      }
    }
    return net_since(start);
  });
  require(status);
  return elapsed;
}

void Kernel::swap_in(std::span<Poke> pokes) {
  for (Poke& poke : pokes) {
    std::uint64_t found = 0;
    std::memcpy(&found, shared_ + poke.offset, poke.size);
    if (std::exchange(poke.checked, false) && found != poke.was) poke.bits = found;
    std::memcpy(shared_ + poke.offset, &poke.bits, poke.size);
    poke.bits = found;
  }
  if (!pokes.empty()) poked(pokes);
}

bool Kernel::collects() const {
  // With nothing to copy out, an untimed `collect` could only do the timed call's work. A foreign
  // op's may refuse the case.
  const auto updated = [](const opbench_tensor& output) {
    return (output.flags & written_input) != 0;
  };
  const bool updates_only =
      namespace_of(problem_.raw().op).empty() &&
      std::ranges::all_of(std::span(call_.outputs, call_.output_count), updated);
  const bool in_place_only = placement_.in_place && call_.output_count == 1;
  return kernel_.collect != nullptr && !in_place_only && !updates_only;
}

void Kernel::collect() {
  if (collects()) require(heap::meter(metered_, [&] { return kernel_.collect(&call_); }));
}

double Kernel::time_collect(std::vector<Poke> pokes) {
  if (!collects()) return 0;
  std::erase_if(pokes, [](const Poke& poke) { return !poke.input; });
  std::ranges::reverse(pokes);  // Two may fall on one element.
  swap_in(pokes);
  const auto start = Clock::now();
  collect();
  synchronise();
  const double elapsed = since(start);
  std::ranges::reverse(pokes);
  swap_in(pokes);
  return elapsed;
}

void Kernel::beat() const {
  const std::atomic_ref steps(*reinterpret_cast<std::uint64_t*>(shared_));
  steps.store(steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace opbench::engine
