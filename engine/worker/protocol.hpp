// What opbench and a worker say to each other: one reply to each request.
#pragma once

#include <filesystem>

#include "engine/registry/manifest.hpp"
#include "engine/worker/kernel.hpp"
#include "engine/worker/sampler.hpp"
#include "engine/worker/survey.hpp"

namespace opbench::engine {

/// A worker finds these open when it starts.
inline constexpr int channel_descriptor = 3;
inline constexpr int memory_descriptor = 4;

struct Request {
  enum class Kind : std::uint8_t {
    inspect,
    prepare,
    setup,
    call,
    compile,
    upload,
    download,
    release,
    schemas,
    survey,
    evaluate
  };

  Kind kind = Kind::inspect;
  Job job{};                      ///< With `prepare` and `evaluate`; `survey` reads its signature.
  Calls calls{};                  ///< With `call`; `compile` reads its batches.
  std::vector<Extent> extents{};  ///< With `upload` and `download`.
  /// With `inspect`: the GPU to describe, if the module has a device table. Negative for none.
  int ordinal = -1;
};

/// What a kernel has taken of the process.
struct Usage {
  bool metered = false;          ///< Whether this worker can see its heap.
  std::int64_t peak_bytes = 0;   ///< Since the preparation began.
  std::int64_t held_bytes = 0;   ///< Now, likewise.
  std::int64_t allocations = 0;  ///< In this request.
  double stolen_ns = 0;          ///< For how long in this request others had its CPU.
};

struct Reply {
  Status status = Status::ok;
  std::string text;  ///< The reason for a fault, a prepared kernel's note, or the schemas.
  std::vector<double> elapsed_ns;
  std::optional<Manifest> manifest;
  Breakdown breakdown;
  Survey survey;
  std::vector<Operand> results;  ///< Of an evaluation.
  bool has_setup = false;        ///< Of the prepared kernel.
  Usage usage;
  std::vector<SampledFunction> functions;  ///< Of sampled calls.
  std::vector<std::string> files;  ///< Libraries and sources that it has loaded, and not yet named.
};

/// These return false, or nothing, if the other end has gone or talks nonsense.
bool send(int socket, const Request& request);
bool send(int socket, const Reply& reply);
std::optional<Request> receive_request(int socket);
std::optional<Reply> receive_reply(int socket);

}  // namespace opbench::engine
