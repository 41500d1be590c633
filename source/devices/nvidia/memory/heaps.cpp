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

backend::Pool::Source deviceSlabs(Gpu &gpu) {
    const auto allocate = [&gpu](size_t size, size_t alignment, bool) {
        return allocateDeviceBlock(gpu, size, alignment);
    };
    const auto clear = [&gpu](std::span<std::byte> bytes) {
        const Gpu::Use use(gpu);
        gpu.clearNow(bytes.data(), bytes.size());
    };
    // CUDA may hand out what this process has freed, as it was.
    return {.allocate = allocate, .clear = clear, .isZeroed = false, .leastSlabBytes = gpuPageBytes};
}

backend::Pool::Source hostSlabs(Gpu &gpu) {
    // A block's contents move when it is first shared, which must not disturb its neighbours.
    const auto allocate = [&gpu](size_t size, size_t alignment, bool pooled) {
        return pooled ? pinShared(gpu, {hostPhysical(os::SharedMemory::create(size))}, size, alignment)
                      : pinPrivate(gpu, size, alignment);
    };
    const auto clear = [](std::span<std::byte> bytes) { std::ranges::fill(bytes, std::byte{}); };
    return {.allocate = allocate, .clear = clear, .mostPooledBytes = mostPooledOnHost};
}

} // namespace

Heaps::Heaps(Gpu &gpu) : gpu_(gpu), device_(deviceSlabs(gpu)), host_(hostSlabs(gpu)) {}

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
