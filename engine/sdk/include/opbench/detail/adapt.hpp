// Turns C++ callables into the function pointers of an opbench_kernel.
#pragma once

#include <opbench/abi.h>

#include <opbench/detail/guard.hpp>
#include <opbench/views.hpp>
#include <type_traits>

namespace opbench::detail {

template <class Runner>
concept HasSetup = requires(Runner& runner, const Call& call) { runner.setup(call); };

/// Each module has its own copy of CUDA's runtime, so only it can see that its launch failed.
template <class Launches>
void watch_launches([[maybe_unused]] const opbench_call* raw, Launches launches) {
#ifdef __CUDACC__
  if (raw->stream != nullptr) {
    cudaGetLastError();  // An earlier error may have been dealt with.
    launches();
    const cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) return;
    throw std::runtime_error(std::string("CUDA's last error: ") + cudaGetErrorString(error));
  }
#endif
  launches();
}

/// Calls `step(runner, call)`, and passes the buffer set's state too if the runner keeps one.
template <class Runner, class Step>
opbench_status take_step(const opbench_call* raw, Step step) {
  return guard(raw->message, [&] {
    Runner& runner = *static_cast<Runner*>(raw->state);
    const Call call(*raw);
    watch_launches(raw, [&] {
      if constexpr (HasSetup<Runner>) {
        step(runner, call, *static_cast<decltype(runner.setup(call))*>(raw->set_state));
      } else {
        step(runner, call);
      }
    });
  });
}

template <class Runner>
void adapt_runner(opbench_kernel& kernel) {
  kernel.run = [](const opbench_call* raw) {
    return take_step<Runner>(raw, [](Runner& runner, auto&... args) { runner(args...); });
  };
  if constexpr (requires { requires Runner::synchronises; }) {
    kernel.flags |= OPBENCH_KERNEL_SYNCHRONISES;
  }
  if constexpr (requires { &Runner::collect; }) {
    kernel.collect = [](const opbench_call* raw) {
      return take_step<Runner>(raw, [](Runner& runner, auto&... args) { runner.collect(args...); });
    };
  }
  if constexpr (HasSetup<Runner>) {
    using SetState = decltype(std::declval<Runner&>().setup(std::declval<const Call&>()));
    kernel.setup = [](const opbench_call* raw, void** set_state) {
      return guard(raw->message, [&] {
        watch_launches(raw, [&] {
          *set_state = new SetState(static_cast<Runner*>(raw->state)->setup(Call(*raw)));
        });
      });
    };
    kernel.teardown = [](void* set_state) { delete static_cast<SetState*>(set_state); };
  }
}

template <class Prepare>
void adapt_preparer(opbench_kernel& kernel) {
  using Runner = std::invoke_result_t<Prepare&, const Problem&>;
  adapt_runner<Runner>(kernel);
  kernel.prepare = [](void* user, const opbench_problem* raw, void** state,
                      opbench_message* message) {
    return guard(message, [&] {
      *state = new Runner((*static_cast<Prepare*>(user))(Problem(*raw, message)));
    });
  };
  kernel.release = [](void* state) { delete static_cast<Runner*>(state); };
}

}  // namespace opbench::detail
