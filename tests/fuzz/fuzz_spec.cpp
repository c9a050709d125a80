// Any text is either refused with its place, or gives cases that survive being stored.
#include <cstdio>
#include <cstdlib>

#include "engine/core/error.hpp"
#include "tests/spec/ops.hpp"

namespace {

using namespace opbench::engine;

void require(bool holds, const char* what, const std::string& detail) {
  if (holds) return;
  std::fprintf(stderr, "%s: %s\n", what, detail.c_str());
  std::abort();
}

void check(const Case& c) {
  constexpr const char* safe =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@";
  require(c.id.find_first_not_of(safe) == std::string::npos, "an id needs quoting", c.id);
  // An InputError from here ends the run too.
  const std::vector<Case> again = parse_cases(test::result_file({c}), "r.json", test::context());
  require(again.size() == 1 && again[0].id == c.id && spec_entry(again[0]) == spec_entry(c) &&
              again[0].params == c.params && again[0].refusal.empty() == c.refusal.empty(),
          "a stored case reads back differently", spec_entry(c));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::vector<Case> cases;
  try {
    cases = parse_cases(std::string(data, size), "f.yaml", test::context());
  } catch (const InputError& error) {
    const std::string message = error.what();
    require(message.starts_with("f.yaml:"), "a refusal has no place", message);
    return 0;
  }
  require(!cases.empty(), "a spec was accepted with no case", "");
  check(cases.front());
  check(cases.back());
  return 0;
}
