#include "engine/run/torch_module.hpp"

#include <csignal>

#include "engine/core/error.hpp"
#include "engine/machine/process.hpp"
#include "engine/run/worker.hpp"

namespace opbench::engine {

std::filesystem::path torch_module(const std::filesystem::path& module_folder,
                                   const std::string& python, bool may_build) try {
  const std::string script = module_folder / "python" / "build_torch.py";
  Program program{.words = {python, script}, .attached = true};
  if (!may_build) program.words.emplace_back("--cached");
  const auto [status, text, err] = run_program(program);
  if (status == 128 + SIGINT) throw Interrupted();
  if (status != 0) throw InputError(text.empty() ? python + " could not run " + script : text);
  return text.substr(text.rfind('\n') + 1);
} catch (const std::system_error& error) {
  throw InputError(missing_interpreter(python, error.code().value()));
}

}  // namespace opbench::engine
