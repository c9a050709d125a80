#include "engine/worker/protocol.hpp"

#include <sys/socket.h>

#include <nlohmann/json.hpp>

namespace opbench::engine {
namespace {

using Wire = nlohmann::json;

/// The one list of each type's fields, for both directions.
template <class T>
auto fields(T& x) {
  using U = std::remove_const_t<T>;
  if constexpr (std::is_same_v<U, DTypes>) {
    return std::tie(x.bits);
  } else if constexpr (std::is_same_v<U, Operand>) {
    return std::tie(x.geometry.dtype, x.geometry.shape, x.geometry.strides, x.argument, x.flags);
  } else if constexpr (std::is_same_v<U, Signature>) {
    return std::tie(x.op, x.dtype, x.device, x.pass, x.threads, x.inputs, x.outputs, x.attributes,
                    x.name);
  } else if constexpr (std::is_same_v<U, Placement>) {
    return std::tie(x.offsets, x.set_bytes, x.sets, x.step, x.in_place, x.master_offset,
                    x.master_bytes, x.lap, x.eviction_bytes, x.cools, x.fenced, x.copies,
                    x.copy_bytes, x.copy_step, x.copied);
  } else if constexpr (std::is_same_v<U, Job>) {
    return std::tie(x.signature, x.placement, x.knobs, x.seed, x.kernel_name, x.compile, x.ordinal,
                    x.device_module, x.graph, x.profile, x.probe, x.checking, x.definition,
                    x.evaluation, x.traced);
  } else if constexpr (std::is_same_v<U, Evaluation>) {
    return std::tie(x.precision, x.seed, x.arbitrary_values, x.heap_fill);
  } else if constexpr (std::is_same_v<U, Poke>) {
    return std::tie(x.offset, x.size, x.bits, x.input, x.checked, x.was);
  } else if constexpr (std::is_same_v<U, Calls>) {
    return std::tie(x.first, x.batches, x.pokes, x.collect, x.watch, x.timed, x.metered, x.sampled);
  } else if constexpr (std::is_same_v<U, SampledFunction>) {
    return std::tie(x.file, x.begin, x.end, x.share);
  } else if constexpr (std::is_same_v<U, Usage>) {
    return std::tie(x.metered, x.peak_bytes, x.held_bytes, x.allocations, x.stolen_ns);
  } else if constexpr (std::is_same_v<U, Extent>) {
    return std::tie(x.begin, x.end);
  } else if constexpr (std::is_same_v<U, Phase>) {
    return std::tie(x.name, x.time_ns);
  } else if constexpr (std::is_same_v<U, InputUse>) {
    return std::tie(x.written, x.low, x.high, x.no_grad, x.masked_dim);
  } else if constexpr (std::is_same_v<U, Survey>) {
    return std::tie(x.inputs, x.data_dependent, x.elementwise, x.flops, x.sum_terms,
                    x.no_reference);
  } else if constexpr (std::is_same_v<U, Gpu>) {
    return std::tie(x.name, x.ordinal, x.memory_bytes, x.cache_bytes, x.details);
  } else if constexpr (std::is_same_v<U, KernelInfo>) {
    return std::tie(x.op, x.device, x.pass, x.dtypes);
  } else if constexpr (std::is_same_v<U, Parameter>) {
    return std::tie(x.name, x.initial, x.summary, x.kind, x.dimension, x.flags);
  } else if constexpr (std::is_same_v<U, OpInfo>) {
    return std::tie(x.name, x.family, x.summary, x.default_inputs, x.default_axes, x.dtypes,
                    x.attributes, x.flags);
  } else if constexpr (std::is_same_v<U, Manifest>) {
    return std::tie(x.name, x.version, x.unavailable, x.kernels, x.ops, x.functions, x.untimed,
                    x.knobs, x.details, x.gpus);
  }
}

template <class T>
concept Record = !std::is_void_v<decltype(fields(std::declval<T&>()))>;

}  // namespace
}  // namespace opbench::engine

template <opbench::engine::Record T>
struct nlohmann::adl_serializer<T> {
  static void to_json(json& wire, const T& x) {
    std::apply([&](const auto&... field) { wire = json::array({json(field)...}); },
               opbench::engine::fields(x));
  }
  static void from_json(const json& wire, T& x) {
    std::size_t i = 0;
    std::apply([&](auto&... field) { (wire.at(i++).get_to(field), ...); },
               opbench::engine::fields(x));
  }
};

