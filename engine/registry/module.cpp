#include "engine/registry/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/registry/abi_reading.hpp"

namespace opbench::engine {

opbench_module load_module(const std::filesystem::path& file) {
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("{}: {}", file.string(), why));
  };
  if (!std::filesystem::exists(file)) throw refuse("no such file");
  // Given a bare name, dlopen would search the library path.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw refuse(
        fmt::format("cannot be loaded ({}); a plugin is built with `c++ -std=c++20 -shared -fPIC "
                    "$(opbench --cflags)`",
                    dlerror()));
  }
  const auto entry =
      reinterpret_cast<decltype(&opbench_module_entry)>(dlsym(library, "opbench_module_entry"));
  const opbench_module* module = entry == nullptr ? nullptr : entry();
  if (module == nullptr) {
    throw refuse(
        "is not an opbench plugin: it needs OPBENCH_BACKEND, or opbench_module_entry in C");
  }
  if (module->abi_version != OPBENCH_ABI_VERSION) {
    throw refuse(fmt::format(
        "was built for ABI version {}, and this opbench has version {}; rebuild it with "
        "`$(opbench --cflags)`",
        module->abi_version, OPBENCH_ABI_VERSION));
  }
  return read_sized(*module);
}

void add_ops(const opbench_module& module, Ops& ops) {
  for (const opbench_op* raw : std::span(module.ops, module.op_count)) {
    const Op op(*raw);
    ops.try_emplace(op.name, op);
  }
}

}  // namespace opbench::engine
