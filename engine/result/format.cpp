#include "engine/result/format.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opbench::engine {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::string_view content_of(std::string_view head) {
  return after_blanks(head.substr(head.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

/// Whether the text starts a JSON object that has, at any depth, this key with a value that starts
/// so.
bool has_member(std::string_view text, std::string_view key, std::string_view value) {
  if (!text.starts_with('{')) return false;
  const std::string quoted = fmt::format("\"{}\"", key);
  for (std::size_t at = text.find(quoted); at != none; at = text.find(quoted, at + 1)) {
    const std::string_view rest = after_blanks(text.substr(at + quoted.size()));
    if (rest.starts_with(':') && after_blanks(rest.substr(1)).starts_with(value)) return true;
  }
  return false;
}

bool has_format(std::string_view text, std::string_view name) {
  return has_member(text, "format", fmt::format("\"{}\"", name));
}

}  // namespace

bool is_result_file(std::string_view head) {
  const std::string_view text = content_of(head);
  const std::string opening = fmt::format(R"({{"format": "{}")", result_format);
  return has_format(text, result_format) || (text.size() > 1 && opening.starts_with(text));
}

std::string foreign_refusal(std::string_view head) {
  const std::string_view text = content_of(head);
  if (text.empty()) return "this file is empty; see whether whatever wrote it failed";
  if (head.starts_with("\x1f\x8b")) {
    return "this file is compressed with gzip; unpack it with `gunzip`, or give a profiler trace "
           "to `opbench import`";
  }
  if (is_sqlite(head)) {
    return "this is an SQLite database; a history goes after `--db`, as in `opbench history show`";
  }
  if (is_result_file(head)) return "";
  if (has_format(text, journal_format)) {
    return "this is the journal of an interrupted sweep; finish it with `--resume`, or make a "
           "result file of it with `opbench report JOURNAL -o FILE.json`";
  }
  if (has_member(text, "traceEvents", "[")) {
    return "this is a profiler trace; `opbench import TRACE -o SPEC.yaml` makes a spec of it";
  }
  if (has_member(text, "context", "{") && has_member(text, "caches", "[")) {
    return "this is Google Benchmark's JSON, which opbench writes but cannot read; give the file "
           "that `opbench run SPEC -o FILE.json` writes";
  }
  return "";
}

}  // namespace opbench::engine
