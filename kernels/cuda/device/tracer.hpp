// What this process does on the GPU, from CUPTI's records. CUPTI is loaded only if it is there.
#pragma once

#include <opbench/device.h>

namespace opbench::gpu {

/// CUPTI's version, or 0 if it cannot be loaded.
unsigned tracer_version();

/// These are as the device table describes them.
void start_trace();
void read_trace(opbench_activity* activity);

}  // namespace opbench::gpu