template <>
struct nlohmann::adl_serializer<opbench::Value> {
  static void to_json(json& wire, const opbench::Value& value) {
    std::visit(
        [&]<class T>(const T& held) {
          if constexpr (!std::is_same_v<T, std::monostate>) wire = held;
        },
        value);
  }
  static void from_json(const json& wire, opbench::Value& value) {
    if (wire.is_boolean()) value = wire.get<bool>();
    if (wire.is_number_integer()) value = wire.get<std::int64_t>();
    if (wire.is_number_float()) value = wire.get<double>();
    if (wire.is_array()) value = wire.get<std::vector<std::int64_t>>();
    if (wire.is_string()) value = wire.get<std::string>();
  }
};

namespace opbench::engine {
namespace {

constexpr std::uint32_t longest_message = std::uint32_t{1} << 28;

bool has_job(const Request& request) {
  return request.kind == Request::Kind::prepare || request.kind == Request::Kind::survey ||
         request.kind == Request::Kind::evaluate;
}

template <class Byte, class Transfer>
bool transfer_all(Byte* bytes, std::size_t count, Transfer transfer) {
  while (count > 0) {
    const ssize_t done = transfer(bytes, count);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    count -= static_cast<std::size_t>(done);
  }
  return true;
}

bool send_wire(int socket, const Wire& wire) {
  std::vector<std::uint8_t> bytes(sizeof(std::uint32_t));
  Wire::to_cbor(wire, bytes);
  const auto size = static_cast<std::uint32_t>(bytes.size() - sizeof(std::uint32_t));
  std::memcpy(bytes.data(), &size, sizeof size);
  return transfer_all(bytes.data(), bytes.size(), [&](const void* from, std::size_t count) {
    return ::send(socket, from, count, MSG_NOSIGNAL);
  });
}

template <class Message, class Read>
std::optional<Message> receive(int socket, Read read) {
  const auto take = [&](void* to, std::size_t count) { return recv(socket, to, count, 0); };
  std::uint32_t size = 0;
  if (!transfer_all(reinterpret_cast<std::uint8_t*>(&size), sizeof size, take)) return {};
  if (size > longest_message) return {};
  std::vector<std::uint8_t> bytes(size);
  if (!transfer_all(bytes.data(), bytes.size(), take)) return {};
  try {
    Message message;
    read(Wire::from_cbor(bytes), message);
    return message;
  } catch (const Wire::exception&) {
    return {};
  }
}

}  // namespace

bool send(int socket, const Request& request) {
  return send_wire(
      socket, Wire::array({request.kind, has_job(request) ? Wire(request.job) : Wire(request.calls),
                           request.extents, request.ordinal}));
}

bool send(int socket, const Reply& reply) {
  const Breakdown& breakdown = reply.breakdown;
  return send_wire(
      socket,
      Wire::array({reply.status, reply.text, reply.elapsed_ns,
                   reply.manifest ? Wire(*reply.manifest) : Wire(),
                   breakdown.host_ns ? Wire(*breakdown.host_ns) : Wire(), breakdown.unheld,
                   breakdown.phases, reply.survey, reply.has_setup, reply.usage, reply.results,
                   reply.functions, reply.files, breakdown.clock_mhz, breakdown.throttled}));
}

std::optional<Request> receive_request(int socket) {
  return receive<Request>(socket, [](const Wire& wire, Request& request) {
    wire.at(0).get_to(request.kind);
    if (has_job(request)) {
      wire.at(1).get_to(request.job);
    } else {
      wire.at(1).get_to(request.calls);
    }
    wire.at(2).get_to(request.extents);
    wire.at(3).get_to(request.ordinal);
  });
}

std::optional<Reply> receive_reply(int socket) {
  return receive<Reply>(socket, [](const Wire& wire, Reply& reply) {
    wire.at(0).get_to(reply.status);
    wire.at(1).get_to(reply.text);
    wire.at(2).get_to(reply.elapsed_ns);
    if (!wire.at(3).is_null()) reply.manifest = wire.at(3).get<Manifest>();
    if (!wire.at(4).is_null()) reply.breakdown.host_ns = wire.at(4).get<double>();
    wire.at(5).get_to(reply.breakdown.unheld);
    wire.at(6).get_to(reply.breakdown.phases);
    wire.at(7).get_to(reply.survey);
    wire.at(8).get_to(reply.has_setup);
    wire.at(9).get_to(reply.usage);
    wire.at(10).get_to(reply.results);
    wire.at(11).get_to(reply.functions);
    wire.at(12).get_to(reply.files);
    wire.at(13).get_to(reply.breakdown.clock_mhz);
    wire.at(14).get_to(reply.breakdown.throttled);
  });
}

}  // namespace opbench::engine
