#include "cli/demands.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "engine/core/names.hpp"
#include "engine/report/text.hpp"
#include "engine/run/gate.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

/// Whether each device and back end that the command line names timed something.
bool named_ones_ran(std::span<const CaseResults> cases, const Demands& demands, const char* done) {
  bool all_ran = true;
  const auto require = [&](const std::string& name, auto is_its) {
    const Result* example = nullptr;
    for (const Result& result : cases | std::views::join) {
      if (!is_its(result)) continue;
      if (result.status == Status::ok) return;
      if (example == nullptr || result.status != Status::skipped) example = &result;
    }
    all_ran = false;
    spdlog::error("{} {} nothing{}", printable(name), done,
                  example == nullptr ? "" : ": " + printable(example->reason));
  };
  for (const std::string& name : demands.backends) {
    require("back end " + name, [&](const Result& result) {
      return lower(result.backend) == lower(name) ||
             lower(without_knobs(result.backend)) == lower(name);
    });
  }
  for (const std::string& name : demands.devices) {
    require("device " + name,
            [&](const Result& result) { return parse_device(name) == result.device; });
  }
  if (all_ran && demands.something) require("the sweep", [](const Result&) { return true; });
  return all_ran;
}

bool passes_gate(std::span<const CaseResults> cases, double max_slowdown) {
  constexpr std::size_t most_shown = 20;
  std::size_t failures = 0;
  for (const CaseResults entries : cases) {
    for (const std::string& failure : gate_failures(entries, max_slowdown)) {
      if (++failures <= most_shown) spdlog::error("{}", printable(failure));
    }
  }
  if (failures > 0) {
    spdlog::error("--max-slowdown {:g}% tripped on {}", 100 * max_slowdown,
                  counted(failures, "comparison"));
  }
  return failures == 0;
}

}  // namespace

bool meets(std::span<const CaseResults> cases, const Demands& demands, const char* done) {
  const bool ran = named_ones_ran(cases, demands, done);
  return (!demands.max_slowdown || passes_gate(cases, *demands.max_slowdown)) && ran;
}

}  // namespace opbench::cli
