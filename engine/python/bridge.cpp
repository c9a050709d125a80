// A Python plugin as a worker's module. python/opbench/_worker.py is the other side.
//
// Its kernels are the engine's own functions, so they throw Fault where a plugin's would return a
// status. This thread holds the interpreter's lock throughout.
#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <list>

#include "engine/core/text.hpp"
#include "engine/python/c_api.hpp"
#include "engine/python/messages.hpp"

namespace opbench::engine::python {
namespace {

PyObject* bridge = nullptr;
/// Of the kernel that is being prepared, if one is.
const opbench_problem* preparing = nullptr;

[[noreturn, gnu::cold]] void throw_python_error() {
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const std::array owned{Object(type), Object(value), Object(traceback)};
  if (traceback != nullptr) PyException_SetTraceback(value, traceback);
  const Object text(PyObject_CallMethod(bridge, "explain", "(O)", value));
  if (text) throw read_fault(PyBytes_AsString(text.get()));
  PyErr_Print();
  throw Fault(Status::failed, "raised an exception that could not be shown");
}

/// Takes what a function of the C API returned.
Object checked_object(PyObject* result) {
  if (result == nullptr) [[unlikely]] {
    throw_python_error();
  }
  return Object(result);
}

/// Left alone, NumPy's BLAS would crowd the case's CPUs with a thread for each of the machine's.
void size_thread_pools(int threads) {
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* to) {
        const std::string file = library->dlpi_name;
        const std::string name = std::filesystem::path(file).filename();
        if (name.find("blas") != name.npos || name.find("omp") != name.npos ||
            name.starts_with("libmkl_rt")) {
          static_cast<std::vector<std::string>*>(to)->push_back(file);
        }
        return 0;
      },
      &files);
  for (const std::string& file : files) {
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    for (const char* name :
         {"omp_set_num_threads", "MKL_Set_Num_Threads", "openblas_set_num_threads",
          "openblas_set_num_threads64_", "scipy_openblas_set_num_threads",
          "scipy_openblas_set_num_threads64_", "flexiblas_set_num_threads"}) {
      if (void* set = dlsym(library, name)) reinterpret_cast<void (*)(int)>(set)(threads);
    }
  }
}

/// The package's `Prepared`, and what its last call returned.
struct Prepared {
  Object object;
  Object result{};
};

/// What `Prepared.setup` returned for one set of buffers, and its parts.
struct TimedCall {
  explicit TimedCall(Object parts)
      : tuple(std::move(parts)),
        function(PyTuple_GetItem(tuple.get(), 0)),
        arguments(PyTuple_GetItem(tuple.get(), 1)),
        keywords(PyTuple_GetItem(tuple.get(), 2)),
        collect(PyTuple_GetItem(tuple.get(), 3)) {
    if (PyDict_Size(keywords) == 0) keywords = nullptr;
  }

  Object tuple;
  PyObject* function;
  PyObject* arguments;
  PyObject* keywords;
  PyObject* collect;
};

opbench_status run(const opbench_call* call) {
  const auto& timed = *static_cast<const TimedCall*>(call->set_state);
  Object& result = static_cast<Prepared*>(call->state)->result;
  result.reset();  // First, so that its memory is free for the next, as in a loop in Python.
  result = checked_object(PyObject_Call(timed.function, timed.arguments, timed.keywords));
  return OPBENCH_OK;
}

opbench_status setup(const opbench_call* call, void** set_state) {
  *set_state = new TimedCall(checked_object(PyObject_CallMethod(
      static_cast<Prepared*>(call->state)->object.get(), "setup", "Ky",
      reinterpret_cast<unsigned long long>(call->stream), addresses_text(*call).c_str())));
  return OPBENCH_OK;
}

opbench_status collect(const opbench_call* call) {
  checked_object(PyObject_CallFunctionObjArgs(
      static_cast<const TimedCall*>(call->set_state)->collect,
      static_cast<Prepared*>(call->state)->result.get(), static_cast<PyObject*>(nullptr)));
  return OPBENCH_OK;
}

class PythonModule final : public LoadedModule {
 public:
  PythonModule() {
    const Object text = checked_object(PyObject_CallMethod(bridge, "manifest", nullptr));
    described_ = read_manifest(PyBytes_AsString(text.get()));
    for (const KernelInfo& info : described_.manifest.kernels) add(info);
    raw_.kernels = pointers_.data();
    raw_.kernel_count = pointers_.size();
  }

  const opbench_module& raw() const override { return raw_; }
  Manifest manifest() const override { return described_.manifest; }
  bool collects_for_kernels() const override { return true; }

  std::vector<std::string> sources() override {
    const Object text = checked_object(PyObject_CallMethod(bridge, "sources", nullptr));
    return split_lines(PyBytes_AsString(text.get()));
  }

  void begin(const Job& job) override {
    job_ = job;
    size_thread_pools(job.signature.threads);
  }

  Survey evaluate(const Job& job, const opbench_problem& problem, const TakeResult& take) override {
    const Object pair = checked_object(
        PyObject_CallMethod(bridge, "evaluate", "yi", problem_text(job, problem).c_str(),
                            static_cast<int>(job.evaluation.precision)));
    return read_evaluation(PyBytes_AsString(PyTuple_GetItem(pair.get(), 0)), problem.input_count,
                           take);
  }

 private:
  struct Entry {
    const PythonModule* module;
    int index;
    opbench_kernel raw{};
  };

  static opbench_status prepare(void* user, const opbench_problem* problem, void** state,
                                opbench_message* message) {
    const Entry& entry = *static_cast<const Entry*>(user);
    preparing = problem;
    PyObject* made = PyObject_CallMethod(bridge, "prepare", "iy", entry.index,
                                         problem_text(entry.module->job_, *problem).c_str());
    preparing = nullptr;
    Object object = checked_object(made);
    const Object note = checked_object(PyObject_CallMethod(object.get(), "note", nullptr));
    std::snprintf(message->text, sizeof message->text, "%s", PyBytes_AsString(note.get()));
    *state = new Prepared{std::move(object)};
    return OPBENCH_OK;
  }

  void add(const KernelInfo& info) {
    Entry& entry = entries_.emplace_back(Entry{this, static_cast<int>(pointers_.size())});
    entry.raw = {.struct_size = sizeof entry.raw,
                 .op = info.op.c_str(),
                 .device = static_cast<std::int32_t>(info.device),
                 .pass = static_cast<std::int32_t>(info.pass),
                 .dtypes = info.dtypes.bits,
                 .flags = described_.kernel_flags[pointers_.size()],
                 .user = &entry,
                 .run = run,
                 .prepare = prepare,
                 .release = [](void* state) { delete static_cast<Prepared*>(state); },
                 .setup = setup,
                 .teardown = [](void* state) { delete static_cast<TimedCall*>(state); },
                 .collect = collect};
    pointers_.push_back(&entry.raw);
  }

  Described described_;
  std::list<Entry> entries_;
  std::vector<const opbench_kernel*> pointers_;
  opbench_module raw_{};
  Job job_;
};

}  // namespace
}  // namespace opbench::engine::python

namespace python = opbench::engine::python;

extern "C" OPBENCH_EXPORT void opbench_serve(PyObject* bridge) {
  python::bridge = bridge;
  opbench::engine::serve([] { return std::make_unique<python::PythonModule>(); });
}

extern "C" OPBENCH_EXPORT void opbench_end_phase(const char* name) {
  const opbench_problem* problem = python::preparing;
  if (problem != nullptr && problem->end_phase != nullptr) problem->end_phase(problem, name);
}
