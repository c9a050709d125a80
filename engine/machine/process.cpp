#include "engine/machine/process.hpp"

#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "engine/core/error.hpp"
#include "engine/machine/machine.hpp"
#include "engine/machine/system.hpp"

namespace opbench::engine {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& changes) {
  std::vector<std::string> all;
  for (char** variable = environ; *variable != nullptr; ++variable) all.emplace_back(*variable);
  for (const std::string& change : changes) {
    const std::string start = change.substr(0, change.find('=')) + '=';
    std::erase_if(all, [&](const std::string& one) { return one.starts_with(start); });
    if (change.starts_with(start)) all.push_back(change);
  }
  return all;
}

std::string text_written_to(const Descriptor& file) {
  std::string text(static_cast<std::size_t>(checked(lseek(file.get(), 0, SEEK_END), "lseek")),
                   '\0');
  checked(pread(file.get(), text.data(), text.size(), 0), "pread");
  return text.erase(text.find_last_not_of('\n') + 1);
}

/// `make` deletes a half-written target if it is given the time.
[[noreturn]] void interrupt(pid_t child) {
  constexpr int most_waits = 300;
  kill(-child, SIGTERM);
  siginfo_t info{};
  for (int waits = 0; waits < most_waits && info.si_pid == 0; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT);
  }
  // The shell ends at once, and what it started a little later.
  waitpid(child, nullptr, WNOHANG);
  for (int waits = 0; waits < most_waits / 3 && kill(-child, 0) == 0; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(-child, SIGKILL);
  throw Interrupted();
}

int status_of(pid_t child, const std::atomic<bool>* stop) {
  int status = 0;
  std::chrono::microseconds pause{200};
  while (waitpid(child, &status, stop == nullptr ? 0 : WNOHANG) == 0) {
    if (stop != nullptr && *stop) interrupt(child);
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::microseconds>(pause * 5 / 4, std::chrono::milliseconds(20));
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

Ended run_program(const Program& program) {
  std::vector<std::string> words = program.words;
  std::vector<std::string> environment = environment_with(program.environment);
  const Descriptor out(checked(memfd_create("out", MFD_CLOEXEC), "memfd_create"));
  const Descriptor err(checked(memfd_create("err", MFD_CLOEXEC), "memfd_create"));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (!program.attached) {
    posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  }
  pin(getpid(), allowed_cpus());  // A sweep leaves this process on one CPU.
  pid_t child = 0;
  const int error = posix_spawnp(&child, words.at(0).c_str(), &actions, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  const int status = status_of(child, program.stop);
  return {status, text_written_to(out), text_written_to(err)};
}

std::string output_of(const Program& program) {
  try {
    Ended ended = run_program(program);
    return ended.status == 0 ? std::move(ended.out) : "";
  } catch (const std::system_error&) {
    return "";
  }
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* all) {
        if (std::string_view(library->dlpi_name).find('/') != std::string_view::npos) {
          static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
        }
        return 0;
      },
      &names);
  return names;
}

}  // namespace opbench::engine
