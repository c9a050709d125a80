/* The C ABI between opbench and its modules: op definitions, built-in back ends and plugins.
 *
 * A module must export one symbol, `opbench_module_entry`; host.h, foreign.h and device.h each
 * declare one that it may add. Structs that start with `struct_size` may gain fields at their end
 * within one ABI version; set it to `sizeof` the struct, and zero what you don't use. No exception
 * may cross this boundary. */
#ifndef OPBENCH_ABI_H
#define OPBENCH_ABI_H

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */

#define OPBENCH_ABI_VERSION 1
#define OPBENCH_EXPORT __attribute__((visibility("default")))

typedef enum opbench_status { OPBENCH_OK, OPBENCH_UNSUPPORTED, OPBENCH_FAILED } opbench_status;

/* The reason for UNSUPPORTED or FAILED. After a successful `prepare` it may name the algorithm
 * chosen, which the result records. */
typedef struct opbench_message {
  char text[512];
} opbench_message;

enum { OPBENCH_CPU, OPBENCH_CUDA };
enum { OPBENCH_FORWARD, OPBENCH_BACKWARD, OPBENCH_COMPILE };
enum {
  OPBENCH_F16,
  OPBENCH_BF16,
  OPBENCH_F32,
  OPBENCH_F64,
  OPBENCH_I8,
  OPBENCH_U8,
  OPBENCH_I32,
  OPBENCH_I64,
  OPBENCH_BOOL,
  OPBENCH_F8E4M3,
  OPBENCH_F8E5M2,
  OPBENCH_F8E8M0,
  OPBENCH_I4X2, /* an element is a byte of two values, the first in its low four bits */
  OPBENCH_F4X2
};
#define OPBENCH_DTYPE_BIT(dtype) (1U << (dtype))

/* ---- Tensors, attributes and knobs ---- */

enum {
  OPBENCH_TENSOR_CONTIGUOUS = 1, /* row-major with no gaps */
  OPBENCH_TENSOR_ABSENT = 2,     /* an optional input that the spec gives as null */
  OPBENCH_TENSOR_CONSTANT = 4,   /* keeps its values from one `setup` to the next */
  OPBENCH_TENSOR_NO_GRAD = 8,
  OPBENCH_TENSOR_IN_LIST = 16, /* one of a list of tensors that share an `argument` */
  OPBENCH_TENSOR_GRADIENT = 32 /* an upstream gradient */
};

/* In the backward pass, the inputs are the forward pass's and then an upstream gradient for each of
 * its floating outputs, in that output's dtype and layout. The forward inputs keep their values
 * from one `setup` to the next. The outputs are the gradients of the inputs that lack NO_GRAD. */
typedef struct opbench_tensor {
  DLTensor dl; /* strides are always given, and byte_offset is 0 */
  int64_t elements;
  int32_t dtype;
  /* An input's position among the spec's inputs. For an upstream gradient, the index of its forward
   * output; for an output of the backward pass, the index of its input tensor. */
  int32_t argument;
  uint32_t flags;
} opbench_tensor;

enum {
  OPBENCH_VALUE_NONE,
  OPBENCH_VALUE_BOOL, /* in `integer` */
  OPBENCH_VALUE_INTEGER,
  OPBENCH_VALUE_REAL,
  OPBENCH_VALUE_INTEGERS,
  OPBENCH_VALUE_TEXT
};

typedef struct opbench_value {
  const char* name;
  int32_t kind;
  int64_t integer;
  double real;
  const int64_t* integers;
  size_t integer_count;
  const char* text;
} opbench_value;

/* These give each meaning one spelling, in ids and for modules. */
enum {
  OPBENCH_PARAMETER_DIMENSION = 1, /* of input 0; specs may count from the end */
  OPBENCH_PARAMETER_INSERTED = 2,  /* with DIMENSION: of a tensor that has one more */
  OPBENCH_PARAMETER_UNORDERED = 4, /* a list that is a set; modules see it ascending */
  OPBENCH_PARAMETER_PER_AXIS = 8   /* a list in which one value stands for every axis */
};

/* Declares an op's attribute or a back end's knob. */
typedef struct opbench_parameter {
  opbench_value initial; /* the name and the default, which may be NONE */
  int32_t kind;
  uint32_t flags;
  const char* summary;
} opbench_parameter;

/* One case. Its tensors have data only when an op's `reference` or `validate` sees them, or as
 * `set_structured` says. It stays valid until `release`. */
