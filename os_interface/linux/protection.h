#pragma once

#include "os_interface/memory.h"

#include <sys/mman.h>

namespace nadir::os {

constexpr int protectionFor(Access access) {
    return access == Access::None ? PROT_NONE : PROT_READ | (access == Access::ReadWrite ? PROT_WRITE : 0);
}

} // namespace nadir::os
