#pragma once

#include "compiler/client.h"

namespace nadir::compiler {

/// The code that an Intel GPU runs to save its threads when they are preempted, and to restore them.
struct SystemRoutine {
    /// Numbered as Intel's compiler does. The sizes are those of a tile with nothing fused off.
    struct Target {
        uint32_t productFamily, coreFamily, ipVersion;
        uint32_t slices, subSlices, localKibPerSubSlice;
    };

    std::string code;
    /// Of the area that each context needs.
    uint64_t saveAreaBytes = 0;
};

/// From Intel's compiler library, in a helper process behind the cache. Throws an Error that says why there
/// is none.
SystemRoutine findSystemRoutine(const Settings &settings, const SystemRoutine::Target &target,
                                const std::filesystem::path &tools = Client::installedTools());

} // namespace nadir::compiler
