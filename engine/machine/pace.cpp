// Stored results hold these loops' times, so the loops must never change.
#include "engine/machine/pace.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace opbench::engine {

#if defined(__x86_64__) || defined(__aarch64__)
namespace {

constexpr int steps_a_lap = 64;

void multiply(std::uint64_t laps) {
  std::uint64_t x = 3;
#ifdef __x86_64__
  asm volatile("1: .rept 64\n imul %0, %0\n .endr\n dec %1\n jnz 1b"
               : "+r"(x), "+r"(laps)
               :
               : "cc");
#else
  asm volatile("1: .rept 64\n mul %0, %0, %0\n .endr\n subs %1, %1, 1\n b.ne 1b"
               : "+r"(x), "+r"(laps)
               :
               : "cc");
#endif
}

/// Six additions and two loads that wait for none of the others.
void fill_the_core(std::uint64_t laps) {
#ifdef __x86_64__
  asm volatile(
      ".p2align 6\n 1: .rept 4\n"
      ".irp r, r8, r9, r10, r11, rsi, rdi\n add %%rax, %%\\r\n .endr\n"
      "mov (%%rsp), %%rdx\n mov 8(%%rsp), %%rdx\n"
      ".endr\n dec %0\n jnz 1b"
      : "+c"(laps)
      :
      : "cc", "r8", "r9", "r10", "r11", "rsi", "rdi", "rdx");
#else
  asm volatile(
      ".p2align 6\n 1: .rept 4\n"
      ".irp r, x9, x10, x11, x12, x13, x14\n add \\r, \\r, x8\n .endr\n"
      "ldr x15, [sp]\n ldr x15, [sp, 8]\n"
      ".endr\n subs %0, %0, 1\n b.ne 1b"
      : "+r"(laps)
      :
      : "cc", "x9", "x10", "x11", "x12", "x13", "x14", "x15");
#endif
}

/// The nanoseconds of a lap in each attempt, fastest first.
template <std::size_t Attempts>
std::array<double, Attempts> time_laps(void (*loop)(std::uint64_t), int laps) {
  std::array<double, Attempts> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    loop(laps);
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    time = took.count() / laps;
  }
  std::ranges::sort(times);
  return times;
}

}  // namespace

Pace measure_pace() {
  const double typical_lap_ns = time_laps<9>(fill_the_core, 4000)[4];
  const double step_ns = time_laps<3>(multiply, 400)[0] / steps_a_lap;
  return {.step_ns = step_ns, .crowding = typical_lap_ns / step_ns};
}
#else
Pace measure_pace() { return {}; }
#endif

}  // namespace opbench::engine
