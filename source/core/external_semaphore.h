#pragma once

#include "core/device.h"

namespace nadir::core {

/// Commands share the back end's semaphore, so the handle may be released before they have run.
class ExternalSemaphore : public Object<ExternalSemaphore, ze_external_semaphore_ext_handle_t> {
public:
    static constexpr const char *noun = "an external semaphore";

    ExternalSemaphore(Device &device, const ze_external_semaphore_ext_desc_t &desc);

    const std::shared_ptr<backend::Semaphore> &backend() const { return semaphore_; }

private:
    std::shared_ptr<backend::Semaphore> semaphore_;
};

} // namespace nadir::core
