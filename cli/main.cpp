// Parses the command line, runs its command, and turns errors into exit statuses.
#include <fmt/ranges.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <sstream>
#include <utility>

#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/machine.hpp"

namespace opbench::cli {
namespace {

void declare(CLI::App& app, const Option& option, const std::string& heading) {
  using Words = std::vector<std::string>;
  const auto take_all = [&option](const Words& words) {
    std::ranges::for_each(words, option.take);
  };
  CLI::Option* declared = nullptr;
  if (option.value.empty()) {
    declared = app.add_flag_callback(option.names, [&option] { option.take(""); }, option.help);
  } else if (option.takes == Takes::one) {
    declared = app.add_option_function<std::string>(option.names, option.take, option.help);
  } else {
    declared = app.add_option_function<Words>(option.names, take_all, option.help);
    declared->allow_extra_args(option.is_argument());
    if (option.takes == Takes::list) declared->delimiter(',');
  }
  if (!option.value.empty()) declared->type_name(option.value);
  declared->group(heading)->required(option.required);
}

/// Parsing leaves the command that was typed in `chosen`.
void declare(CLI::App& parent, const Command& command, const Command*& chosen) {
  CLI::App* app = parent.add_subcommand(command.name, command.summary);
  for (const Group& group : command.groups) {
    for (const Option& option : group.options) declare(*app, option, group.heading);
  }
  for (const Command& part : command.subcommands) declare(*app, part, chosen);
  app->footer(fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
  app->require_subcommand(command.run ? 0 : 1, 1);
  if (command.run) app->callback([&] { chosen = &command; });
}

/// Which GPU runs a case is no part of the case, so "cuda:1" selects what "cuda" does.
void take_ordinal(Options& options) {
  constexpr std::string_view prefix = "cuda:";
  std::optional<int> chosen;
  std::vector<std::string> devices;
  for (const std::string& typed : options.selection.devices) {
    std::string word = lower(typed);
    if (word.starts_with(prefix)) {
      int ordinal = -1;
      const char* end = word.data() + word.size();
      if (std::from_chars(word.data() + prefix.size(), end, ordinal).ptr != end || ordinal < 0) {
        throw engine::InputError("--device " + typed + ": give a GPU's number, as in cuda:1");
      }
      if (std::exchange(chosen, ordinal).value_or(ordinal) != ordinal) {
        throw engine::InputError("--device names two GPUs; a sweep uses one, so run one for each");
      }
      word = "cuda";
    }
    if (std::ranges::count(devices, word) == 0) devices.push_back(std::move(word));
  }
  options.selection.devices = std::move(devices);
  options.settings.ordinal = chosen.value_or(0);
}

/// An installation has DLPack's header in a folder of its own.
void print_cflags() {
  const std::string include = prefix_folder() / "include";
  const std::string vendor = include + "/opbench/vendor";
  std::cout << "-I" << include << (std::filesystem::exists(vendor) ? " -I" + vendor : "") << '\n';
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Checks and times tensor operators.", "opbench");
  app.get_formatter()->column_width(36);
  app.set_version_flag("--version", "opbench " + engine::version());
  bool cflags = false;
  app.add_flag("--cflags", cflags, "Print the compiler flags that find the plugin headers");
  app.require_subcommand(0, 1);
  Options options;
  const std::vector<Command> commands = all_commands(options);
  const Command* chosen = nullptr;
  for (const Command& command : commands) declare(app, command, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? all_well : bad_input;
  }
  if (cflags) {
    print_cflags();
    return all_well;
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return bad_input;
  }
  take_ordinal(options);
  return chosen->run();
}

}  // namespace
}  // namespace opbench::cli

int main(int argc, char** argv) {
  using namespace opbench;
  try {
    spdlog::set_default_logger(spdlog::stderr_color_st("opbench", cli::wants_colour(STDERR_FILENO)
                                                                      ? spdlog::color_mode::always
                                                                      : spdlog::color_mode::never));
    spdlog::set_pattern("%^%l%$: %v");
    const cli::Exit status = cli::dispatch(argc, argv);
    if (std::cout.flush()) return status;
    spdlog::error("standard output could not be written");
  } catch (const engine::Interrupted&) {
    return cli::interrupted;
  } catch (const engine::InputError& error) {
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) spdlog::error("{}", engine::printable(line));
    return cli::bad_input;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
  return cli::trouble;
}
