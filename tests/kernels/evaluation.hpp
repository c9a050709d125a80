// One case's tensors, with its reference and its built-in kernel at hand.
#pragma once

#include <sys/mman.h>

#include <numeric>
#include <opbench/element.hpp>
#include <opbench/op.hpp>

#include "engine/data/fill.hpp"
#include "engine/registry/foreign.hpp"
#include "engine/registry/manifest.hpp"
#include "engine/verify/caller.hpp"
#include "engine/verify/compare.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"

namespace opbench::test {

using namespace engine;

/// One call of the built-in kernel, with its tensors open to view. Untouched pages cost nothing.
class Evaluation {
 public:
  explicit Evaluation(const Case& c, bool fill = true)
      : work_(c.op->plan(c)), problem_(work_.signature) {
    const Signature& signature = work_.signature;
    auto tensor = problem_.tensors().begin();
    for (const auto* operands : {&signature.inputs, &signature.outputs}) {
      for (const Operand& operand : *operands) {
        (tensor++)->dl.data = allocate(operand.geometry.span_bytes() + 1);
      }
    }
    for (std::size_t i = 0; fill && i < signature.inputs.size(); ++i) {
      fill_tensor(static_cast<std::byte*>(problem_.tensors()[i].dl.data),
                  signature.inputs[i].geometry, work_.fills[i], i + 1);
    }
  }

  /// The kernel changes a copy of each input that it updates, which is that output.
  Evaluation& run() {
    const opbench_problem& problem = problem_.raw();
    std::vector inputs(problem.inputs, problem.inputs + problem.input_count);
    for (std::size_t i = 0; const Operand& operand : work_.signature.outputs) {
      void* copy = problem.outputs[i].dl.data;
      if ((i++ == 0 && work_.has(OPBENCH_OP_IN_PLACE)) || operand.has(written_input)) {
        void*& data = inputs.at(operand.argument).dl.data;
        data = std::memcpy(copy, data, operand.geometry.span_bytes());
      }
    }
    const std::span kernels(eigen().kernels, eigen().kernel_count);
    const opbench_kernel& kernel = **std::ranges::find_if(kernels, [&](const opbench_kernel* k) {
      return info_of(*k).serves(work_.op->name, cpu, work_.signature.pass, work_.signature.dtype);
    });
    opbench_message message{};
    opbench_call call{sizeof call,
                      inputs.data(),
                      problem.input_count,
                      problem.outputs,
                      problem.output_count,
                      nullptr,
                      nullptr,
                      nullptr,
                      &message};
    REQUIRE(kernel.prepare(kernel.user, &problem, &call.state, &message) == OPBENCH_OK);
    if (kernel.setup != nullptr) REQUIRE(kernel.setup(&call, &call.set_state) == OPBENCH_OK);
    CHECK(kernel.run(&call) == OPBENCH_OK);
    if (kernel.setup != nullptr) kernel.teardown(call.set_state);
    kernel.release(call.state);
    return *this;
  }

  const opbench_problem& problem() const { return problem_.raw(); }
  const Work& work() const { return work_; }
  Tensor input(std::size_t i = 0) const { return Tensor(problem_.raw().inputs[i]); }
  Tensor output(std::size_t i = 0) const { return Tensor(problem_.raw().outputs[i]); }

  std::vector<double> results(std::size_t of = 0) const {
    std::vector<double> values(output(of).elements());
    for (std::int64_t i = 0; double& value : values)
      value = static_cast<double>(output(of).at(i++));
    return values;
  }

  Expected reference(std::int64_t index, std::size_t of = 0) const {
    const opbench_op& op = work_.op->raw();
    Expected expected{};
    opbench_message message{};
    op.reference(op.user, &problem_.raw(), of, &index, 1, &expected, &message);
    return expected;
  }

  std::vector<Expected> references(std::size_t of = 0) const {
    const opbench_op& op = work_.op->raw();
    std::vector<std::int64_t> indices(output(of).elements());
    std::iota(indices.begin(), indices.end(), 0);
    std::vector<Expected> expected(indices.size());
    opbench_message message{};
    op.reference(op.user, &problem_.raw(), of, indices.data(), indices.size(), expected.data(),
                 &message);
    return expected;
  }

  bool accepted() const {
    try {
      if (work_.op->raw().validate != nullptr) {
        validate_outputs(work_, problem_.raw());
      } else {
        compare_outputs(work_, problem_.raw(), 1);
      }
      return true;
    } catch (const Fault&) {
      return false;
    }
  }

 private:
  void* allocate(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    memory_.emplace_back(memory, [bytes](void* start) { munmap(start, bytes); });
    return memory;
  }

  Work work_;
  AbiProblem problem_;
  std::vector<std::shared_ptr<void>> memory_;
};

inline void put(const Tensor& tensor, std::int64_t index, long double value) {
  with_any_type(tensor.dtype(),
                [&]<class T>(T) { tensor.data<T>()[tensor.offset(index)] = narrow<T>(value); });
}

inline Case case_of(const std::string& op, const std::vector<double>& x,
                    const std::string& keys = "dtypes: f32") {
  Case c = cases_of(fmt::format("ops: {}, inputs: [[{}]], {}", op, x.size(), keys)).at(0);
  c.inputs[0].fill = repeating(x);
  return c;
}

/// Each spec entry must be refused, with a message that holds its reason.
inline void check_refusals(const std::vector<std::pair<std::string, std::string>>& entries) {
  for (const auto& [entry, reason] : entries) {
    const std::string refusal = cases_of(entry).at(0).refusal;
    INFO(entry << ": " << refusal);
    CHECK(refusal.find(reason) != std::string::npos);
  }
}

/// As text, so that NaN equals NaN and -0 differs from 0.
inline std::string text_of(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text += std::isnan(value) ? "nan " : fmt::format("{} ", value);
  return text;
}

}  // namespace opbench::test
