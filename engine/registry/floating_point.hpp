// Keeps a plugin from changing how this process rounds.
#pragma once

#include <cfenv>

namespace opbench::engine {

/// Puts the floating-point environment back as it ends. Merely loading a library that was linked
/// with -ffast-math makes the CPU take denormals for zeros, and the checker would go blind to them.
class FloatingPointGuard {
 public:
  explicit FloatingPointGuard(bool needed = true)
      : saved_(needed && std::fegetenv(&before_) == 0) {}
  FloatingPointGuard(const FloatingPointGuard&) = delete;
  FloatingPointGuard& operator=(const FloatingPointGuard&) = delete;
  ~FloatingPointGuard() {
    if (saved_) std::fesetenv(&before_);
  }

 private:
  std::fenv_t before_{};
  bool saved_;
};

}  // namespace opbench::engine
