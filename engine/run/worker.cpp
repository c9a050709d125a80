#include "engine/run/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "engine/core/error.hpp"
#include "engine/core/quantity.hpp"
#include "engine/run/signal_name.hpp"

namespace opbench::engine {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds tick{50};
/// The exit status of a worker that has printed why. python/serve.py uses it too.
constexpr int could_not_start = 127;
constexpr std::size_t kept_output = 2048;
constexpr std::size_t output_limit = std::size_t{16} << 20;

/// MODULE.so.preload lists libraries that must come first, such as libtorch's own libstdc++.
std::string preloads(const fs::path& module_file) {
  const char* inherited = std::getenv("LD_PRELOAD");
  std::string list = inherited == nullptr ? "" : inherited;
  std::ifstream lines(module_file.string() + ".preload");
  for (std::string line; std::getline(lines, line);) list += ":" + line;
  return list;
}

/// Runs in the child. `ends` become its descriptors 0 to 4.
[[noreturn]] void become_worker(const fs::path& module_folder, const ModuleFile& file, pid_t parent,
                                std::span<const Descriptor> ends) {
  setpgid(0, 0);  // Ctrl-C is for opbench alone, and one kill reaches whatever a kernel starts.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  pin(getpid(), allowed_cpus());  // Thread pools size themselves by the mask that they start with.
  for (std::size_t i = 0; i < ends.size(); ++i) dup2(ends[i].get(), static_cast<int>(i));
  const auto& [folder, environment] = file.surroundings;
  const std::string python =
      file.python.find('/') == std::string::npos ? file.python : fs::absolute(file.python).string();
  if (!folder.empty() && chdir(folder.c_str()) != 0) _exit(could_not_start);
  for (const std::string& variable : environment) putenv(const_cast<char*>(variable.c_str()));
  if (file.is_python()) {
    const fs::path script = module_folder / "python" / "serve.py";
    execlp(python.c_str(), python.c_str(), "-u", script.c_str(), file.path.c_str(),
           module_folder.c_str(), nullptr);
    std::fputs(missing_interpreter(file.python, errno).c_str(), stderr);
    _exit(could_not_start);
  }
  const fs::path program = module_folder / "internal" / "opbench-worker";
  if (const std::string list = preloads(file.path); !list.empty()) {
    setenv("LD_PRELOAD", list.c_str(), 1);
  }
  execl(program.c_str(), program.c_str(), file.path.c_str(), nullptr);
  std::perror(program.c_str());
  _exit(could_not_start);
}

}  // namespace

WorkerConfig::WorkerConfig(fs::path folder, Seconds limit)
    : module_folder(std::move(folder)),
      memory(checked(memfd_create("opbench", MFD_CLOEXEC), "memfd_create")),
      timeout(limit) {
  rlimit files{};  // Each point of a knob grid has a worker, and two descriptors.
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 8192));
  setrlimit(RLIMIT_NOFILE, &files);
}

WorkerConfig::~WorkerConfig() = default;

