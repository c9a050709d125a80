#include "engine/verify/placement.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "engine/registry/foreign.hpp"

namespace opbench::engine {
namespace {

constexpr std::size_t line = 64;
constexpr std::size_t gpu_alignment = 256;
constexpr std::size_t page = 4096;
constexpr std::size_t guard = 256;
constexpr std::size_t wide_guard = 16384;
constexpr std::size_t longest_lap = 256;
constexpr std::size_t longest_gpu_lap = 32;  // Restoring each set is a launch.

std::size_t divide_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

class Allocator {
 public:
  explicit Allocator(std::size_t alignment) : alignment_(alignment) {}

  /// A load that follows a store 4 KiB away waits for it, so large tensors start at different
  /// places in their pages: inputs in the first quarter, and outputs in the third.
  std::size_t take(std::size_t bytes, bool output) {
    if (bytes > std::size_t{1} << 60 || end_ > std::size_t{1} << 60) {
      throw Unsupported("needs more memory than a process can address");
    }
    std::size_t start = end_ + guard;
    if (bytes >= page / 4) {
      const std::size_t phase = (output ? page / 2 : 0) + ((guard + (taken_ * 320)) % (page / 4));
      start += (page + phase - (start % page)) % page;
    }
    start = divide_up(start, alignment_) * alignment_;
    const std::size_t lines = divide_up(bytes, alignment_) * alignment_;
    end_ = start + lines;
    touched_ += lines;
    ++taken_;
    return start;
  }

  /// An odd number of lines, so that the sets spread evenly over a cache.
  std::size_t set_bytes() const { return (((end_ + guard) / alignment_) | 1) * alignment_; }
  std::size_t touched() const { return std::max(touched_, line); }

 private:
  std::size_t alignment_;
  std::size_t end_ = 0;
  std::size_t touched_ = 0;
  std::size_t taken_ = 0;
};

/// Long jumps, which visit every set and which no prefetcher follows.
std::size_t scattering_step(std::size_t sets) {
  std::size_t step = std::max<std::size_t>(1, sets * 5 / 8);
  while (std::gcd(step, sets) != 1) ++step;
  return step;
}

enum class Role : std::uint8_t { input, output, master };

/// `take(bytes, role, dtype)` gives each tensor's offset.
template <class Take>
Placement one_set(const Signature& signature, std::uint32_t op_flags, Take take) {
  Placement placement;
  placement.in_place = (op_flags & OPBENCH_OP_IN_PLACE) != 0;
  for (const Operand& input : signature.inputs) {
    placement.offsets.push_back(
        take(input.geometry.span_bytes(), Role::input, input.geometry.dtype));
  }
  for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
    const auto& [geometry, argument, flags] = signature.outputs[i];
    const bool is_input = (flags & written_input) != 0 || (placement.in_place && i == 0);
    placement.offsets.push_back(is_input
                                    ? placement.offsets[static_cast<std::size_t>(argument)]
                                    : take(geometry.span_bytes(), Role::output, geometry.dtype));
  }
  if (const std::size_t restored = restored_inputs(signature, op_flags); restored > 0) {
    placement.master_bytes = placement.offsets[restored - 1] - placement.offsets[0] +
                             signature.inputs[restored - 1].geometry.span_bytes();
    placement.master_offset = take(placement.master_bytes, Role::master, f64);
  }
  return placement;
}

}  // namespace

