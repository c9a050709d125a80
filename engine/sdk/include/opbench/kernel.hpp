// The one header that a C++ plugin needs.
#pragma once

#include <opbench/abi.h>

#include <list>
#include <map>
#include <memory>
#include <opbench/detail/adapt.hpp>
#include <opbench/dtype.hpp>
#include <opbench/op.hpp>
#include <opbench/value.hpp>
#include <opbench/views.hpp>

namespace opbench {

/// Collects a module's kernels, ops and knobs. OPBENCH_BACKEND makes one.
class Backend {
 public:
  Backend(const char* name, void (*describe)(Backend&)) {
    details_["compiler"] = std::string(__VERSION__);
    opbench_message message{};
    if (detail::guard(&message, [&] { describe(*this); }) != OPBENCH_OK) {
      unavailable_ = message.text;
    }
    publish(name);
  }
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  /// Registers a kernel, in one of two forms.
  ///
  /// Short: `f(const Call&)` is the timed call, and gets contiguous tensors only.
  ///
  /// Prepared: `f(const Problem&)` runs untimed, sees any layout, and returns a runner, whose
  /// `operator()(const Call&)` is timed. A runner may have `State setup(const Call&)` and
  /// `collect(const Call&)`; with `setup`, the other two take a `State&` after the call.
  template <class F>
  void add(std::string op, Device device, DTypes dtypes, F f, Pass pass = Pass::forward) {
    auto callable = std::make_shared<F>(std::move(f));
    Entry& entry = kernels_.emplace_back(Entry{std::move(op), callable, {}});
    entry.raw.struct_size = sizeof entry.raw;
    entry.raw.op = entry.op.c_str();
    entry.raw.device = static_cast<std::int32_t>(device);
    entry.raw.pass = static_cast<std::int32_t>(pass);
    entry.raw.dtypes = dtypes.bits;
    entry.raw.user = callable.get();
    if constexpr (std::is_invocable_v<F&, const Call&> || detail::HasSetup<F>) {
      detail::adapt_runner<F>(entry.raw);
    } else {
      entry.raw.flags = OPBENCH_KERNEL_STRIDED;
      detail::adapt_preparer<F>(entry.raw);
    }
  }

  void define(OpDefinition op) { ops_.emplace_back(std::move(op)); }
  void knob(Parameter knob) { knobs_.push_back(std::move(knob)); }
  void version(std::string text) { version_ = std::move(text); }
  /// Records a fact, such as a library's version, in every result's context.
  void record(const std::string& name, std::string text) { details_[name] = std::move(text); }

  const opbench_module* module() const { return &raw_; }

 private:
  struct Entry {
    std::string op;
    std::shared_ptr<void> callable;
    opbench_kernel raw;
  };

  void publish(const char* name) {
    for (const Entry& entry : kernels_) raw_kernels_.push_back(&entry.raw);
    for (const detail::AdaptedOp& op : ops_) raw_ops_.push_back(&op.raw());
    for (const Parameter& knob : knobs_) raw_knobs_.push_back(to_abi(knob));
    for (const auto& [key, text] : details_) raw_details_.push_back(to_abi(key, text));
    raw_ = {.abi_version = OPBENCH_ABI_VERSION,
            .struct_size = sizeof raw_,
            .name = name,
            .version = version_.c_str(),
            .unavailable = unavailable_.empty() ? nullptr : unavailable_.c_str(),
            .kernels = raw_kernels_.data(),
            .kernel_count = raw_kernels_.size(),
            .ops = raw_ops_.data(),
            .op_count = raw_ops_.size(),
            .knobs = raw_knobs_.data(),
            .knob_count = raw_knobs_.size(),
            .details = raw_details_.data(),
            .detail_count = raw_details_.size()};
  }

  std::string version_;
  std::string unavailable_;
  std::list<Entry> kernels_;
  std::list<detail::AdaptedOp> ops_;
  std::vector<Parameter> knobs_;
  std::map<std::string, Value> details_;
  std::vector<const opbench_kernel*> raw_kernels_;
  std::vector<const opbench_op*> raw_ops_;
  std::vector<opbench_parameter> raw_knobs_;
  std::vector<opbench_value> raw_details_;
  opbench_module raw_{};
};

}  // namespace opbench

/// Opens the function that fills in a module's back end. Use it once in a module. If the function
/// throws, the back end is listed as unavailable, with that reason.
#define OPBENCH_BACKEND(name, backend)                               \
  static void opbench_describe_backend(::opbench::Backend&);         \
  extern "C" const opbench_module* opbench_module_entry() {          \
    static ::opbench::Backend made(#name, opbench_describe_backend); \
    return made.module();                                            \
  }                                                                  \
  static void opbench_describe_backend(::opbench::Backend&(backend))
