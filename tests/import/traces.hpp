// Small traces, written as PyTorch's profiler writes them.
#pragma once

#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "engine/core/geometry.hpp"

namespace opbench::test {

/// One argument's four columns, as JSON.
struct Argument {
  std::string dims = "[]";
  std::string strides = "[]";
  std::string type{};
  std::string value{};
};

inline std::string json_of(const auto& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

inline Argument tensor(const Shape& shape, const char* type = "float") {
  return {json_of(shape), json_of(strides_for(shape, Layout::contiguous)), type};
}
inline Argument strided(const Shape& shape, const Shape& strides) {
  return {json_of(shape), json_of(strides), "float"};
}
inline Argument value(const std::string& text) {
  return {.type = text.starts_with('[') ? "ScalarList" : "Scalar", .value = text};
}
inline Argument tensors(const std::vector<Shape>& shapes) {
  std::vector<std::string> dims;
  std::vector<std::string> strides;
  for (const Shape& shape : shapes) {
    dims.push_back(tensor(shape).dims);
    strides.push_back(tensor(shape).strides);
  }
  return {json_of(dims), json_of(strides), "TensorList"};
}
inline const Argument none;

struct Call {
  std::string name;
  std::vector<Argument> arguments{};
  std::vector<Call> inner{};
  int sequence = -1;
  int own_us = 10;
};

/// Autograd's engine running a node that makes these calls, and then those `after` it.
inline Call node(const std::string& name, int sequence, const std::vector<Call>& calls,
                 std::vector<Call> after = {}) {
  after.insert(after.begin(), {name, {}, calls, sequence, 0});
  return {"autograd::engine::evaluate_function: " + name, {}, after, sequence, 0};
}

struct Recording {
  std::vector<std::string> events;
  int now = 1000;
  int thread = 1;
  int forward_thread = 1;
  int ids = 0;

  void add_event(const std::string& kind, const std::string& name, int start, int length,
                 const std::string& args = "") {
    events.push_back(fmt::format(
        R"({{"ph": "X", "cat": "{}", "name": "{}", "pid": 7, "tid": {}, "ts": {}.125, "dur": {},)"
        R"( "args": {{{}}}}})",
        kind, name, thread, start, length, args));
  }

  /// Inner calls start with the outer one, so only their ends and ids tell them apart.
  void add(const Call& call) {
    const int start = now;
    const int id = ++ids;
    for (const Call& inner : call.inner) add(inner);
    now += call.own_us;
    const auto column = [&](std::string Argument::* field, const char* quote) {
      std::vector<std::string> items;
      items.reserve(call.arguments.size());
      for (const Argument& argument : call.arguments)
        items.push_back(quote + argument.*field + quote);
      return json_of(items);
    };
    std::string args = fmt::format(
        R"("External id": {}, "Concrete Inputs": {}, "Input type": {}, "Input Strides": {},)"
        R"( "Input Dims": {})",
        id, column(&Argument::value, "\""), column(&Argument::type, "\""),
        column(&Argument::strides, ""), column(&Argument::dims, ""));
    if (call.sequence >= 0) {
      args += fmt::format(R"(, "Sequence number": {}, "Fwd thread id": {})", call.sequence,
                          call.name.starts_with("aten::") ? 0 : forward_thread);
    }
    add_event("cpu_op", call.name, start, now - start, args);
  }

  void add(const std::vector<Call>& calls) {
    for (const Call& call : calls) add(call);
  }

  void add_step(const std::vector<Call>& calls) {
    const int start = now;
    add(calls);
    add_event("user_annotation", fmt::format("ProfilerStep#{}", start), start, ++now - start);
    ++now;
  }

  std::string text() const {
    return fmt::format(
        "{{\"schemaVersion\": 1, \"traceEvents\": [\n{}\n], \"traceName\": \"t\"}}\n",
        fmt::join(events, ",\n"));
  }
};

}  // namespace opbench::test
