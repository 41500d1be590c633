#pragma once

#include "base/range_map.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

/// The application's own pages that are registered with CUDA. CUDA takes a copy only if it lies within one
/// registration, or outside all. Any thread may call anything.
class ImportedPages {
public:
    static ImportedPages &get();

    std::unique_ptr<backend::Pin> pin(Gpu &gpu, std::byte *start, size_t size, os::Access access);

    /// How many of the `size` bytes come before the next start or end of a registration.
    size_t pieceAt(const void *start, size_t size) const;
    /// Whether the range starts in a registration, but has bytes that are in none, or in a retired one.
    bool isPartlyPlain(const void *start, size_t size) const;

private:
    class Registration;
    struct Range {
        size_t size;
        bool isRetired = false;
    };

    mutable std::shared_mutex mutex_;
    RangeMap<const std::byte *, Range> ranges_;
    std::atomic<bool> isEmpty_{true};
};

} // namespace nadir::nvidia
