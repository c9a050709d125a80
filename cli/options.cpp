#include "cli/options.hpp"

#include <charconv>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/report/formats.hpp"

namespace opbench::cli {

namespace kind = engine::quantity;

Option list_option(const char* name, std::vector<std::string>& target, const char* help) {
  Option list = option(name, "A,B", target, help);
  list.takes = Takes::list;
  return list;
}

Option flag_option(const char* name, bool& target, const char* help) {
  return {name, "", help, [&target](const std::string&) { target = true; }};
}

Option required(Option option) {
  option.required = true;
  return option;
}

Option plugin_option(Options& options) {
  return option("--plugin", "[LABEL=]FILE", options.plugins, "Load a plugin: a .so or a .py");
}

Option python_option(Options& options) {
  return option("--python", "[LABEL=]PATH", options.pythons,
                "The interpreter for Python plugins and PyTorch, or for one back end");
}

/// A comma separates two knobs as well as two back ends.
Option backend_option(Options& options, const char* help) {
  Option list = list_option("--backend", options.backends, help);
  list.take = [&labels = options.backends](const std::string& word) {
    const bool is_knob = word.find('=') < word.find(':') && !labels.empty() &&
                         labels.back().find(':') != std::string::npos;
    is_knob ? labels.back() += ',' + word : labels.emplace_back(word);
  };
  return list;
}

/// Which GPU runs a case is no part of the case, so "cuda:1" selects what "cuda" does.
Option device_option(Options& options, const char* help) {
  Option list = list_option("--device", options.selection.devices, help);
  list.take = [&options, has_gpu = false](const std::string& typed) mutable {
    constexpr std::string_view prefix = "cuda:";
    std::string word = lower(typed);
    if (word.starts_with(prefix)) {
      int ordinal = -1;
      const char* end = word.data() + word.size();
      if (std::from_chars(word.data() + prefix.size(), end, ordinal).ptr != end || ordinal < 0) {
        throw engine::InputError("--device " + typed + ": give a GPU's number, as in cuda:1");
      }
      if (std::exchange(has_gpu, true) && options.settings.ordinal != ordinal) {
        throw engine::InputError("--device names two GPUs; a sweep uses one, so run one for each");
      }
      options.settings.ordinal = ordinal;
      word = "cuda";
    }
    std::vector<std::string>& devices = options.selection.devices;
    if (std::ranges::count(devices, word) == 0) devices.push_back(std::move(word));
  };
  return list;
}

Option format_option(Options& options, const std::vector<std::string>& choices) {
  const std::string help = "For standard output: " + engine::joined(choices);
  Option format = option("--format", "NAME", options.format, help.c_str());
  format.choices = choices;
  return format;
}

Group spec_arguments(Options& options) {
  return {"Arguments",
          {option("spec", "PATH", options.paths,
                  "Specs, bundled specs' names, folders or result files")}};
}

Group selection_options(Options& options) {
  engine::Selection& selection = options.selection;
  return {"Select",
          {list_option("--op", selection.ops, "Only these ops; takes globs"),
           list_option("--tag", selection.tags, "Only cases with one of these tags"),
           list_option("--dtype", selection.dtypes, "Only these dtypes"),
           device_option(options, "Only these devices; cuda:1 chooses a GPU"),
           list_option("--pass", selection.passes, "Only these passes"),
           option("--case", "GLOB", selection.cases, "Only cases whose id matches"),
           option("--exclude", "GLOB", selection.excludes, "Leave out cases whose id matches"),
           option("--shard", "I/N", selection.shard, "Part I of N, by a hash of the id")}};
}

Group stored_selection_options(Options& options) {
  Group group = selection_options(options);
  group.options.push_back(backend_option(options, "Only these back ends"));
  return group;
}

Group override_options(Options& options) {
  return {"Override",
          {option("--inputs", "SHAPES", options.inputs, "With --op and no spec: 64x256,256x128"),
           option("--entry", "YAML", options.entry, "One entry of a spec, in place of a spec"),
           option("--set", "AXIS=VALUE", options.set, "Replace an axis's values"),
           list_option("--threads", options.threads, "Thread counts, or all"),
           list_option("--cache", options.cache, "hot, cold or weights"),
           flag_option("--graph", options.graph, "Launch CUDA cases as a graph")}};
}

Group bind_options(Options& options) {
  return {"Bind",
          {plugin_option(options), python_option(options),
           backend_option(options,
                          "Back ends, as in eigen,mine:tile=64; each is compared with the first"),
           option("--machine", "LABEL", options.machine, "This machine's name in results")}};
}

Group check_options(Options& options) {
  engine::Settings& settings = options.settings;
  return {"Check",
          {list_option("--tolerance", options.tolerance,
                       "Admit more: 32ulp, abs=1e-3, rel=1e-2 or domain=-100:100"),
           flag_option("--strict", settings.strict, "Call finite-only and limited-range wrong"),
           option("--dump", "DIR", settings.dump, "Write each wrong case's tensors here"),
           option("--seed", kind::count, settings.seed, "For inputs, shapes and turns [1]"),
           option("--timeout", kind::duration, settings.timeout,
                  "For one call or one preparation [60s]"),
           option("--memory-limit", kind::size, settings.memory_limit,
                  "For one case [80% of what is free]")}};
}

Group measure_options(Options& options) {
  engine::Settings& settings = options.settings;
  return {
      "Measure",
      {option("--min-time", kind::duration, settings.min_time, "The shortest run [1ms]"),
       option("--precision", kind::precision, settings.precision,
              "How closely rounds must agree [1%]"),
       option("--spread", kind::pause, settings.spread,
              "The least time that a case's rounds span [1s]"),
       option("--rounds", kind::rounds, settings.rounds, "Exactly this many rounds"),
       option("--iterations", kind::iterations, settings.iterations,
              "Exactly this many calls a run"),
       option("--warmup", kind::count, settings.warmup, "Untimed calls before each round"),
       option("--budget", kind::duration, settings.budget, "Fit the sweep into this time"),
       flag_option("--quick", settings.quick, "A rough time, still checked; no gate takes it"),
       flag_option("--profile", settings.profile, "One call of each case, for a profiler"),
       flag_option("--resume", options.resume, "Finish an interrupted sweep from its journal")}};
}

Group output_options(Options& options) {
  using engine::Format;
  const std::string files =
      "Write a file (" + engine::joined(engine::format_choices(&Format::extension)) + ")";
  return {"Output",
          {option("-o,--output", "FILE", options.outputs, files.c_str()),
           format_option(options, engine::format_choices(&Format::name))}};
}

}  // namespace opbench::cli
