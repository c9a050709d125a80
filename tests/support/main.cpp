#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <vector>

#include "tests/support/catch.hpp"

int main(int argc, char** argv) {
  std::vector<const char*> arguments(argv, argv + argc);
#if CATCH_VERSION_MAJOR < 3  // Later ones fail by themselves when a filter leaves no test.
  arguments.insert(arguments.end(), {"--warn", "NoTests"});
#endif
  Catch::Session session;
  if (session.applyCommandLine(static_cast<int>(arguments.size()), arguments.data()) != 0) return 1;
  // A test that asserts nothing fails, unless it was given only some of the ops.
  if (std::getenv("OPBENCH_OPS") == nullptr && std::getenv("OPBENCH_COMPILED_OPS") == nullptr) {
    auto& warnings = session.configData().warnings;
    warnings = static_cast<Catch::WarnAbout::What>(warnings | Catch::WarnAbout::NoAssertions);
  }
  return session.run() == 0 ? 0 : 1;  // Its count of failures could be the status of a skip.
}
