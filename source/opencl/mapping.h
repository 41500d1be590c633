#pragma once

#include "opencl/cl.h"

namespace nadir::opencl {

void checkMapFlags(cl_map_flags flags);
void checkMigrationFlags(cl_mem_migration_flags flags);

} // namespace nadir::opencl
