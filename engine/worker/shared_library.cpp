// A module on the C ABI, in a worker.
#include <dlfcn.h>
#include <opbench/foreign.h>

#include <opbench/from_abi.hpp>

#include "engine/registry/foreign.hpp"
#include "engine/registry/module.hpp"
#include "engine/worker/gpu_device.hpp"
#include "engine/worker/loaded_module.hpp"

namespace opbench::engine {
namespace {

class SharedLibrary final : public LoadedModule {
 public:
  explicit SharedLibrary(const std::filesystem::path& file)
      : file_(std::filesystem::absolute(file)),
        raw_(load_module(file)),
        library_(dlopen(file_.c_str(), RTLD_NOW | RTLD_NOLOAD)) {}

  const opbench_module& raw() const override { return raw_; }
  const opbench_device* device_table() const override { return device_table_of(file_); }

  /// A bare `#pragma omp parallel` would crowd the case's CPUs with a thread for each of the
  /// machine's.
  void begin(const Job& job) override {
    if (void* set = dlsym(library_, "omp_set_num_threads"))
      reinterpret_cast<void (*)(int)>(set)(job.signature.threads);
  }

  std::string schemas() const override { return read_text(table().schemas()); }

  Survey survey(const Signature& signature) const override {
    const AbiProblem problem(signature);
    std::vector<opbench_input_use> uses(signature.inputs.size());
    opbench_survey raw{};
    raw.struct_size = sizeof raw;
    raw.inputs = uses.data();
    const opbench_status status = table().survey(&problem.raw(), &raw);
    if (status == OPBENCH_UNSUPPORTED) throw Fault(Status::skipped, read_text(raw.reason));
    if (status != OPBENCH_OK) {
      const std::string reason = read_text(raw.reason);
      const Schemas known(schemas());
      throw Fault(Status::failed, known.matching(signature.name).empty()
                                      ? known.why_unknown(signature.name)
                                      : reason);
    }
    Survey survey{.data_dependent = raw.data_dependent != 0, .elementwise = raw.elementwise != 0};
    survey.no_reference = read_text(raw.reason);
    if (table().evaluate == nullptr) survey.no_reference = "its library gives no reference";
    for (std::size_t i = 0; i < uses.size(); ++i) {
      const bool no_grad = i < 64 && ((raw.no_grad >> i) & 1) != 0;
      survey.inputs.push_back({uses[i].written != 0, uses[i].low, uses[i].high, no_grad});
    }
    return survey;
  }

  Survey evaluate(const Job& job, const opbench_problem& problem, const TakeResult& take) override {
    opbench_results results{.struct_size = sizeof results,
                            .engine = const_cast<TakeResult*>(&take),
                            .add =
                                [](opbench_results* to, const opbench_tensor* result) {
                                  (*static_cast<const TakeResult*>(to->engine))(*result);
                                },
                            .reason = nullptr};
    const Precision asked = job.evaluation.precision;
    const auto precision = asked == Precision::traced ? Precision::as_given : asked;
    const opbench_status status =
        table().evaluate(&problem, static_cast<std::int32_t>(precision), &results);
    if (status == OPBENCH_OK) return {};
    throw Fault(status == OPBENCH_UNSUPPORTED ? Status::skipped : Status::failed,
                read_text(results.reason));
  }

 private:
  opbench_foreign table() const {
    const auto entry = reinterpret_cast<decltype(&opbench_foreign_entry)>(
        dlsym(library_, "opbench_foreign_entry"));
    const opbench_foreign* raw = entry == nullptr ? nullptr : entry();
    const opbench_foreign table = raw == nullptr ? opbench_foreign{} : read_sized(*raw);
    if (table.schemas == nullptr || table.survey == nullptr) {
      throw Fault(Status::failed,
                  "a module that serves a namespace needs the table in <opbench/foreign.h>");
    }
    return table;
  }

  std::filesystem::path file_;
  opbench_module raw_;
  void* library_;
};

}  // namespace

std::unique_ptr<LoadedModule> load_shared_library(const std::filesystem::path& file) {
  return std::make_unique<SharedLibrary>(file);
}

}  // namespace opbench::engine
