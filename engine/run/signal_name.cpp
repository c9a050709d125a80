#include "engine/run/signal_name.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <map>

namespace opbench::engine {

std::string name_of_signal(int signal) {
  // Those that end a process. glibc can name them itself only from 2.32.
  static const std::map<int, const char*> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},       {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},     {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"},     {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"},     {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}, {SIGVTALRM, "SIGVTALRM"}, {SIGPROF, "SIGPROF"}, {SIGPOLL, "SIGPOLL"},
      {SIGPWR, "SIGPWR"},   {SIGSYS, "SIGSYS"}};
  const auto found = names.find(signal);
  if (found == names.end()) return fmt::format("signal {}", signal);
  return fmt::format(
      "{} ({})", found->second,
      signal == SIGKILL ? "perhaps the system ran out of memory" : strsignal(signal));
}

}  // namespace opbench::engine
