/* Foreign ops: those of a library's own namespace, such as `lib::flip`, which opbench does not
 * define.
 *
 * A module serves a namespace with kernels whose `op` is "lib::", and exports this table too. A
 * problem's `name` is then the op's, in lower case, and its attributes are whatever the spec gave.
 *
 * If the table can `evaluate` a case, the problem's outputs are those results, the backward pass
 * has upstream gradients, and every kernel is checked. Otherwise a kernel keeps its results to
 * itself: the one output is flagged ABSENT, and only names the device. The backward pass then has
 * no upstream gradients either. `collect` may still refuse the case. */
#ifndef OPBENCH_FOREIGN_H
#define OPBENCH_FOREIGN_H

#include <opbench/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

typedef struct opbench_input_use {
  int32_t written; /* the call changes it, so it is restored before the next */
  double low;      /* its valid values are [low, high); if the two are equal, the usual ones */
  double high;
} opbench_input_use;

/* What an op's `plan` would have said. It arrives zeroed. */
typedef struct opbench_survey {
  size_t struct_size;
  opbench_input_use* inputs; /* one for each of the problem's */
  int32_t data_dependent;    /* its speed depends on the values, so inputs rotate */
  /* For UNSUPPORTED or FAILED; with OK, why `evaluate` is not to be asked. It
   * is valid until the next survey. */
  const char* reason;
  uint64_t no_grad;    /* bit i: floating input i has no gradient, as a running mean has not */
  int32_t elementwise; /* no result's element sums over its inputs' elements */
} opbench_survey;

/* How `evaluate` computes. */
enum {
  OPBENCH_AS_GIVEN, /* in the inputs' own dtypes and layouts, as the timed call does */
  OPBENCH_WIDE,     /* on contiguous copies, with every floating value in f64 */
  /* Like WIDE, with random errors from the problem's `seed`, a few times those that rounding could
   * cause in the case's dtype. opbench allows a kernel as much as such results move. */
  OPBENCH_JITTERED
};

/* Takes what `evaluate` has computed. */
typedef struct opbench_results {
  size_t struct_size;
  void* engine;
  /* Copies the next result, whose data is row-major, in host memory and of any dtype. Unless it
   * is flagged CONTIGUOUS, its strides are the dense layout that the op gave it, which its upstream
   * gradient then has. In the forward pass, every written input must be one result, with that
   * input's index as its `argument`; other results have -1. The backward pass's results are its
   * outputs. */
  void (*add)(struct opbench_results* results, const opbench_tensor* result);
  const char* reason; /* for UNSUPPORTED or FAILED; valid until the next call */
} opbench_results;

typedef struct opbench_foreign {
  size_t struct_size;
  /* Every op's schema, one a line, each starting "lib::name(" or "lib::name.overload(". */
  const char* (*schemas)(void);
  /* Comes before the buffers exist. */
  opbench_status (*survey)(const opbench_problem* problem, opbench_survey* survey);
  /* May be null. Runs the op on the CPU, on inputs that have data and that it must not change. The
   * problem has no outputs. UNSUPPORTED says why no reference is possible, as for a random op. */
  opbench_status (*evaluate)(const opbench_problem* problem, int32_t precision,
                             opbench_results* results);
} opbench_foreign;

OPBENCH_EXPORT const opbench_foreign* opbench_foreign_entry(void);

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
