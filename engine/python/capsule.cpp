// A buffer as a DLPack capsule. The memory stays opbench's: a deleter frees only the description.
#include <opbench/abi.h>

#include <cstdint>

#include "engine/python/c_api.hpp"

namespace {

/// DLManagedTensorVersioned, which DLPack's header has only from 1.0.
struct Versioned {
  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* manager_ctx = nullptr;
  void (*deleter)(Versioned*) = nullptr;
  std::uint64_t flags = 0;
  DLTensor dl_tensor{};
};

template <class Managed>
constexpr const char* capsule_name = "dltensor";
template <>
constexpr const char* capsule_name<Versioned> = "dltensor_versioned";

template <class Managed>
PyObject* capsule_of(const DLTensor& tensor, void* data) {
  auto* managed = new Managed{};
  managed->dl_tensor = tensor;
  managed->dl_tensor.data = data;
  managed->deleter = [](Managed* self) { delete self; };
  return PyCapsule_New(managed, capsule_name<Managed>, [](PyObject* capsule) {
    // Whoever takes the tensor renames the capsule, and calls the deleter itself.
    if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return;
    delete static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
  });
}

}  // namespace

extern "C" OPBENCH_EXPORT PyObject* opbench_capsule(const opbench_tensor* tensor, void* data,
                                                    int versioned) {
  return versioned != 0 ? capsule_of<Versioned>(tensor->dl, data)
                        : capsule_of<DLManagedTensor>(tensor->dl, data);
}
