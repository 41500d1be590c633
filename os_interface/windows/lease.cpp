#include "os_interface/lease.h"

#include "base/error.h"

namespace nadir::os {

std::shared_ptr<Lease> Lease::create() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "on Windows, Nadir shares no memory between processes");
}

std::shared_ptr<Lease> Lease::join(uint32_t, uint64_t) {
    return create();
}

std::string Lease::labelOf(int) {
    return {};
}

} // namespace nadir::os
