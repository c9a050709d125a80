// What a kernel sees of the fake GPU, through `call.stream`.
#pragma once

#include <cstddef>
#include <functional>

namespace opbench::test {

class FakeGpu {
 public:
  enum class Stream { given, other };

  /// What the host's clock gains with each launch, and the device's with each mark.
  static constexpr double launch_ns = 5000;
  static constexpr double mark_ns = 1000;
  /// A kernel that follows a cooling of the cache takes this many times as long.
  static constexpr double cold_factor = 3;
  /// The launches that a held stream takes before the host must wait.
  static constexpr std::size_t queue_depth = 1000;

  /// `effect` happens when the work ends, and not before somebody waits for that.
  virtual void launch(Stream stream, double ns, std::function<void()> effect) = 0;
  virtual void wait(Stream stream) = 0;
  /// For effects: where the host can reach device memory. Throws for any other address.
  virtual void* reach(const void* device_address) = 0;
  /// Allocates device memory, and frees it again.
  virtual void borrow(std::size_t bytes) = 0;

  double clock_mhz = 1800;  ///< The highest is 2,000.
  std::size_t transferred_bytes = 0;
  std::size_t waits = 0;
  std::size_t holds_given_up = 0;

 protected:
  ~FakeGpu() = default;
};

}  // namespace opbench::test
