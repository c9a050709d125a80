#include "engine/worker/fences.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace opbench::engine {
namespace {

std::span<std::byte> watched;
std::atomic<std::byte*> first_touch;
struct sigaction earlier_action;
const auto page_size = static_cast<std::size_t>(getpagesize());

void on_touch(int /*signal*/, siginfo_t* info, void* /*context*/) {
  auto* address = static_cast<std::byte*>(info->si_addr);
  const auto offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(watched.data());
  if (info->si_code != SEGV_ACCERR || offset >= watched.size() ||
      mprotect(address - (offset % page_size), page_size, PROT_READ | PROT_WRITE) != 0) {
    sigaction(SIGSEGV, &earlier_action, nullptr);  // A real fault comes again as this returns.
    if (info->si_code <= 0) raise(SIGSEGV);
    return;
  }
  std::byte* none = nullptr;
  first_touch.compare_exchange_strong(none, address);
}

}  // namespace

Fences::Fences(const Job& job, std::span<std::byte> memory)
    : memory_(memory), buffers_end_(job.placement.bytes()) {
  const Placement& placement = job.placement;
  const Signature& signature = job.signature;
  for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
    const bool input = i < signature.inputs.size();
    const std::size_t number = input ? i : i - signature.inputs.size();
    const std::size_t begin = placement.set_at(0) + placement.offsets[i];
    const Geometry& geometry = (input ? signature.inputs : signature.outputs)[number].geometry;
    tensors_.push_back({{begin, begin + geometry.span_bytes()},
                        fmt::format("{} {}", input ? "input" : "output", number)});
  }
  std::vector<Extent> open{{0, placement.fenced ? Placement::header_bytes : buffers_end_}};
  if (placement.fenced) {
    for (const Occupant& tensor : tensors_) open.push_back(tensor.extent);
    const std::size_t master = placement.set_at(0) + placement.master_offset;
    if (placement.master_bytes > 0) {
      open.push_back({master, master + placement.master_bytes});
      // Several inputs are restored by one copy, which crosses the gaps between them.
      const std::size_t restored = tensors_.front().extent.begin;
      open.push_back({restored, restored + placement.master_bytes});
    }
  }
  open.push_back({memory.size(), memory.size()});
  std::ranges::sort(open);
  for (std::size_t i = 1; i < open.size(); ++i) {
    open[i].end = std::max(open[i].end, open[i - 1].end);
    const std::size_t begin = (open[i - 1].end + page_size - 1) / page_size * page_size;
    const std::size_t end = open[i].begin / page_size * page_size;
    if (begin < end) mprotect(&memory[begin], end - begin, PROT_NONE);
  }
  watched = memory;
  first_touch = nullptr;
  struct sigaction action{};
  action.sa_sigaction = on_touch;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_action);
}

Fences::~Fences() {
  sigaction(SIGSEGV, &earlier_action, nullptr);
  watched = {};
}

void Fences::require_untouched() const {
  const std::byte* address = first_touch.exchange(nullptr);
  if (address == nullptr) return;
  const auto at = static_cast<std::size_t>(address - memory_.data());
  const auto distance = [&](const Occupant& tensor) {
    return at < tensor.extent.begin ? tensor.extent.begin - at
                                    : at - std::min(at, tensor.extent.end);
  };
  const Occupant& nearest = *std::ranges::min_element(tensors_, {}, distance);
  // Among the buffers, opbench finds a write by its mark, and says so instead.
  throw Fault(
      Status::wrong,
      fmt::format("{} outside {}, {} bytes {}", at < buffers_end_ ? "read" : "read or wrote",
                  nearest.name, distance(nearest),
                  at < nearest.extent.begin ? "before its start" : "past its end"));
}

}  // namespace opbench::engine
