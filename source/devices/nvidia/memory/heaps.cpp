#include "devices/nvidia/memory/heaps.h"

#include "devices/nvidia/memory/device_memory.h"
#include "devices/nvidia/memory/pinned_memory.h"

namespace nadir::nvidia {
namespace {

/// Each slab that small host allocations share takes a descriptor.
constexpr size_t mostPooledOnHost = size_t{64} << 10;

/// More fails anyway, and rounding it up could overflow.
size_t bounded(size_t size) {
    return std::min(size, SIZE_MAX / 8);
}

} // namespace

Heaps::Heaps(Gpu &gpu)
    : gpu_(gpu),
      device_(
          [&gpu](size_t size, size_t alignment, bool) { return allocateDeviceBlock(gpu, size, alignment); }),
      // A block's contents move when it is first shared, which must not disturb its neighbours.
      host_(
          [&gpu](size_t size, size_t alignment, bool pooled) {
              return pooled ? pinShared(gpu, {hostPhysical(os::SharedMemory::create(size))}, size, alignment)
                            : pinPrivate(gpu, size, alignment);
          },
          mostPooledOnHost) {}

std::shared_ptr<backend::Block> Heaps::allocateOnDevice(size_t size, size_t alignment) {
    return gpu_.withRoom([&] { return device_.allocate(bounded(size), alignment); });
}

std::shared_ptr<backend::Block> Heaps::allocateOnHost(size_t size, size_t alignment) {
    return gpu_.withRoom([&] { return host_.allocate(bounded(size), alignment); });
}

void Heaps::trim() noexcept {
    device_.trim();
    host_.trim();
}

} // namespace nadir::nvidia
