// The command that repeats one result.
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/measure/settings.hpp"
#include "engine/report/sections.hpp"

namespace opbench::engine {
namespace {

using Arguments = std::vector<std::string>;

std::string setting_of(const Context& context, const char* name) {
  const auto found = context.settings.find(name);
  return found == context.settings.end() ? "" : value_text(found->second);
}

Arguments op_of(const Result& r) {
  Arguments words{"--op", r.op};
  if (r.dtype != f32) words.insert(words.end(), {"--dtype", name_of(r.dtype)});
  if (r.device != cpu) words.insert(words.end(), {"--device", name_of(r.device)});
  if (r.pass != Pass::forward) words.insert(words.end(), {"--pass", name_of(r.pass)});
  return words;
}

/// A drawn case is in no spec, but its id spells it out unless a part is hashed.
Arguments spelt_out(const Result& r, const Context& context) {
  const std::vector<std::string> parts = split_at(r.id, '/');
  const bool own_tolerance = r.spec_entry.find(R"("tolerance":)") != std::string::npos &&
                             setting_of(context, stated_tolerance).empty();
  if (own_tolerance || parts.size() < 4 || r.id.find('@') != std::string::npos ||
      r.id.find("=empty") != std::string::npos) {
    return {"--entry", r.spec_entry};
  }
  Arguments words = op_of(r);
  words.insert(words.begin() + 2, {"--inputs", parts[1]});
  for (const std::string& part : std::span(parts).subspan(2)) {
    if (part.starts_with("threads=")) {
      words.insert(words.end(), {"--threads", part.substr(part.find('=') + 1)});
    } else if (part == name_of(Cache::cold) || part == name_of(Cache::weights)) {
      words.insert(words.end(), {"--cache", part});
    } else if (part == "graph") {
      words.emplace_back("--graph");
    } else if (part.find('=') != std::string::npos) {
      for (const std::string& one : split_at(part, ',')) words.insert(words.end(), {"--set", one});
    }
  }
  return words;
}

Arguments selected(const Result& r, const ReportOptions& options) {
  // The sweep's own file may lack a missing case, which then runs from its spec.
  const bool is_missing = r.baseline && r.baseline->verdict == Verdict::missing;
  Arguments words;
  if (r.context < options.origins.size() && !is_missing) words = options.origins[r.context];
  if (words.empty()) {
    const std::size_t colon = r.source.rfind(':');
    words =
        colon == std::string::npos ? op_of(r) : Arguments{path_argument(r.source.substr(0, colon))};
  }
  words.insert(words.end(), {"--case", r.id});
  return words;
}

}  // namespace

std::string rerun_command(const Result& r, const Context& context, const ReportOptions& options) {
  Arguments words = context.timed ? selected(r, options) : spelt_out(r, context);
  // Any of the plugins may define the op, and a spec may name them all.
  for (const auto& [name, details] : context.backends) {
    if (const auto file = details.find("plugin"); file != details.end()) {
      words.insert(words.end(), {"--plugin", name + "=" + value_text(file->second)});
    }
  }
  for (const std::string& python : split_lines(setting_of(context, stated_pythons))) {
    words.insert(words.end(), {"--python", python});
  }
  const bool hashed = r.backend.find('@') != std::string::npos;
  words.insert(words.end(), {"--backend", hashed ? without_knobs(r.backend) : r.backend});
  if (const auto gpu = context.gpu.find("ordinal"); gpu != context.gpu.end() && r.device != cpu) {
    const std::string word = value_text(gpu->second);
    if (word != "0") words.insert(words.end(), {"--device", "cuda:" + word});
  }
  if (const std::string seed = setting_of(context, "seed");
      !seed.empty() && seed != std::to_string(Settings().seed)) {
    words.insert(words.end(), {"--seed", seed});
  }
  if (const std::string tolerance = setting_of(context, stated_tolerance); !tolerance.empty()) {
    words.insert(words.end(), {"--tolerance", tolerance});
  }
  if (const std::string limit = setting_of(context, "timeout_s");
      r.status == Status::timeout && !limit.empty()) {
    words.insert(words.end(), {"--timeout", limit + "s"});
  }
  if (setting_of(context, "strict") == "true") words.emplace_back("--strict");
  if (!context.timed) words.insert(words.end(), {"--draws", "0"});
  std::string command = context.timed ? "opbench run" : "opbench check";
  for (const std::string& word : words) command.append(" ").append(shell_word(word));
  return command;
}

}  // namespace opbench::engine