Placement place(const Signature& signature, std::uint32_t op_flags, bool cold,
                const Caches& caches) {
  const bool on_gpu = signature.device != cpu;
  Allocator allocator(on_gpu ? gpu_alignment : line);
  std::size_t touched = 0;
  Placement placement = one_set(signature, op_flags, [&](std::size_t bytes, Role role, DType) {
    const std::size_t offset = allocator.take(bytes, role != Role::input);
    if (role != Role::master) touched = allocator.touched();
    return offset;
  });
  if (restored_inputs(signature, op_flags) > 0) {
    placement.lap = std::clamp<std::size_t>(caches.l1 / 2 / allocator.touched(), 1,
                                            on_gpu ? longest_gpu_lap : longest_lap);
    placement.sets = placement.lap;
  }
  placement.set_bytes = allocator.set_bytes();

  std::size_t elements = 0;
  for (const Operand& input : signature.inputs) {
    elements += static_cast<std::size_t>(input.geometry.elements());
  }
  if ((op_flags & OPBENCH_OP_DATA_DEPENDENT) != 0 && elements > 0) {
    placement.sets = std::clamp(divide_up(distinct_elements, elements), placement.sets, most_sets);
  }
  placement.cools = cold && on_gpu;
  if (cold && !on_gpu) {
    // One more than fills the cache twice over: the set just restored is not the next one used.
    const std::size_t wanted = divide_up(2 * caches.last, touched) + 1;
    placement.sets = std::clamp(wanted, placement.sets, most_sets);
    placement.step = scattering_step(placement.sets);
    if (wanted > most_sets) placement.eviction_bytes = 2 * caches.last;
  }
  return placement;
}

void rotate_weights(Placement& placement, const Work& work, const Caches& caches) {
  Allocator allocator(line);
  std::vector<std::pair<std::size_t, std::size_t>> copied;
  for (const std::size_t input : work.weights) {
    const std::size_t bytes = work.signature.inputs[input].geometry.span_bytes();
    if (bytes == 0 || input < restored_inputs(work.signature, work.flags)) continue;
    copied.emplace_back(input, allocator.take(bytes, false));
  }
  if (copied.empty()) return;
  if (work.signature.device != cpu) {
    placement.cools = work.model_bytes > static_cast<double>(caches.last);
    return;
  }
  // A model that fits in the cache stays there. For one that doesn't, a ring of twice the cache
  // would still be read about 9% faster than memory, and one of four times is within 3%.
  const std::size_t emptying = 2 * caches.last;
  const auto enough = std::isinf(work.model_bytes)
                          ? emptying
                          : static_cast<std::size_t>(
                                std::min(2.0 * static_cast<double>(emptying), work.model_bytes));
  // A lookup reads a few rows of its table.
  const std::size_t touched =
      work.bytes > 0 ? std::min(allocator.touched(), static_cast<std::size_t>(work.bytes))
                     : allocator.touched();
  if (touched >= enough) return;
  if (allocator.touched() < enough) {
    const std::size_t wanted = std::min(divide_up(enough, allocator.touched()), most_sets);
    placement.copies = divide_up(wanted, placement.sets) * placement.sets;
    placement.copy_bytes = allocator.set_bytes();
    placement.copy_step = scattering_step(placement.copies);
    placement.copied = std::move(copied);
  }
  const std::size_t evicting = std::min(enough, emptying);
  if (std::max<std::size_t>(placement.copies, 1) * touched < evicting)
    placement.eviction_bytes = evicting;
}

Placement place_apart(const Signature& signature, std::uint32_t op_flags, PageEdge edge,
                      bool aligned) {
  constexpr std::size_t most_apart = 256;
  if (signature.inputs.size() + signature.outputs.size() > most_apart) {
    return place(signature, op_flags & ~std::uint32_t{OPBENCH_OP_DATA_DEPENDENT}, false, {});
  }
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t zone = std::max(page, wide_guard);
  const std::size_t alignment = signature.device != cpu ? gpu_alignment : line;
  // Offsets count from the end of the header, and pages from its start.
  std::size_t end = Placement::header_bytes;
  const auto next_edge = [&](std::size_t at) { return divide_up(at, page) * page; };
  Placement placement = one_set(signature, op_flags, [&](std::size_t bytes, Role, DType dtype) {
    if (aligned) bytes = divide_up(bytes, alignment) * alignment;
    std::size_t start = next_edge(end) + zone;
    start += edge == PageEdge::end ? next_edge(bytes) - bytes : aligned ? 0 : size_of(dtype);
    end = start + bytes;
    return start - Placement::header_bytes;
  });
  placement.set_bytes = next_edge(end) + zone - Placement::header_bytes;
  return placement;
}

}  // namespace opbench::engine
