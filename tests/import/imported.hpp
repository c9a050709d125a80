// Imports a trace through the program, and reads the spec back.
#pragma once

#include "tests/import/traces.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace opbench::test {

using Lines = std::vector<std::string>;

inline const Argument x = tensor({8, 16});
inline const Argument one = value("1");
inline const Argument no = value("False");

inline Finished imported(const std::string& trace, const std::string& options = "") {
  const Folder folder;
  folder.write("t.json", trace);
  return folder.opbench("import t.json " + options);
}

inline Finished imported(const std::vector<Call>& calls) {
  Recording recording;
  recording.add(calls);
  return imported(recording.text());
}

/// Each entry on one line, without what every entry has, and with "calls: 1" left off.
inline Lines entries_of(const Finished& done) {
  INFO(done.err);
  REQUIRE(done.status == 0);
  Lines entries;
  std::istringstream spec(done.out.substr(done.out.find("\nbenchmarks:\n") + 13));
  for (std::string line; std::getline(spec, line);) {
    line.erase(0, line.find_first_not_of(' '));
    if (line.starts_with("- ops: ")) {
      entries.push_back(line.substr(7));
    } else if (line.starts_with("- ")) {  // Long inputs get a line each.
      std::string& entry = entries.back();
      entry.ends_with(':') ? entry += " [" : entry.replace(entry.size() - 1, 1, ", ");
      entry += line.substr(2) + ']';
    } else if (!line.empty() && !line.starts_with('#') && line != "calls: 1" &&
               line != "cache: weights" && !line.starts_with("share: ")) {
      entries.back() += ' ' + line;
    }
  }
  return entries;
}

/// With each run of blanks and line ends as one blank.
inline std::string flowed(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string next; words >> next;) line += next + ' ';
  return line;
}

/// The calls give these entries, one each, and every case runs on the built-in kernels.
inline void check_rows(const std::vector<std::pair<Call, std::string>>& rows) {
  Recording recording;
  Lines expected;
  for (auto [call, entry] : rows) {
    call.own_us = 1000 - 20 * static_cast<int>(expected.size());
    recording.add(call);
    expected.push_back(entry);
  }
  const Finished done = imported(recording.text());
  CHECK(entries_of(done) == expected);

  const Folder folder;
  folder.write("m.yaml", done.out);
  const Finished run = folder.opbench("run m.yaml --backend eigen --format csv" + quickly);
  INFO(run.out << run.err);
  CHECK(run.status == 0);
  CHECK_THAT(run.out, !ContainsSubstring("skipped"));
}

}  // namespace opbench::test
