// Preloaded, it stands for a file system whose locks fail with the errno in $LOCK_ERRNO.
#include <dlfcn.h>
#include <linux/fcntl.h>

#include <cerrno>
#include <cstdlib>

namespace {

int refuse() {
  const char* number = std::getenv("LOCK_ERRNO");
  errno = number == nullptr ? ENOLCK : static_cast<int>(std::strtol(number, nullptr, 10));
  return -1;
}

}  // namespace

extern "C" int lockless_flock(int descriptor, int operation) asm("flock");
extern "C" int lockless_flock(int /*descriptor*/, int /*operation*/) { return refuse(); }

extern "C" int fcntl64(int descriptor, int command, void* argument) {
  if (command == F_SETLK || command == F_SETLKW || command == F_GETLK) return refuse();
  const auto real = reinterpret_cast<int (*)(int, int, ...)>(dlsym(RTLD_NEXT, "fcntl64"));
  return real(descriptor, command, argument);
}

extern "C" int fcntl(int descriptor, int command, void* argument) {
  return fcntl64(descriptor, command, argument);
}
