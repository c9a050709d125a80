#include "cli/session.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "cli/bundled.hpp"
#include "cli/revisions.hpp"
#include "engine/core/error.hpp"
#include "engine/gate/commit_range.hpp"
#include "engine/gate/findings.hpp"

namespace opbench::cli {
namespace {

using namespace engine;

std::atomic<bool> stop_requested = false;

/// Passes on what kernels print, until there is more than anyone would read.
class Echo {
 public:
  explicit Echo(ProgressBar& bar) : bar_(&bar) {}

  void operator()(std::string_view text) {
    if (left_ == 0) return;
    text = text.substr(0, left_);
    bar_->relay(text);
    left_ -= text.size();
    if (left_ > 0) return;
    bar_->relay("\n");
    spdlog::warn("kernels have printed 64 KiB; the rest is not shown");
  }

 private:
  ProgressBar* bar_;
  std::size_t left_ = std::size_t{64} << 10;
};

Scope scope_of(const Options& options) {
  const auto& [ops, tags, dtypes, devices, passes, cases, excludes, shard] = options.selection;
  Scope scope{
      {"op", ops},      {"tag", tags},   {"dtype", dtypes},     {"device", devices},
      {"pass", passes}, {"case", cases}, {"exclude", excludes}, {"backend", options.backends}};
  for (const std::filesystem::path& spec : find_specs(options.paths)) {
    std::string path = spec.lexically_normal();
    if (path.ends_with('/')) path.pop_back();
    scope["specs"].push_back(std::move(path));
    std::error_code no_folder;
    using Walk = std::filesystem::recursive_directory_iterator;
    for (Walk at(spec, std::filesystem::directory_options::skip_permission_denied, no_folder);
         at != Walk(); ++at) {
      if (!is_unread(at->path())) continue;
      scope["unread"].push_back(at->path().lexically_normal());
      at.disable_recursion_pending();
    }
  }
  std::vector<std::string>& overrides = scope["overrides"] = options.set;
  for (const std::string& count : options.threads) overrides.push_back("threads=" + count);
  for (const std::string& state : options.cache) overrides.push_back("cache=" + state);
  if (options.graph) overrides.emplace_back("graph");
  std::erase_if(scope, [](const auto& option) { return option.second.empty(); });
  return scope;
}

}  // namespace

void catch_signals() {
  struct sigaction action{};
  action.sa_handler = [](int) { stop_requested = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  action.sa_handler = [](int) {};  // Not SIG_IGN, which workers would inherit.
  action.sa_flags = SA_RESTART;
  sigaction(SIGPIPE, &action, nullptr);
  sigaction(SIGXFSZ, &action, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, a worker's end could not be read.
}

const std::atomic<bool>& stop_signal() { return stop_requested; }

OutputAside::OutputAside() : saved_(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

OutputAside::~OutputAside() {
  std::fflush(stdout);
  dup2(saved_.get(), STDOUT_FILENO);
}

std::filesystem::path writable_folder(const char* option, std::filesystem::path folder) {
  std::error_code error;
  create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (!error) return folder;
  throw InputError(fmt::format("{} {}: cannot be written: {}; name another folder", option,
                               folder.string(), error.message()));
}

Session::Session(const Options& options)
    : config_(module_folder(), options.settings.timeout),
      memory_limit_(options.settings.memory_limit) {
  catch_signals();
  if (!options.settings.dump.empty()) writable_folder("--dump", options.settings.dump);
}

const WorkerConfig& Session::worker_config(const SweepPlan& plan) {
  if (memory_limit_) config_.memory_limit = *memory_limit_;
  config_.gpu = plan.gpu;
  config_.stop = &stop_requested;
  config_.on_output = Echo(bar_.value());
  return config_;
}

std::function<void(const Progress&)> Session::progress() {
  return [&bar = bar_.value()](auto& now) { bar.show(now.fraction, now.remaining, now.id); };
}

void Session::end() {
  config_.spares.clear();
  bar_.reset();
  aside_.reset();
}

Context context_of(const Options& options, const SweepPlan& plan) {
  Context context;
  context.cpu = describe_cpu();
  if (plan.gpu) context.gpu = describe_gpu(*plan.gpu);
  context.machine = options.machine.empty()
                        ? machine_label(context.cpu, plan.gpu ? plan.gpu->name : "")
                        : options.machine;
  context.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  context.opbench = version();
  context.build = describe_build();
  context.build["ops_hash"] = hash_of_file(module_folder() / "ops.so");
  context.backends = plan.modules;
  context.settings = values_of(options.settings);
  Scope& scope = context.scope.emplace(scope_of(options));
  if (const std::optional<Repository> repository = repository_of(options))
    context.revision = repository->head();
  name_commit(context, options.commit);
  for (const auto& [name, details] : plan.modules) {
    if (!context.revision || !details.contains("plugin")) continue;
    scope[bisect_backends].push_back(name);
    scope[bisect_arguments] = arguments_to_bisect(options);
  }
  if (!options.pythons.empty()) context.settings[stated_pythons] = joined(options.pythons, "\n");
  if (!options.tolerance.empty()) {
    context.settings[stated_tolerance] = joined(options.tolerance, ",");
  }
  return context;
}

void print_interrupted(Results& results, const Outputs& outputs) {
  results.findings = findings_of(results, {});
  outputs.print(results);
}

}  // namespace opbench::cli
