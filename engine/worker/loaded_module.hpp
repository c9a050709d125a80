// The module that a worker serves, whatever its language. Everything throws Fault.
#pragma once

#include <opbench/device.h>

#include <functional>
#include <memory>

#include "engine/registry/manifest.hpp"
#include "engine/worker/kernel.hpp"
#include "engine/worker/survey.hpp"

namespace opbench::engine {

class LoadedModule {
 public:
  using TakeResult = std::function<void(const opbench_tensor&)>;

  virtual ~LoadedModule() = default;

  virtual const opbench_module& raw() const = 0;
  virtual Manifest manifest() const { return manifest_of(raw()); }
  virtual const opbench_device* device_table() const { return nullptr; }
  /// Whether its kernels' `collect` is opbench's own, so that no work can hide there.
  virtual bool collects_for_kernels() const { return false; }
  /// The source files that it has read. It need not name one twice.
  virtual std::vector<std::string> sources() { return {}; }

  /// Comes before a kernel is prepared for the job.
  virtual void begin(const Job& job) = 0;

  /// These three are as in foreign.h. A traced evaluation may add to the survey.
  virtual std::string schemas() const { return ""; }
  virtual Survey survey(const Signature& /*signature*/) const { return {}; }
  virtual Survey evaluate(const Job& job, const opbench_problem& problem,
                          const TakeResult& take) = 0;
};

/// Throws InputError if the file is not a usable module.
std::unique_ptr<LoadedModule> load_shared_library(const std::filesystem::path& file);

/// A worker's whole life: answers requests for one module until the channel closes.
void serve(const std::function<std::unique_ptr<LoadedModule>()>& load);

}  // namespace opbench::engine
