#include "engine/verify/rehearsal.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "engine/machine/system.hpp"

namespace opbench::engine {

std::string rehearse(const std::function<void()>& step, unsigned patience_s) {
  constexpr int rehearsed = 77;
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(patience_s);
    try {
      step();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the real attempt throws it again.
    }
    _exit(rehearsed);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == rehearsed) return "";
  return WIFSIGNALED(status) ? fmt::format("died: {}", strsignal(WTERMSIG(status))) : "called exit";
}

}  // namespace opbench::engine
