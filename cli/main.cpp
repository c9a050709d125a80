// Parses the command line, runs its command, and turns errors into exit statuses.
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <sstream>

#include "cli/bundled.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/machine/machine.hpp"

namespace opbench::cli {
namespace {

constexpr std::size_t help_column = 29;

/// CLI11 and spdlog leave long lines to the terminal, which breaks them within words.
std::string fitted(const engine::Block& block, int descriptor, std::size_t margin = 0) {
  engine::Screen screen = screen_of(descriptor);
  screen.width = std::max(screen.width, 2 * help_column) - margin;
  screen.colour = false;
  std::ostringstream text;
  engine::write_text(text, {block}, screen);
  return text.str().substr(0, text.view().size() - 1);
}

class FittedMessage : public spdlog::custom_flag_formatter {
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string text = std::string(line.data(), line.size())
                                 .append(message.payload.data(), message.payload.size());
    line.clear();
    fmt::format_to(std::back_inserter(line), "{}",
                   fitted(engine::Paragraph{{{text}}}, STDERR_FILENO));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<FittedMessage>();
  }
};

void start_log() {
  using enum spdlog::color_mode;
  spdlog::set_default_logger(
      spdlog::stderr_color_st("opbench", wants_colour(STDERR_FILENO) ? always : never));
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  if (isatty(STDERR_FILENO) != 0) formatter->add_flag<FittedMessage>('v');
  formatter->set_pattern("%^%l%$: %v");
  spdlog::set_formatter(std::move(formatter));
}

void declare(CLI::App& app, const Option& option, const std::string& heading) {
  using Words = std::vector<std::string>;
  const auto take_all = [&option](const Words& words) {
    for (const std::string& word : words) option.take(word);
  };
  const std::string help = fitted(engine::Paragraph{{{option.help}}}, STDOUT_FILENO, help_column);
  CLI::Option* declared = nullptr;
  if (option.value.empty()) {
    declared = app.add_flag_callback(option.names, [&option] { option.take(""); }, help);
  } else if (option.takes == Takes::one) {
    declared = app.add_option_function<std::string>(option.names, option.take, help);
  } else {
    declared = app.add_option_function<Words>(option.names, take_all, help);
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
  const engine::Verbatim examples{command.examples, engine::Verbatim::Of::shell_commands};
  app->footer("Examples:\n" + fitted(examples, STDOUT_FILENO));
  app->require_subcommand(command.run ? 0 : 1, 1);
  if (command.run) app->callback([&] { chosen = &command; });
}

/// An installation has DLPack's header in a folder of its own.
void print_cflags() {
  const std::string include = prefix_folder() / "include";
  const std::string vendor = include + "/opbench/vendor";
  std::cout << "-I" << include << (std::filesystem::exists(vendor) ? " -I" + vendor : "") << '\n';
}

Exit dispatch(int argc, char** argv) {
  CLI::App app("Checks and times tensor operators.", "opbench");
  app.get_formatter()->column_width(help_column);
  app.set_version_flag("--version", "opbench " + engine::version(), "Print the version");
  bool cflags = false;
  app.add_flag("--cflags", cflags, "Print the compiler flags for a plugin");
  app.require_subcommand(0, 1);
  Options options;
  const Command program = whole_program(options);
  const Command* chosen = nullptr;
  for (const Command& command : program.subcommands) declare(app, command, chosen);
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
  return chosen->run();
}

}  // namespace
}  // namespace opbench::cli

int main(int argc, char** argv) {
  using namespace opbench;
  try {
    cli::start_log();
    const cli::Exit status = cli::dispatch(argc, argv);
    if (std::cout.flush()) return status;
    spdlog::error("standard output could not be written");
  } catch (const engine::Interrupted&) {
    return cli::interrupted;
  } catch (const engine::InputError& error) {
    for (const std::string& line : engine::split_lines(error.what())) {
      spdlog::error("{}", engine::printable(line));
    }
    return cli::bad_input;
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
  return cli::trouble;
}
