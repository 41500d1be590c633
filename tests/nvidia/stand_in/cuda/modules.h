#pragma once

#include "handles.h"

#include <atomic>
#include <vector>

namespace stand_in {

/// An entry of a loaded module.
struct Function {
    std::string name;
    std::vector<size_t> parameterBytes;
    CUcontext context = nullptr;
    std::atomic<int> maxDynamicSharedBytes{48 << 10};
};

/// Unloading a module removes its functions.
using Functions = Handles<CUfunction, Function>;

} // namespace stand_in
