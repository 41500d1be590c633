#include "devices/nvidia/backend.h"

namespace nadir::nvidia {

// The compiler does not run on Windows.
std::unique_ptr<backend::Backend> openBackend(const Settings &) {
    return nullptr;
}

} // namespace nadir::nvidia
