// `opbench completion`: a script that completes commands, options and their values in a shell.
#include <algorithm>
#include <iostream>

#include "cli/bundled.hpp"
#include "cli/options.hpp"
#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/core/text.hpp"

namespace opbench::cli {
namespace {

using engine::shell_word;
using Words = std::vector<std::string>;

// Both shells read these two functions, which the table fills in.
constexpr const char* tables = R"(
# Sets the subcommands and options of a command, each as NAME:HELP.
_opbench_command() {{
  parts=() flags=()
  case $1 in
{}  esac
}}

# Sets what an option takes: `values`, and perhaps files or a comma list. Fails for a flag.
# With no option, it is what the command's arguments take.
_opbench_option() {{
  values='' takes=''
  case "$1/$2" in
{}    *) return 1 ;;
  esac
}}
)";

constexpr const char* bash = R"bash(
_opbench() {
  local command=opbench option='' word lead='' values takes parts flags typed
  # Not COMP_WORDS, which are split at = and : too.
  read -ra typed <<<"${COMP_LINE:0:COMP_POINT}_"
  local current=${typed[-1]%_}
  for word in "${typed[@]:1:${#typed[@]}-2}"; do
    _opbench_command "$command"
    if [[ $option ]]; then
      option=''
    elif [[ $word == -* ]]; then
      _opbench_option "$command" "$word" && option=$word
    elif [[ " ${parts[*]%%:*} " == *" $word "* ]]; then
      command+=" $word"
    fi
  done
  _opbench_command "$command"
  [[ $current == --*=* ]] && option=${current%%=*}
  if [[ ! $option && $current == -* ]]; then
    values=${flags[*]%%:*} takes=''
  elif ! _opbench_option "$command" "$option" && [[ ! $option ]]; then
    values=${parts[*]%%:*}
  fi
  current=$2
  [[ $takes == list && $2 == *,* ]] && lead=${2%,*}, current=${2##*,}
  mapfile -t COMPREPLY < <(
    compgen -P "$lead" -W "$values" -- "$current"
    [[ $takes == files ]] && compgen -f -- "${current//\\/}"
  )
  if [[ $takes == files ]]; then compopt -o filenames 2>/dev/null; fi
  return 0
}
complete -F _opbench opbench
)bash";

constexpr const char* zsh = R"zsh(
_opbench() {
  local command=opbench option='' word values takes
  local -a parts flags
  for word in "${(@)words[2,CURRENT-1]}"; do
    _opbench_command "$command"
    if [[ -n $option ]]; then
      option=''
    elif [[ $word == -* ]]; then
      _opbench_option "$command" "$word" && option=$word
    elif (( ${${(@)parts%%:*}[(Ie)$word]} )); then
      command+=" $word"
    fi
  done
  _opbench_command "$command"
  [[ $PREFIX == --*=* ]] && option=${PREFIX%%=*} && compset -P 1 '*='
  if [[ -z $option && $PREFIX == -* ]]; then
    _describe -t options option flags
  elif _opbench_option "$command" "$option"; then
    [[ $takes == list ]] && compset -P '*,'
    [[ $takes == files ]] && compset -P 1 '*='
    local -a sources=("values:value:($values)")
    [[ $takes == files ]] && sources+=('files:file:_files')
    _alternative $sources
  elif [[ -z $option ]]; then
    _describe -t commands command parts
  fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _opbench "$@"; else compdef _opbench opbench; fi
)zsh";

bool takes_files(const Option& option) {
  return std::ranges::any_of(
      std::array{"FILE", "PATH", "DIR", "FOLDER", "TRACE", "SPEC", "."},
      [&](const char* word) { return option.value.find(word) != std::string::npos; });
}

Words names_in(const auto& values) {
  Words names;
  for (const auto value : values) names.push_back(engine::name_of(value));
  return names;
}

/// By an option's name.
std::map<std::string, Words> known_values(const Options& options) {
  const engine::Catalogue catalogue = open_catalogue(options);
  Words specs;
  for (const BundledSpec& spec : bundled_specs()) specs.push_back(spec.name);
  return {{"spec", specs},
          {"shell", {"bash", "zsh"}},
          {"--cache", {"hot", "cold", "weights"}},
          {"op", engine::names_of(catalogue.ops())},
          {"--op", engine::names_of(catalogue.ops())},
          {"--backend", catalogue.backend_names()},
          {"--dtype", names_in(engine::all_dtypes)},
          {"--device", names_in(engine::all_devices)},
          {"--pass", names_in(engine::all_passes)}};
}

std::string command_row(const std::string& path, const Command& command) {
  Words parts;
  for (const Command& part : command.subcommands) {
    parts.push_back(shell_word(part.name + ":" + part.summary));
  }
  Words flags{"'--help:Show the options, and examples'"};
  for (const Group& group : command.groups) {
    for (const Option& option : group.options) {
      if (option.is_argument()) continue;
      for (const std::string& name : option.spellings()) {
        flags.push_back(shell_word(name + ":" + option.help));
      }
    }
  }
  return fmt::format("    '{}') parts=({}) flags=({}) ;;\n", path, fmt::join(parts, " "),
                     fmt::join(flags, " "));
}

std::string tables_of(const Options& options) {
  const std::map<std::string, Words> known = known_values(options);
  std::string command_rows;
  std::map<std::string, Words> patterns_by_setting;
  Options unused;
  walk(whole_program(unused), [&](const std::string& path, const Command& command) {
    command_rows += command_row(path, command);
    for (const Group& group : command.groups) {
      for (const Option& option : group.options) {
        if (option.value.empty()) continue;
        const auto found = known.find(option.names);
        const bool files = takes_files(option);
        const Words& values = found == known.end() ? option.choices : found->second;
        const char* other = option.takes == Takes::list ? "list" : "word";
        Words& patterns =
            patterns_by_setting[fmt::format("takes={} values={}", files ? "files" : other,
                                            shell_word(engine::joined(values, " ")))];
        for (const std::string& name : option.spellings()) {
          patterns.push_back(shell_word(path + "/" + (option.is_argument() ? "" : name)));
        }
      }
    }
  });
  std::string option_rows;
  for (const auto& [setting, patterns] : patterns_by_setting) {
    option_rows += fmt::format("    {}) {} ;;\n", fmt::join(patterns, "|"), setting);
  }
  return fmt::format(fmt::runtime(tables), command_rows, option_rows);
}

Exit write_script(const Options& options, const std::string& typed) {
  const std::string shell = lower(typed);
  if (shell != "bash" && shell != "zsh") {
    throw engine::InputError(unknown("shell", typed, Words{"bash", "zsh"}));
  }
  std::cout << (shell == "zsh" ? "#compdef opbench\n" : "") << "# From `opbench completion "
            << shell << "`.\n"
            << tables_of(options) << (shell == "zsh" ? zsh : bash);
  return all_well;
}

}  // namespace

Command completion_command(Options& options) {
  const auto shell = std::make_shared<std::string>();
  return {.name = "completion",
          .summary = "Print a shell's completion script",
          .examples = {"source <(opbench completion bash)"},
          .groups = {{"Arguments", {required(option("shell", "SHELL", *shell, "bash or zsh"))}}},
          .run = [&options, shell] { return write_script(options, *shell); }};
}

}  // namespace opbench::cli
