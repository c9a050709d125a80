// A history's connection to SQLite: its locks, and what its errors mean to a user.
#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <chrono>
#include <optional>

#include "engine/history/store.hpp"

namespace opbench::engine {

struct Store::Database : SQLite::Database {
  /// Throws InputError where locks don't work.
  Database(const std::filesystem::path& name, bool create, Waiting on_wait);

  std::filesystem::path file;
  Waiting waiting;
  std::chrono::steady_clock::time_point waiting_since;
  bool stopped = false;
};

/// Throws InputError for a file that is damaged or cannot be opened, and otherwise runtime_error.
[[noreturn]] void explain(const std::filesystem::path& file, const SQLite::Exception& error);

template <class Step>
auto Store::guarded(Step step) {
  try {
    return step();
  } catch (const SQLite::Exception& error) {
    if (database_->stopped) throw Interrupted();
    explain(database_->file, error);
  }
}

/// Starts the statement again, with these parameters. An empty optional is NULL.
template <class... Values>
SQLite::Statement& with(SQLite::Statement& statement, const Values&... values) {
  statement.reset();
  statement.clearBindings();
  int index = 0;
  const auto bind = [&](const auto& value) {
    ++index;
    if constexpr (requires { value.has_value(); }) {
      if (value) statement.bind(index, *value);
    } else {
      statement.bind(index, value);
    }
  };
  (bind(values), ...);
  return statement;
}

/// It lasts until the statement's next row. NULL reads as nothing.
inline std::string_view text_in(const SQLite::Statement& row, int index) {
  const SQLite::Column column = row.getColumn(index);
  const char* text = column.getText();
  return {text, static_cast<std::size_t>(column.getBytes())};
}

}  // namespace opbench::engine
