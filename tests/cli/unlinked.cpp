// Plugins that call what they were not linked with. A macro chooses what.
#include <opbench/abi.h>

namespace mine {
int tuned(const float* x, long count);
}
int tuned(int count);
extern "C" int omp_get_max_threads();

extern "C" OPBENCH_EXPORT int use_it() {
#if defined(LACKS_LIBRARY)
  return mine::tuned(nullptr, 0);
#elif defined(LACKS_C_LINKAGE)
  return tuned(0);
#else
  return omp_get_max_threads();
#endif
}
