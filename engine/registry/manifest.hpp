// What a module offers, as plain values.
#pragma once

#include <opbench/abi.h>

#include "engine/machine/gpu.hpp"
#include "engine/registry/op.hpp"

namespace opbench::engine {

/// A kernel for this op serves all but foreign ones, or declines them as it is prepared.
inline constexpr const char* every_op = "*";

struct KernelInfo {
  std::string op;
  Device device = cpu;
  Pass pass = Pass::forward;
  DTypes dtypes;

  bool serves(std::string_view name, Device on, Pass wanted, DType dtype) const {
    return op == name && device == on && pass == wanted && dtypes.contains(dtype);
  }
};

struct Manifest {
  std::string name;
  std::string version;
  std::string unavailable;  ///< Why the back end cannot run here, if it cannot.
  std::vector<KernelInfo> kernels;
  std::vector<std::string> ops;   ///< Those that it defines.
  std::vector<OpInfo> functions;  ///< Those of them that are defined in Python.
  bool untimed = false;           ///< Its kernels run in an interpreter, where time means nothing.
  std::vector<Parameter> knobs;
  Values details;
  std::vector<Gpu> gpus;  ///< The one that was asked for, if this module drives it.
};

KernelInfo info_of(const opbench_kernel& kernel);
Manifest manifest_of(const opbench_module& module);

}  // namespace opbench::engine
