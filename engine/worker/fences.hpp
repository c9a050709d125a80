// Closes the pages round a case's tensors, so that a kernel which strays into them is seen.
#pragma once

#include <csignal>

#include "engine/worker/kernel.hpp"

namespace opbench::engine {

/// A touch opens its page and the kernel goes on, so the worker survives. One exists at a time.
class Fences {
 public:
  /// Closes the memory past the job's buffers and, if they are `fenced`, that between them. The
  /// pages stay closed until the memory is unmapped.
  Fences(const Job& job, std::span<std::byte> memory);
  Fences(const Fences&) = delete;
  Fences& operator=(const Fences&) = delete;
  ~Fences();

  /// Throws Fault if a closed page has been touched since the last call of this.
  void require_untouched() const;

 private:
  struct Occupant {
    Extent extent;
    std::string name;
  };

  std::span<std::byte> memory_;
  std::size_t buffers_end_;
  std::vector<Occupant> tensors_;
};

}  // namespace opbench::engine
