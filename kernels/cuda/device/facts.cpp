#include "kernels/cuda/device/facts.hpp"

#include <map>
#include <opbench/value.hpp>
#include <string>

#include "kernels/cuda/device/tracer.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace opbench::gpu {
namespace {

std::string dotted(int major, int minor) {
  return std::to_string(major) + "." + std::to_string(minor);
}

std::string version_from(cudaError_t (*ask)(int*)) {
  int version = 0;
  check(ask(&version), "asking for CUDA's version");
  return dotted(version / 1000, version % 1000 / 10);
}

}  // namespace

opbench_device_info facts_of(int ordinal) {
  static cudaDeviceProp properties;
  static std::map<std::string, Value> details;
  static std::vector<opbench_value> listed;

  require_gpu();
  int count = 0;
  check(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
  if (ordinal < 0 || ordinal >= count) {
    throw Unsupported("there is no cuda:" + std::to_string(ordinal) +
                      "; the last GPU here is cuda:" + std::to_string(count - 1));
  }
  check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  const int capability = properties.major * 10 + properties.minor;
  if (capability < std::stoi(OPBENCH_ARCHITECTURES)) {
    throw Unsupported("the kernels were built for a later GPU than the " +
                      std::string(properties.name) +
                      "; configure with -DOPBENCH_CUDA_ARCH=" + std::to_string(capability));
  }
  const auto megahertz = [&](cudaDeviceAttr clock) {
    int kilohertz = 0;
    check(cudaDeviceGetAttribute(&kilohertz, clock, ordinal), "cudaDeviceGetAttribute");
    return std::int64_t{kilohertz / 1000};
  };
  details = {{"driver", version_from(cudaDriverGetVersion)},
             {"runtime", version_from(cudaRuntimeGetVersion)},
             {"compute_capability", dotted(properties.major, properties.minor)},
             {"multiprocessors", std::int64_t{properties.multiProcessorCount}},
             {"clock_mhz", megahertz(cudaDevAttrClockRate)},
             {"memory_clock_mhz", megahertz(cudaDevAttrMemoryClockRate)},
             {"memory_bus_bits", std::int64_t{properties.memoryBusWidth}},
             {"ecc", std::string(properties.ECCEnabled != 0 ? "on" : "off")}};
  int mode = 0;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, ordinal), "cudaDeviceGetAttribute");
  if (mode == cudaComputeModeExclusiveProcess) details["compute_mode"] = std::string("exclusive");
  if (const unsigned version = tracer_version())
    details["tracer"] = "CUPTI " + std::to_string(version);
  listed.clear();
  for (const auto& [name, value] : details) listed.push_back(to_abi(name, value));
  return {properties.name, properties.totalGlobalMem,
          static_cast<std::uint64_t>(properties.l2CacheSize), listed.data(), listed.size()};
}

}  // namespace opbench::gpu
