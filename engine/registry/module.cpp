#include "engine/registry/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <boost/core/demangle.hpp>
#include <opbench/from_abi.hpp>

#include "engine/core/error.hpp"
#include "engine/core/names.hpp"
#include "engine/registry/floating_point.hpp"
#include "engine/registry/manifest.hpp"

namespace opbench::engine {
namespace {

opbench_host offered{sizeof offered, nullptr, 0};

/// What the build line lacks, if a module leaves this symbol undefined.
std::string remedy_for(const std::string& symbol, const std::string& demangled) {
  for (const char* prefix : {"GOMP_", "omp_", "__kmpc_"}) {
    if (symbol.starts_with(prefix)) return "link it with `-fopenmp`";
  }
  const bool may_be_c = demangled != symbol && demangled.find("::") > demangled.find('(');
  return fmt::format(
      "add the source file or library that defines it to the build line, libraries last{}. "
      "With `-Wl,--no-undefined` the linker lists all that is missing",
      may_be_c ? R"(; if it is written in C, declare it `extern "C"`)" : "");
}

/// The loader's message is "FILE: CAUSE", where FILE may be a library that the module needs.
std::string explain_load_error(const std::string& error) {
  if (const auto end = error.find(": cannot open shared object file: No such file");
      end != error.npos) {
    return fmt::format("needs {}, which is not installed here", error.substr(0, end));
  }
  constexpr std::string_view undefined = ": undefined symbol: ";
  if (const auto end = error.find(undefined); end != error.npos) {
    const std::size_t start = end + undefined.size();
    const std::string symbol = error.substr(start, error.find(',', start) - start);
    const std::string name = boost::core::demangle(symbol.c_str());
    return fmt::format("`{}` is undefined in {}; {}", name,
                       std::filesystem::path(error.substr(0, end)).filename().string(),
                       remedy_for(symbol, name));
  }
  const char* remedy = "check the libraries that it links, which `ldd` lists";
  if (error.find("not found (required by") != error.npos) {
    remedy =
        "it was built against a newer library than the one here, so rebuild it on this machine";
  }
  for (const char* sign : {"ELF", "file too short", "ET_DYN", "cannot dynamically load"}) {
    if (error.find(sign) != error.npos)
      remedy = "a plugin is built with `c++ -std=c++20 -shared -fPIC $(opbench --cflags)`";
  }
  return fmt::format("cannot be loaded ({}); {}", error, remedy);
}

}  // namespace

const opbench_host& host() { return offered; }

opbench_module load_built_in_ops(const std::filesystem::path& module_folder) {
  const opbench_module module = load_module(module_folder / "ops.so");
  offered.ops = module.ops;
  offered.op_count = module.op_count;
  return module;
}

opbench_module load_module(const std::filesystem::path& file) {
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("{}: {}", file.string(), why));
  };
  if (!std::filesystem::exists(file)) throw refuse("no such file");
  const FloatingPointGuard guard;
  // Under OMP_PROC_BIND, merely loading libgomp confines this thread to one CPU.
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  // Given a bare name, dlopen would search the library path.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (has_mask) sched_setaffinity(0, sizeof mask, &mask);
  if (library == nullptr) throw refuse(explain_load_error(dlerror()));
  if (void* attach = dlsym(library, "opbench_module_attach")) {
    reinterpret_cast<decltype(&opbench_module_attach)>(attach)(&offered);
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

void add_ops(const opbench_module& module, Ops& ops, bool plugin) {
  for (const opbench_op* raw : std::span(module.ops, module.op_count)) {
    Op op(*raw);
    op.from_plugin = plugin;
    ops.try_emplace(op.name, op);
  }
}

KernelInfo info_of(const opbench_kernel& kernel) {
  return {lower(read_text(kernel.op)), static_cast<Device>(kernel.device),
          static_cast<Pass>(kernel.pass), DTypes(kernel.dtypes)};
}

Manifest manifest_of(const opbench_module& module) {
  Manifest manifest;
  manifest.name = read_text(module.name);
  manifest.version = read_text(module.version);
  manifest.unavailable = read_text(module.unavailable);
  manifest.knobs = from_abi({module.knobs, module.knob_count});
  for (const opbench_kernel* raw : std::span(module.kernels, module.kernel_count)) {
    const opbench_kernel kernel = read_sized(*raw);
    if (kernel.run == nullptr || kernel.device < 0 || kernel.device > OPBENCH_CUDA ||
        kernel.pass < 0 || kernel.pass > OPBENCH_COMPILE) {
      throw InputError(fmt::format(
          "its kernel for '{}' needs a `struct_size`, a `run`, and a valid `device` and `pass`",
          read_text(raw->op)));
    }
    manifest.kernels.push_back(info_of(kernel));
  }
  for (const opbench_op* raw : std::span(module.ops, module.op_count)) {
    manifest.ops.push_back(Op(*raw).name);
  }
  for (const opbench_value& detail : std::span(module.details, module.detail_count)) {
    manifest.details[read_text(detail.name)] = from_abi(detail);
  }
  return manifest;
}

}  // namespace opbench::engine