typedef struct opbench_problem {
  size_t struct_size;
  const char* op;
  int32_t dtype;
  int32_t device;
  int32_t pass;
  int32_t threads;
  uint64_t seed; /* for a random op's generator */
  const opbench_tensor* inputs;
  size_t input_count;
  const opbench_tensor* outputs;
  size_t output_count;
  const opbench_value* attributes; /* all of the op's, with defaults filled in */
  size_t attribute_count;
  const opbench_value* knobs; /* all of the back end's, likewise */
  size_t knob_count;
  const char* name; /* the spec's own name for the entry, or else the op's */
  /* May be null. `prepare` calls it as each phase of its work ends, for the compile pass. */
  void (*end_phase)(const struct opbench_problem* problem, const char* phase);
  void* engine;
  /* For `reference`: the inputs are not the op's own independent draws, so rounding errors may all
   * fall one way. */
  int32_t arbitrary_values;
} opbench_problem;

/* ---- Kernels ---- */

/* Buffers rotate, so the tensors' addresses may differ from call to call. */
typedef struct opbench_call {
  size_t struct_size;
  const opbench_tensor* inputs;
  size_t input_count;
  const opbench_tensor* outputs;
  size_t output_count;
  void* state;     /* from `prepare`, or the kernel's `user` if it has no `prepare` */
  void* set_state; /* from `setup`, for this set of buffers */
  void* stream;    /* null on the CPU */
  opbench_message* message;
} opbench_call;

enum {
  OPBENCH_KERNEL_STRIDED = 1,     /* takes tensors that are not contiguous */
  OPBENCH_KERNEL_SYNCHRONISES = 2 /* on a GPU: `run` waits for the stream */
};

/* Only `run` is required, and only `run` is timed. */
typedef struct opbench_kernel {
  size_t struct_size;
  const char* op;
  int32_t device;
  int32_t pass;
  uint32_t dtypes; /* OPBENCH_DTYPE_BITs */
  uint32_t flags;
  void* user;
  opbench_status (*run)(const opbench_call* call);
  /* Sees shapes and attributes; plans, compiles and allocates. */
  opbench_status (*prepare)(void* user, const opbench_problem* problem, void** state,
                            opbench_message* message);
  void (*release)(void* state);
  /* Follows each fill, once for each set of buffers. Only CONSTANT inputs keep the values that it
   * sees. */
  opbench_status (*setup)(const opbench_call* call, void** set_state);
  void (*teardown)(void* set_state);
  /* Copies the last `run`'s results into the outputs, for libraries that allocate their own. */
  opbench_status (*collect)(const opbench_call* call);
} opbench_kernel;

/* ---- Ops ---- */

enum {
  OPBENCH_FILL_UNIFORM,
  OPBENCH_FILL_NORMAL,
  OPBENCH_FILL_RANDINT,
  OPBENCH_FILL_RAMP = 4 /* element i is floor(a + b * i) */
};

enum {
  OPBENCH_DOMAIN_NON_FINITE = 1, /* NaN and infinities have a meaning too */
  OPBENCH_DOMAIN_NO_ZERO = 2,
  OPBENCH_DOMAIN_WHOLE = 4,    /* whole numbers only, whatever the dtype */
  OPBENCH_DOMAIN_MASKS = 8,    /* -inf, or false, hides elements of the lines along `dim` */
  OPBENCH_DOMAIN_INDICES = 16, /* `marker` is valid too, as an index to ignore is */
  OPBENCH_DOMAIN_OFFSETS = 32  /* whole numbers that start at `low` and never fall */
};

/* The values for which an input has a meaning. The checker draws its hard values from them. */
typedef struct opbench_domain {
  double low; /* both ends are included, and may be infinite */
  double high;
  double least; /* the smallest magnitude, 0 aside */
  uint32_t flags;
  int32_t dim;
  int64_t marker;
} opbench_domain;

/* What an op's `plan` works out from the inputs' shapes and the attributes. In either pass it sees
 * the forward inputs and adds the forward outputs; the figures are those of the problem's pass. */
