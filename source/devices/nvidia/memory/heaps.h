#pragma once

#include "common/memory/pool.h"

namespace nadir::nvidia {

class Gpu;

/// Pools of a GPU's memory, and of host memory that every GPU reaches. Any thread may call anything.
class Heaps {
public:
    explicit Heaps(Gpu &gpu);

    std::shared_ptr<backend::Block> allocateOnDevice(size_t size, size_t alignment = 0);
    std::shared_ptr<backend::Block> allocateOnHost(size_t size, size_t alignment = 0);
    void trim() noexcept;

private:
    Gpu &gpu_;
    backend::Pool device_;
    backend::Pool host_;
};

} // namespace nadir::nvidia
