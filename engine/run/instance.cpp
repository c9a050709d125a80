#include "engine/run/instance.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

#include "engine/registry/abi_reading.hpp"
#include "engine/registry/manifest.hpp"

namespace opbench::engine {
namespace {

using Clock = std::chrono::steady_clock;

double since(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

bool all_contiguous(const Signature& signature) {
  const auto plain = [](const Operand& operand) { return operand.has(OPBENCH_TENSOR_CONTIGUOUS); };
  return std::ranges::all_of(signature.inputs, plain) &&
         std::ranges::all_of(signature.outputs, plain);
}

}  // namespace

double clock_cost() {
  // Some clocks tick more slowly than they can be read, so single readings would say zero.
  constexpr int readings = 32;
  double least = INFINITY;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const auto start = Clock::now();
    for (int i = 1; i < readings; ++i) static_cast<void>(Clock::now());
    least = std::min(least, since(start) / readings);
  }
  return least;
}

Instance::Instance(const opbench_module& module, const Job& job, std::byte* memory)
    : placement_(job.placement),
      memory_(memory),
      problem_(job.signature, job.knobs, job.seed),
      tensors_(problem_.tensors()) {
  const Signature& signature = job.signature;
  call_ = {.struct_size = sizeof call_,
           .inputs = tensors_.data(),
           .input_count = signature.inputs.size(),
           .outputs = tensors_.data() + signature.inputs.size(),
           .output_count = signature.outputs.size(),
           .state = nullptr,
           .set_state = nullptr,
           .stream = nullptr,
           .message = &message_};
  for (std::size_t i = 0; i < placement_.sets; ++i)
    ring_.push_back({memory + placement_.set_at(i)});

  std::string refusal = "has no kernel for this case";
  for (const opbench_kernel* raw : std::span(module.kernels, module.kernel_count)) {
    const opbench_kernel kernel = read_sized(*raw);
    if (!info_of(kernel).serves(signature.op, signature.device, signature.pass, signature.dtype)) {
      continue;
    }
    if ((kernel.flags & OPBENCH_KERNEL_STRIDED) == 0 && !all_contiguous(signature)) {
      refusal = "the kernel takes contiguous tensors only";
      continue;
    }
    try {
      prepare(kernel);
      return;
    } catch (const Fault& fault) {
      if (fault.status != Status::skipped) throw;
      refusal = fault.what();
    }
  }
  throw Fault(Status::skipped, refusal);
}

Instance::~Instance() {
  teardown();
  if (kernel_.prepare != nullptr && kernel_.release != nullptr) kernel_.release(call_.state);
}

void Instance::prepare(const opbench_kernel& kernel) {
  call_.state = kernel.user;
  if (kernel.prepare != nullptr) {
    message_ = {};
    const auto start = Clock::now();
    require(kernel.prepare(kernel.user, &problem_.raw(), &call_.state, &message_));
    prepare_ns_ = since(start);
    note_.assign(message_.text, strnlen(message_.text, sizeof message_.text));
    message_ = {};
  }
  kernel_ = kernel;
}

void Instance::require(opbench_status status) const {
  if (status == OPBENCH_OK) return;
  const std::string text(message_.text, strnlen(message_.text, sizeof message_.text));
  throw Fault(status == OPBENCH_UNSUPPORTED ? Status::skipped : Status::failed,
              text.empty() ? "the kernel gave no reason" : text);
}

void Instance::aim(const Set& set) {
  for (std::size_t i = 0; i < tensors_.size(); ++i) {
    tensors_[i].dl.data = set.base + placement_.offsets[i];
  }
  call_.set_state = set.state;
}

double Instance::setup() {
  if (kernel_.setup == nullptr) return 0;
  teardown();
  const auto start = Clock::now();
  for (Set& set : ring_) {
    set.state = nullptr;
    aim(set);
    require(kernel_.setup(&call_, &set.state));
    ++set_up_;
    beat();
  }
  return since(start) / static_cast<double>(ring_.size());
}

void Instance::teardown() {
  while (set_up_ > 0 && kernel_.teardown != nullptr) kernel_.teardown(ring_[--set_up_].state);
  set_up_ = 0;
}

void Instance::restore() {
  // Given a large block, memcpy would write around the caches.
  constexpr std::size_t piece = 1536;
  const std::size_t bytes = placement_.master_bytes;
  for (; used_ > 0; --used_) {
    std::byte* base = ring_[(next_ + ring_.size() - used_) % ring_.size()].base;
    for (std::size_t at = 0; at < bytes; at += piece) {
      std::memcpy(base + placement_.offsets[0] + at, base + placement_.master_offset + at,
                  std::min(piece, bytes - at));
    }
  }
}

void Instance::evict() const {
  const volatile std::byte* zone = memory_ + placement_.ring_end();
  for (std::size_t at = 0; at < placement_.eviction_bytes; at += 64) {
    [[maybe_unused]] const std::byte read = zone[at];
  }
}

/// Leaves the old value in the poke.
void Instance::swap_in(Poke& poke) {
  auto* bits = reinterpret_cast<std::byte*>(&poke.bits);
  std::swap_ranges(bits, bits + poke.size, memory_ + poke.offset);
}

void Instance::beat() const {
  const std::atomic_ref steps(*reinterpret_cast<std::uint64_t*>(memory_));
  steps.store(steps.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

double Instance::time_lap(std::size_t calls) {
  const auto run = kernel_.run;
  opbench_status status = OPBENCH_OK;
  aim(ring_[next_]);
  const auto start = Clock::now();
  if (ring_.size() == 1) {
    for (; calls > 0 && status == OPBENCH_OK; --calls) status = run(&call_);
  } else {
    for (; calls > 0 && status == OPBENCH_OK; --calls) {
      aim(ring_[next_]);
      status = run(&call_);
      if (++next_ == ring_.size()) next_ = 0;
    }
  }
  const double elapsed = since(start);
  require(status);
  return std::max(elapsed - clock_ns_, 0.0);
}

/// A batch is timed in laps if anything untimed must happen between its calls.
double Instance::time_batch(std::int64_t calls) {
  double elapsed = 0;
  for (auto left = static_cast<std::size_t>(calls); left > 0;) {
    std::size_t lap = left;
    if (placement_.master_bytes > 0) {
      restore();
      lap = std::min(lap, placement_.lap);
    }
    if (placement_.eviction_bytes > 0) {
      if (next_ == 0) evict();
      lap = std::min(lap, ring_.size() - next_);
    }
    elapsed += time_lap(lap);
    if (placement_.master_bytes > 0) used_ = lap;
    left -= lap;
    beat();
  }
  return elapsed;
}

std::vector<double> Instance::call(const Calls& calls) {
  next_ = calls.first % ring_.size();
  // Another worker may have made the calls before these.
  used_ = placement_.master_bytes > 0 ? placement_.lap : 0;
  std::vector<Poke> pokes = calls.pokes;
  std::vector<double> elapsed(calls.batches.size());
  for (std::size_t i = 0; i < elapsed.size(); ++i) {
    if (i + 1 == elapsed.size()) {
      restore();
      for (Poke& poke : pokes) swap_in(poke);
    }
    elapsed[i] = time_batch(calls.batches[i]);
  }
  if (!calls.collect) return elapsed;
  elapsed.push_back(0);
  const bool in_place_only = placement_.in_place && call_.output_count == 1;
  if (kernel_.collect != nullptr && !in_place_only) {
    std::erase_if(pokes, [](const Poke& poke) { return !poke.input; });
    std::ranges::for_each(pokes.rbegin(), pokes.rend(), [&](Poke& poke) { swap_in(poke); });
    const auto start = Clock::now();
    require(kernel_.collect(&call_));
    elapsed.back() = since(start);
    for (Poke& poke : pokes) swap_in(poke);
  }
  return elapsed;
}

}  // namespace opbench::engine
