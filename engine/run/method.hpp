// How a case is checked and timed. It is chosen once, and each round follows it.
#pragma once

#include "engine/registry/op.hpp"

namespace opbench::engine {

struct Method {
  enum class Timed : std::uint8_t { calls, preparations };
  enum class Checked : std::uint8_t {
    fully,
    for_harm,  ///< The op is a function that gives no reference.
    never      ///< In the compile pass only: its GPU is absent, so it cannot be called.
  };

  Method(const Case& c, const Work& work, bool has_gpu)
      : timed(c.pass == Pass::compile ? Timed::preparations : Timed::calls),
        checked(c.device != cpu && !has_gpu   ? Checked::never
                : work.oracle == Oracle::none ? Checked::for_harm
                                              : Checked::fully),
        cache(timed == Timed::calls ? c.cache : Cache::hot),
        on_gpu(c.device != cpu && has_gpu),
        has_limit(timed == Timed::calls && checked == Checked::fully && !c.op->is_function()) {}

  Timed timed;
  Checked checked;
  Cache cache;
  bool on_gpu;  ///< Each back end then has memory of its own.
  /// The machine's limits say something of its time. A function's bytes and FLOPs are a guess.
  bool has_limit;
};

}  // namespace opbench::engine
