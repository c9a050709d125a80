#include "engine/run/torch_module.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "engine/core/error.hpp"
#include "engine/machine/system.hpp"
#include "engine/run/worker.hpp"

namespace opbench::engine {

std::filesystem::path torch_module(const std::filesystem::path& module_folder,
                                   const std::string& python, bool may_build) {
  const std::string script = module_folder / "python" / "build_torch.py";
  const std::array words{python.c_str(), script.c_str(), may_build ? nullptr : "--cached",
                         static_cast<const char*>(nullptr)};
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Descriptor from(ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw InputError(missing_interpreter(python, error));

  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(from.get(), block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGINT) throw Interrupted();
  text.erase(text.find_last_not_of('\n') + 1);
  if (status != 0) throw InputError(text.empty() ? python + " could not run " + script : text);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace opbench::engine