Worker::Worker(const WorkerConfig& config, const ModuleFile& file, const Descriptor* memory)
    : config_(&config), files_(&config.loaded[file]) {
  if (file.is_python()) firsts_ = {Request::Kind::prepare, Request::Kind::call};
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  channel_ = Descriptor(ends[0]);
  const Descriptor channel(ends[1]);
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  printed_ = Descriptor(ends[0]);
  const Descriptor printed(ends[1]);
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  fcntl(printed_.get(), F_SETFL, O_NONBLOCK);
  const timeval patience{.tv_sec = 10, .tv_usec = 0};  // A message may break off in the middle.
  setsockopt(channel_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(channel_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

  // Copies above the numbers that they will take, so that none overwrites another.
  std::vector<Descriptor> passed;
  for (const int end : {nothing.get(), printed.get(), printed.get(), channel.get(),
                        (memory != nullptr ? *memory : config.memory).get()}) {
    passed.emplace_back(checked(fcntl(end, F_DUPFD_CLOEXEC, memory_descriptor + 1), "fcntl"));
  }
  const pid_t parent = getpid();
  process_ = checked(fork(), "fork");
  if (process_ == 0) become_worker(config.module_folder, file, parent, passed);
  setpgid(process_, process_);
}

Worker::~Worker() {
  kill(-process_, SIGKILL);
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Manifest Worker::inspect(int ordinal) {
  Reply reply = ask({.kind = Request::Kind::inspect, .ordinal = ordinal}, "while loading");
  loaded_ = true;
  start_cost_ = age();
  return std::move(reply.manifest).value_or(Manifest());
}

std::string Worker::schemas() { return ask({Request::Kind::schemas}, "while loading").text; }

Survey Worker::survey(const Job& job) {
  if (!loaded_) inspect();
  if (memory_ != nullptr) release();  // A case that was skipped in a call has left it dangling.
  output_.clear();
  return ask({Request::Kind::survey, job}, "while reading the op's schema").survey;
}

Reply Worker::evaluate(const Job& job) {
  if (!loaded_) inspect();
  output_.clear();
  output_bytes_ = 0;
  return ask({Request::Kind::evaluate, job}, "in the op's function");
}

Worker::Prepared Worker::prepare(const Job& job, std::span<const int> cpus,
                                 const std::byte* memory) {
  if (!loaded_) inspect();
  if (memory_ != nullptr) release();
  pin(process_, cpus);
  repin_.assign(cpus.begin(), cpus.end());
  output_.clear();
  output_bytes_ = 0;
  memory_ = memory;
  stays_running_ = job.checking && job.signature.threads == 1;
  mirrored_ = !job.device_module.empty();
  if (mirrored_ && !std::exchange(has_opened_gpu_, true)) {
    firsts_ = {Request::Kind::prepare, Request::Kind::call};
    settled_bytes_.reset();
  }
  shared_bytes_ = static_cast<double>(job.placement.bytes());
  Reply reply = ask({Request::Kind::prepare, job}, "while preparing");
  has_setup_ = reply.has_setup;
  return {std::move(reply.text), reply.elapsed_ns.at(0)};
}

double Worker::setup() {
  return has_setup_ ? ask({Request::Kind::setup}, "in its setup").elapsed_ns.at(0) : 0;
}

std::vector<double> Worker::call(const Calls& calls) {
  Reply reply = ask({Request::Kind::call, {}, calls}, "in a call");
  // A pool that the first call started may have chosen CPUs of its own.
  if (!repin_.empty()) pin(process_, std::exchange(repin_, {}));
  return std::move(reply.elapsed_ns);
}

std::vector<double> Worker::compile(const std::vector<std::int64_t>& batches) {
  return ask({Request::Kind::compile, {}, {.batches = batches}}, "while preparing").elapsed_ns;
}

void Worker::upload(std::span<const Extent> extents) {
  ask({Request::Kind::upload, {}, {}, {extents.begin(), extents.end()}}, "copying to the GPU");
}

void Worker::download(std::span<const Extent> extents) {
  ask({Request::Kind::download, {}, {}, {extents.begin(), extents.end()}}, "copying from the GPU");
}

void Worker::release() {
  memory_ = nullptr;
  stays_running_ = false;
  check_memory();
  ask({Request::Kind::release}, "while releasing its state");
  constexpr std::int64_t trifle = 1024;
  keeps_memory_ = keeps_memory_ || usage_.held_bytes > trifle;
  if (has_opened_gpu_ && !settled_bytes_) settled_bytes_ = private_bytes();
}

Reply Worker::ask(const Request& request, const char* doing) {
  config_->heed_stop();
  if (!std::exchange(running_, true)) kill(-process_, SIGCONT);
  const Seconds asked = wall_time();
  if (!send(channel_.get(), request)) throw death(doing);
  // Python's first preparation may import a compiler, and have it precompile its headers.
  const bool starts = request.kind == Request::Kind::prepare && firsts_.contains(request.kind);
  await_reply(doing,
              std::min(config_->timeout * (starts ? 10 : 1), Seconds(request.calls.timeout_s)));
  std::optional<Reply> reply = receive_reply(channel_.get());
  if (!reply) throw death(doing);
  if (firsts_.erase(request.kind) > 0) start_cost_ += wall_time() - asked;
  running_ = stays_running_ && reply->status == Status::ok;
  if (!running_) kill(-process_, SIGSTOP);
  if (reply->status != Status::ok) throw Fault(reply->status, reply->text);
  breakdown_ = std::move(reply->breakdown);
  usage_ = reply->usage;
  functions_ = std::move(reply->functions);
  files_->insert(reply->files.begin(), reply->files.end());
  return *std::move(reply);
}

void Worker::await_reply(const char* doing, Seconds timeout) {
  std::array<pollfd, 2> waits{{{channel_.get(), POLLIN, 0}, {printed_.get(), POLLIN, 0}}};
  auto last_glance = Clock::now();
  std::uint64_t last_steps = steps();
  Seconds stalled{0};
  while (true) {
    const int ready = poll(waits.data(), waits.size(), static_cast<int>(tick.count()));
    config_->heed_stop();
    if (ready > 0 && (waits[1].revents & POLLIN) != 0) take_output();
    if (ready > 0 && waits[1].revents == POLLHUP) waits[1].fd = -1;
    if (ready > 0 && waits[0].revents != 0) return;

    const auto now = Clock::now();
    if (now - last_glance < tick) continue;
    if (ended()) throw death(doing);  // A child of its own may hold the channel open.
    check_memory();
    // Time for which opbench itself was suspended does not count.
    stalled += std::min<Seconds>(now - std::exchange(last_glance, now), 4 * tick);
    if (std::exchange(last_steps, steps()) != steps()) stalled = {};
    // A short limit is meant for calls, and libtorch alone takes a second to load.
    const Seconds limit = loaded_ ? timeout : std::max(timeout, Seconds(10));
    if (stalled > limit) {
      throw Fault(Status::timeout,
                  fmt::format("spent more than {} {}{}", format_seconds(limit.count()), doing,
                              limit < config_->timeout ? "" : " (--timeout)"));
    }
  }
}

void Worker::take_output() {
  std::string text(std::size_t{1} << 16, '\0');
  const ssize_t count = read(printed_.get(), text.data(), text.size());
  if (count <= 0) return;
  text.resize(static_cast<std::size_t>(count));
  if (config_->on_output) config_->on_output(text);
  output_ += text;
  output_.erase(0, output_.size() - std::min(output_.size(), kept_output));
  output_bytes_ += text.size();
  if (output_bytes_ > output_limit) {
    throw Fault(Status::failed, fmt::format("printed more than the limit of {} in one round",
                                            format_bytes(output_limit)));
  }
}

double Worker::private_bytes() const {
  double size = 0;
  double resident = 0;
  double shared = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process_)) >> size >> resident >> shared;
  return (resident - shared) * getpagesize();
}

void Worker::check_memory() const {
  if (private_bytes() + shared_bytes_ > config_->memory_limit) {
    throw Fault(Status::failed, fmt::format("used more than {} of memory (--memory-limit)",
                                            format_bytes(config_->memory_limit)));
  }
}

std::uint64_t Worker::steps() const {
  return memory_ == nullptr ? 0 : *reinterpret_cast<const volatile std::uint64_t*>(memory_);
}

/// Leaves it unreaped, so that its number cannot pass to another process.
bool Worker::ended() const {
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(process_), &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

Fault Worker::death(const char* doing) {
  for (int waits = 0; waits < 1000 && !ended(); ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  take_output();
  siginfo_t info{};
  waitid(P_PID, static_cast<id_t>(process_), &info, WEXITED | WNOHANG | WNOWAIT);
  // A scheduler's SIGTERM reaches the workers too, and may reach them first.
  if (info.si_code == CLD_KILLED && info.si_status == SIGTERM) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
  config_->heed_stop();
  if (info.si_pid == 0)
    return {Status::crashed, fmt::format("broke its link to opbench {}", doing)};
  if (info.si_code == CLD_EXITED && info.si_status == could_not_start && !loaded_ &&
      !output_.empty()) {
    output_.erase(output_.find_last_not_of('\n') + 1);
    return {Status::failed, std::exchange(output_, {})};
  }
  if (info.si_code == CLD_EXITED) {
    return {Status::crashed, fmt::format("called exit({}) {}", info.si_status, doing)};
  }
  return {Status::crashed, fmt::format("killed by {} {}", name_of_signal(info.si_status), doing)};
}

Manifest inspect(const WorkerConfig& config, const ModuleFile& file, int ordinal) {
  auto worker = std::make_unique<Worker>(config, file);
  try {
    Manifest manifest = worker->inspect(ordinal);
    // What it printed would be lost, so a new one must print that again.
    if (worker->start_cost() > cheap_start && worker->output().empty() && manifest.gpus.empty()) {
      config.spares.emplace(file, std::move(worker));
    }
    return manifest;
  } catch (const Fault& fault) {
    const std::string_view reason = fault.what();
    const std::string place = file.path.string() + ": ";
    throw InputError(fmt::format("{}{}{}{}", reason.starts_with(place) ? "" : place, reason,
                                 worker->output().empty() ? "" : "; it printed:\n",
                                 worker->output()));
  }
}

std::string missing_interpreter(const std::string& python, int error) {
  return fmt::format(
      "the interpreter {} cannot be run ({}); install Python 3.9 or later, or name one with "
      "--python",
      python, std::strerror(error));
}

}  // namespace opbench::engine
