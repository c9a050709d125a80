// Reports as tests compare them.
#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace opbench::test {

/// With each run of blanks and line ends as one blank.
inline std::string squeezed(const std::string& text) {
  std::istringstream in(text);
  std::string out;
  for (std::string word; in >> word;) out += (out.empty() ? "" : " ") + word;
  return out;
}

inline std::vector<std::string> lines_of(const std::string& text) {
  std::istringstream in(text);
  std::vector<std::string> lines;
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

}  // namespace opbench::test
