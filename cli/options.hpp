// Ways to declare an option, and the groups of them that several commands take.
#pragma once

#include "cli/command.hpp"
#include "engine/core/quantity.hpp"

namespace opbench::cli {

template <class T>
Option option(const char* names, const char* value, T& target, const char* help) {
  return {names, value, help, [&target](const std::string& word) { target = word; }};
}

template <class T>
Option option(const char* names, const char* value, std::vector<T>& target, const char* help) {
  const auto take = [&target](const std::string& word) { target.emplace_back(word); };
  return {names, value, help, take, Takes::many};
}

template <class T>
Option option(const char* name, const engine::Quantity& kind, T& target, const char* help) {
  const auto take = [name, &kind, &target](const std::string& word) {
    const double number = engine::parse_quantity(name, word, kind);
    if constexpr (requires { target.has_value(); }) {
      target = static_cast<typename T::value_type>(number);
    } else {
      target = static_cast<T>(number);
    }
  };
  return {name, kind.name, help, take};
}

Option list_option(const char* name, std::vector<std::string>& target, const char* help);
Option flag_option(const char* name, bool& target, const char* help);
Option required(Option option);

Option plugin_option(Options& options);
Option python_option(Options& options);
Option backend_option(Options& options, const char* help);
Option device_option(Options& options, const char* help);
Option format_option(Options& options, const std::vector<std::string>& choices);

Group spec_arguments(Options& options);
Group selection_options(Options& options);
Group stored_selection_options(Options& options);
Group override_options(Options& options);
Group bind_options(Options& options);
Group check_options(Options& options);
Group measure_options(Options& options);
Group output_options(Options& options);

}  // namespace opbench::cli