typedef struct opbench_plan {
  size_t struct_size;
  void* engine;
  /* Null strides mean contiguous. An in-place op's output 0 is its input 0, and is not added. */
  void (*add_output)(struct opbench_plan* plan, int32_t dtype, const int64_t* shape,
                     const int64_t* strides, size_t rank);
  /* The usual values of one input tensor: [a, b), or a mean and a deviation. Default: [-1, 1).
   * They are its domain too, unless `set_domain` gives another. With neither, any value is valid.
   */
  void (*set_fill)(struct opbench_plan* plan, size_t input, int32_t kind, double a, double b);
  double bytes; /* preset to the inputs' and outputs' size if left 0 */
  double flops;
  double bound;      /* the error allowed, in units of ulp(max(|value|, scale)); 0 is exact */
  int64_t sum_terms; /* if each output is a sum of products of inputs: its number of terms */
  double lowest;     /* a random op's support, ends included */
  double highest;
  int32_t whole_numbers; /* a random op gives only these */
  /* Marks a floating input that has no gradient, such as a running mean. */
  void (*set_no_grad)(struct opbench_plan* plan, size_t input);
  size_t summed_input; /* with `sum_terms`: an input that is a factor of every term */
  double sum_bound;    /* with `sum_terms`: the ulp by which an exact sum may be off, once scaled */
  double least_reference; /* the operations that `reference` needs for even one element */
  /* If not 0: the forward pass is also checked on an input 0 of zeros with a few values of about
   * this size, which a reduction that skips elements would miss. */
  double spike;
  int32_t draws; /* output 0 is random, and all but certain to differ from call to call */
  void (*set_domain)(struct opbench_plan* plan, size_t input, const opbench_domain* domain);
  uint64_t weights; /* bit i: a running model reads input i from memory, as it does a weight */
  /* Marks an input whose elements depend on each other, such as offsets: `generate` fills it. If a
   * spec fills it instead, `plan` is called again with that tensor's data, to refuse or to count.
   */
  void (*set_structured)(struct opbench_plan* plan, size_t input);
  /* Adds an output that is this input, changed in place. For an op that is not IN_PLACE. */
  void (*add_updated)(struct opbench_plan* plan, size_t input);
} opbench_plan;

typedef struct opbench_expected {
  long double value;
  /* The size of the terms that cancel in `value`, or 0. Infinity leaves the element out, as where
   * the plain formula overflows on the way. */
  double scale;
} opbench_expected;

typedef struct opbench_mismatch {
  size_t output;
  int64_t index;
  double expected;
  double actual;
} opbench_mismatch;

enum {
  OPBENCH_OP_IN_PLACE = 1,
  OPBENCH_OP_IGNORES_INPUT = 2,  /* in place, and never reads the old values */
  OPBENCH_OP_ELEMENTWISE = 4,    /* output i depends on element i of each input of its size */
  OPBENCH_OP_DATA_DEPENDENT = 8, /* its speed depends on the values, so inputs rotate */
  OPBENCH_OP_BACKWARD = 16       /* `plan` and `reference` also take the backward pass */
};

/* An op has `plan` and exactly one of `reference`, `validate` and `cdf`. */
typedef struct opbench_op {
  size_t struct_size;
  const char* name;
  const char* family;
  const char* summary;
  const char* default_inputs; /* YAML, as in a spec: "[[M, N]]" */
  const char* default_axes;   /* YAML: "{M: 512, N: 512}" */
  const char* bound_summary;
  uint32_t dtypes;
  uint32_t flags;
  const opbench_parameter* attributes;
  size_t attribute_count;
  void* user;
  /* UNSUPPORTED says why the op cannot take this case. The problem has no outputs yet. */
  opbench_status (*plan)(void* user, const opbench_problem* problem, opbench_plan* plan,
                         opbench_message* message);
  /* The right values of one output at ascending row-major indices. */
  opbench_status (*reference)(void* user, const opbench_problem* problem, size_t output,
                              const int64_t* indices, size_t count, opbench_expected* expected,
                              opbench_message* message);
  /* For ops with several right answers. UNSUPPORTED means that the outputs are none of them. */
  opbench_status (*validate)(void* user, const opbench_problem* problem, opbench_mismatch* mismatch,
                             opbench_message* message);
  /* For random ops: the probability of a value of at most x. */
  double (*cdf)(void* user, const opbench_problem* problem, double x);
  /* May be null. YAML: attributes' values for `opbench check` to try, as in "{mode: [sum, max]}".
   */
  const char* drawn_args;
  /* May be null. For an output that is too costly to compare in full: calls `suspect` with the
   * elements that a cheaper test finds least likely to be right. `reference` then judges them. */
  opbench_status (*screen)(void* user, const opbench_problem* problem, size_t output,
                           void (*suspect)(void* engine, int64_t index), void* engine,
                           opbench_message* message);
  /* With `set_structured`: valid values for all of that input's elements, in row-major order. The
   * usual ones must take the same time whatever the `seed`. With `arbitrary_values` they are only
   * checked, and should be the awkward ones. */
  opbench_status (*generate)(void* user, const opbench_problem* problem, size_t input,
                             double* values, opbench_message* message);
} opbench_op;

/* ---- Modules ---- */

typedef struct opbench_module {
  uint32_t abi_version;
  size_t struct_size;
  const char* name;
  const char* version;
  const char* unavailable; /* null, or why the back end cannot run here */
  const opbench_kernel* const* kernels;
  size_t kernel_count;
  const opbench_op* const* ops;
  size_t op_count;
  const opbench_parameter* knobs;
  size_t knob_count;
  const opbench_value* details; /* TEXT for the result's context: compiler, flags, libraries */
  size_t detail_count;
} opbench_module;

OPBENCH_EXPORT const opbench_module* opbench_module_entry(void);

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
