// The state of this CPU, from two loops in assembly. No compiler, flag or kernel changes them, so
// if they slow, the machine has.
#pragma once

namespace opbench::engine {

struct Pace {
  /// One step in a chain of integer multiplications, which follows the clock alone.
  double step_ns = 0;
  /// A loop that fills the core, in such steps. It rises while another thread shares the core.
  double crowding = 0;
};

/// Takes about 0.15 ms. On a CPU other than x86-64 or AArch64 it gives zeros, which mean unknown.
Pace measure_pace();

}  // namespace opbench::engine
