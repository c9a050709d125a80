// The formats that other programs read, and what they share.
#pragma once

#include <ostream>
#include <utility>

#include "engine/result/result.hpp"

namespace opbench::engine {

void write_csv(std::ostream& out, const Results& results);
void write_pytorch_csv(std::ostream& out, const Results& results);
void write_gbench(std::ostream& out, const Results& results);
void write_aipep(std::ostream& out, const Results& results);

/// Quoted if need be, and such that a spreadsheet takes it for text.
std::string csv_cell(const std::string& raw);

/// A JSON list with an item on each line, made only when it is written: there may be a million.
void write_json_list(std::ostream& out, const auto& items, const auto& text_of) {
  const char* separator = "\n";
  out << '[';
  for (const auto& item : items) out << std::exchange(separator, ",\n") << text_of(item);
  out << "\n]";
}

struct NamedEntry {
  const Result* result;
  std::string name;
};

/// For formats that join on one name. It is the id, so that two back ends' files compare; then
/// `/backend:B` and `/machine:M` where the case has several. Only repeated sweeps share a name.
std::vector<NamedEntry> named_entries(const Results& results);

/// "eigen", "eigen (noisy, relaxed)", "mine (wrong)"
std::string backend_with_marks(const Result& r);

/// Whether it has a time that JSON can hold.
bool has_finite_time(const Result& r);

}  // namespace opbench::engine
