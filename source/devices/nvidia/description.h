#pragma once

#include "backend/adapter.h"

namespace nadir::nvidia {

/// It opens no context.
backend::Description describe(int device);

} // namespace nadir::nvidia
