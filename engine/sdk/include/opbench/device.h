/* The C ABI through which opbench drives a GPU: memory, copies, one stream and its clock.
 *
 * The cuda module exports `opbench_device_entry` beside `opbench_module_entry`. Every worker that
 * runs a GPU case loads that table, whichever back end it serves, and passes its stream to kernels
 * as `opbench_call::stream`. Plugins never need this header.
 *
 * A process uses one device, from one thread. Loading the module and fetching the table must not
 * start the driver. Each function returns OPBENCH_OK, or else writes the reason to `message`; after
 * OPBENCH_FAILED the worker ends, so nothing needs to recover. No exception may cross. */
#ifndef OPBENCH_DEVICE_H
#define OPBENCH_DEVICE_H

#include <opbench/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */

#define OPBENCH_DEVICE_VERSION 2

/* What it points to stays valid until the next `describe`. */
typedef struct opbench_device_info {
  const char* name; /* "NVIDIA H100 80GB HBM3" */
  uint64_t memory_bytes;
  uint64_t cache_bytes; /* the last level: L2 */
  /* TEXT or INTEGER, for the result's context: "driver", "compute_capability" and whatever else is
   * worth recording. opbench reads three: "clock_mhz", the highest clock; "compute_mode", which is
   * "exclusive" if one process at a time may open the device; and "tracer", which is there only if
   * `start_trace` can work. */
  const opbench_value* details;
  size_t detail_count;
} opbench_device_info;

typedef struct opbench_transfer {
  void* host; /* ordinary pageable memory */
  void* device;
  size_t bytes;
} opbench_transfer;

typedef struct opbench_activity {
  double busy_ns;     /* for how long some kernel or copy ran, since the trace was last read */
  int64_t peak_bytes; /* the most device memory held at once, of that allocated since it started */
} opbench_activity;

/* "Queues" means that the work joins the stream and the function returns without waiting for the
 * device: it may be called while the stream is held. So load, in `open`, whichever kernels these
 * functions launch, since loading one lazily waits for the device. */
typedef struct opbench_device {
  uint32_t version; /* OPBENCH_DEVICE_VERSION */
  size_t struct_size;

  /* Needs no `open`. UNSUPPORTED says why there is no such device: no driver, too old a GPU for
   * the built kernels, or an ordinal past the last. */
  opbench_status (*describe)(int32_t ordinal, opbench_device_info* info, opbench_message* message);
  /* Called once, before all that follows. Makes the device current, and creates the stream, which
   * must not synchronise with the default stream (cudaStreamNonBlocking). */
  opbench_status (*open)(int32_t ordinal, void** stream, opbench_message* message);

  /* ---- Memory ---- */

  /* Aligned to 256 bytes, and not managed. If it does not fit: UNSUPPORTED, with no error left
   * behind for `finish` to find. */
  opbench_status (*allocate)(size_t bytes, void** memory, opbench_message* message);
  void (*deallocate)(void* memory);
  /* These follow the stream's work, and return once every piece has arrived. The stream is not
   * held. There may be a thousand pieces of a few bytes, so wait once, not for each. */
  opbench_status (*upload)(const opbench_transfer* pieces, size_t count, opbench_message* message);
  opbench_status (*download)(const opbench_transfer* pieces, size_t count,
                             opbench_message* message);
  /* Queues a copy within the device, at any alignment. Its speed is taken as the device's
   * bandwidth. */
  opbench_status (*copy)(void* to, const void* from, size_t bytes, opbench_message* message);
  /* Queues work that leaves nothing earlier in the cache: overwrites twice the cache's size,
   * which `open` or the first call allocates. Never called while the stream is held. */
  opbench_status (*cool)(opbench_message* message);

  /* ---- Time ---- */

  /* Queues a reading of the device's clock into a numbered mark (an event). Numbers count up from
   * 0, stay below 65536 and are used again; create each mark when it is first named. */
  opbench_status (*mark)(size_t mark, opbench_message* message);
  /* Waits until the stream has passed mark `to`. */
  opbench_status (*elapsed)(size_t from, size_t to, double* nanoseconds, opbench_message* message);
  /* Waits for every stream of the device. FAILED if any launch or kernel has failed since the last
   * call (cudaDeviceSynchronize, then cudaGetLastError). */
  opbench_status (*finish)(opbench_message* message);

  /* Queues a reading of the multiprocessors' cycle counters, at the start (0) or the end (1) of
   * some work. After `finish`, `cycles` gives the cycles and nanoseconds between them, or zeros. */
  opbench_status (*stamp)(size_t end, opbench_message* message);
  opbench_status (*cycles)(double* cycles, double* nanoseconds, opbench_message* message);

  /* Queues a kernel that spins until the matching `resume`, so that what is queued behind it runs
   * with no gaps. It gives up once it has spun for `patience_ns`, since the host may be waiting for
   * the stream. `hold` and `resume` alternate, but the stream may be many holds behind the host:
   * give each hold a rising ticket, and compare it with a counter in mapped host memory. */
  opbench_status (*hold)(double patience_ns, opbench_message* message);
  /* Lets the last hold go, and waits for nothing. Returns nonzero if that very hold had given up
   * already. */
  int32_t (*resume)(void);

  /* ---- Graphs ---- */

  /* From here to `end_capture`, the stream's work is recorded instead of run. Use the relaxed mode:
   * libraries may allocate meanwhile. */
  opbench_status (*begin_capture)(opbench_message* message);
  /* Always ends the capture. Gives a graph that is instantiated and uploaded, or UNSUPPORTED if the
   * work could not be captured, with no error left behind. */
  opbench_status (*end_capture)(void** graph, opbench_message* message);
  /* Queues the graph's work. */
  opbench_status (*replay)(void* graph, opbench_message* message);
  /* Only after `finish`. */
  void (*discard)(void* graph);

  /* ---- Limits and profilers ---- */

  /* Queues `flops` operations (a multiply-add is two), to within 1%, at the device's best rate for
   * this floating dtype: on tensor cores for f16 and bf16, and never as TF32. `flops` is 2^34 for
   * f32 and f64 and 2^37 for the others: a square GEMM of side 2048 or 4096. The first call for a
   * dtype may allocate and wait. UNSUPPORTED if there is no way to measure it. */
  opbench_status (*compute)(int32_t dtype, double flops, opbench_message* message);
  /* May be null. Starts (1) or stops (0) an attached profiler's collection, around `--profile`'s
   * call. Stopping must flush its records, since workers are killed and not asked to exit. */
  void (*profile)(int32_t on);
  /* Starts afresh to record what this process does on the device. That slows its launches for good,
   * so a process that traces times nothing else. */
  opbench_status (*start_trace)(opbench_message* message);
  /* Only after `finish`. */
  opbench_status (*read_trace)(opbench_activity* activity, opbench_message* message);
} opbench_device;

OPBENCH_EXPORT const opbench_device* opbench_device_entry(void);

/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
