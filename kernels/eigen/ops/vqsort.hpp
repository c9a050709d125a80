// Highway's vectorised quicksort: from its library, or compiled in for this module's CPU level.
#pragma once

#if VQSORT_ONLY_STATIC
#include <hwy/contrib/sort/vqsort-inl.h>
#else
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace opbench::eigen {

#if VQSORT_ONLY_STATIC
struct VectorSorter {
  template <class Key>
  void operator()(Key* keys, std::size_t count, hwy::SortAscending order) const {
    hwy::HWY_NAMESPACE::VQSortStatic(keys, count, order);
  }
};
#else
using VectorSorter = hwy::Sorter;
#endif

}  // namespace opbench::eigen
