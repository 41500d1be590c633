#pragma once

#include "backend/kernel_info.h"

#include <span>
#include <string_view>

namespace nadir::backend {

struct SpecializationConstant {
    uint32_t id;
    /// As many bytes as the constant's type has in the module.
    const void *value;
};

/// The application's memory: valid during the call only, and not yet checked.
struct ProgramSource {
    std::string_view spirv;
    std::string_view flags;
    std::span<const SpecializationConstant> constants;
};

/// A module, loaded on a device. Immutable. Launches share it, so it may be destroyed on any thread.
class Program {
public:
    virtual ~Program() = default;
    virtual std::span<const KernelInfo> kernels() const = 0;
};

} // namespace nadir::backend
