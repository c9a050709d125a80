#include "engine/python/messages.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <opbench/from_abi.hpp>

#include "engine/core/names.hpp"

namespace opbench::engine::python {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no infinity, so a real number crosses as {"": "1.5"}.
Json to_json(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else if constexpr (std::is_same_v<T, double>) {
          return Json::object({{"", fmt::format("{}", held)}});
        } else {
          return held;
        }
      },
      value);
}

Value to_value(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<std::int64_t>();
  if (json.is_object()) return std::strtod(json.at("").get<std::string>().c_str(), nullptr);
  if (json.is_array()) return json.get<Shape>();
  return json.is_string() ? Value(json.get<std::string>()) : Value();
}

Json values_json(std::span<const opbench_value> values) {
  Json map = Json::object();
  for (const opbench_value& value : values) map[value.name] = to_json(from_abi(value));
  return map;
}

Json tensors_json(std::span<const opbench_tensor> tensors) {
  Json list = Json::array();
  for (const opbench_tensor& raw : tensors) {
    const Tensor tensor(raw);
    list.push_back({{"dtype", name_of(tensor.dtype())},
                    {"shape", Shape(tensor.shape().begin(), tensor.shape().end())},
                    {"strides", Shape(tensor.strides().begin(), tensor.strides().end())},
                    {"argument", raw.argument},
                    {"absent", tensor.absent()},
                    {"constant", tensor.constant()},
                    {"no_grad", (raw.flags & OPBENCH_TENSOR_NO_GRAD) != 0},
                    {"in_list", tensor.in_list()},
                    {"gradient", tensor.is_gradient()},
                    {"raw", reinterpret_cast<std::uintptr_t>(&raw)},
                    {"data", reinterpret_cast<std::uintptr_t>(raw.dl.data)}});
  }
  return list;
}

DType read_dtype(const std::string& word) {
  if (const auto dtype = parse_dtype(word)) return *dtype;
  throw Fault(Status::failed, unknown("dtype", word, names_of(any_dtype)));
}

DTypes read_dtypes(const Json& words) {
  DTypes dtypes;
  for (const Json& word : words) dtypes = dtypes | read_dtype(word);
  return dtypes;
}

Device read_device(const std::string& word) {
  if (const auto device = parse_device(word)) return *device;
  throw Fault(Status::failed, unknown("device", word, std::vector<std::string>{"cpu", "cuda"}));
}

std::vector<Parameter> read_parameters(const Json& defaults) {
  std::vector<Parameter> parameters;
  for (const auto& [name, value] : defaults.items()) parameters.push_back({name, to_value(value)});
  return parameters;
}

OpInfo read_op(const Json& op) {
  return {.name = op.at("name"),
          .family = "custom",
          .summary = op.at("summary"),
          .default_inputs = op.at("inputs"),
          .default_axes = op.at("axes"),
          .dtypes = read_dtypes(op.at("dtypes")),
          .attributes = read_parameters(op.at("attributes")),
          .flags = op.at("backward") ? std::uint32_t{OPBENCH_OP_BACKWARD} : 0};
}

}  // namespace

std::string problem_text(const Job& job, const opbench_problem& problem) {
  const Json fields{{"op", problem.op},
                    {"dtype", name_of(job.signature.dtype)},
                    {"device", name_of(job.signature.device)},
                    {"ordinal", job.ordinal},
                    {"backward", job.signature.pass == Pass::backward},
                    {"compiles", job.compile},
                    {"threads", problem.threads},
                    {"seed", problem.seed},
                    {"arbitrary_values", problem.arbitrary_values != 0},
                    {"inputs", tensors_json({problem.inputs, problem.input_count})},
                    {"outputs", tensors_json({problem.outputs, problem.output_count})},
                    {"attributes", values_json({problem.attributes, problem.attribute_count})},
                    {"knobs", values_json({problem.knobs, problem.knob_count})},
                    {"defined_in", job.definition}};
  return fields.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string addresses_text(const opbench_call& call) {
  Json list = Json::array();
  for (const auto tensors :
       {std::span(call.inputs, call.input_count), std::span(call.outputs, call.output_count)}) {
    for (const opbench_tensor& tensor : tensors) {
      list.push_back(reinterpret_cast<std::uintptr_t>(tensor.dl.data));
    }
  }
  return list.dump();
}

Described read_manifest(std::string_view text) {
  const Json json = Json::parse(text);
  Described described;
  Manifest& manifest = described.manifest;
  manifest.name = json.at("name");
  manifest.version = json.value("version", "");
  manifest.unavailable = json.at("unavailable");
  manifest.untimed = json.at("untimed");
  manifest.knobs = read_parameters(json.at("knobs"));
  for (const auto& [name, value] : json.at("details").items()) {
    manifest.details[name] = to_value(value);
  }
  for (const Json& kernel : json.at("kernels")) {
    manifest.kernels.push_back(
        {lower(kernel.at("op").get<std::string>()), read_device(kernel.at("device")),
         kernel.at("backward") ? Pass::backward : Pass::forward, read_dtypes(kernel.at("dtypes"))});
    described.kernel_flags.push_back((kernel.at("strided") ? OPBENCH_KERNEL_STRIDED : 0) |
                                     (kernel.at("synchronises") ? OPBENCH_KERNEL_SYNCHRONISES : 0));
  }
  for (const Json& op : json.at("ops")) {
    manifest.ops.push_back(manifest.functions.emplace_back(read_op(op)).name);
  }
  return described;
}

Survey read_evaluation(std::string_view text, std::size_t inputs,
                       const LoadedModule::TakeResult& take) {
  const Json json = Json::parse(text);
  for (const Json& result : json.at("results")) {
    const Shape shape = result.at("shape");
    const Geometry geometry{read_dtype(result.at("dtype")), shape,
                            strides_for(shape, Layout::contiguous)};
    opbench_tensor tensor = to_abi(geometry, cpu, -1);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    tensor.dl.data = reinterpret_cast<void*>(result.at("data").get<std::uintptr_t>());
    take(tensor);
  }
  Survey survey{.inputs = std::vector<InputUse>(inputs),
                .elementwise = json.value("elementwise", false),
                .flops = json.value("flops", 0.0),
                .sum_terms = json.value("sum_terms", std::int64_t{0}),
                .no_reference = json.value("no_reference", "")};
  for (const Json& mask : json.value("masks", Json::array())) {
    survey.inputs.at(mask.at(0)).masked_dim = mask.at(1);
  }
  return survey;
}

Fault read_fault(std::string_view text) {
  const Json json = Json::parse(text);
  const std::string status = json.at(0);
  return {status == "skipped" ? Status::skipped
          : status == "wrong" ? Status::wrong
                              : Status::failed,
          json.at(1)};
}

}  // namespace opbench::engine::python
