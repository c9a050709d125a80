#include <opbench/host.hpp>
#include <opbench/kernel.hpp>

OPBENCH_BACKEND(no_such_op, backend) { backend.version(opbench::BuiltInOp("sigmod").raw().name); }
