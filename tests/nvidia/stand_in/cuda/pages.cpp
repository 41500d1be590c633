#include "pages.h"

#include "contexts.h"
#include "devices.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>

namespace stand_in {

std::shared_ptr<MemoryFile> MemoryFile::create(size_t size) {
    auto file = std::make_shared<MemoryFile>(memfd_create("stand-in-cuda", MFD_CLOEXEC));
    require(ftruncate(file->descriptor, static_cast<off_t>(size)) == 0, CUDA_ERROR_OUT_OF_MEMORY);
    return file;
}

MemoryFile::MemoryFile(int descriptor) : descriptor(descriptor) {
    require(descriptor != -1, CUDA_ERROR_OPERATING_SYSTEM);
}

MemoryFile::~MemoryFile() {
    close(descriptor);
}

std::shared_ptr<std::byte> MemoryFile::map(size_t offset, size_t size) const {
    void *start =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
    require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    return {static_cast<std::byte *>(start), [size](std::byte *mapped) { munmap(mapped, size); }};
}

const MemoryFile &allocationFile() {
    static const auto &file = *new std::shared_ptr(MemoryFile::create(size_t{1} << 60));
    return *file;
}

CUdeviceptr reserveAddresses(size_t size, size_t alignment, CUdeviceptr wish) {
    const size_t hostPage = getpagesize();
    size = (size + hostPage - 1) / hostPage * hostPage;
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (wish != 0 &&
        mmap(std::bit_cast<void *>(wish), size, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0) != MAP_FAILED)
        return wish;
    void *padded = mmap(nullptr, size + alignment, PROT_NONE, flags, -1, 0);
    require(padded != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    const auto first = std::bit_cast<CUdeviceptr>(padded);
    const size_t lead = -first % alignment;
    if (lead != 0)
        releaseAddresses(first, lead);
    releaseAddresses(first + lead + size, alignment - lead);
    return first + lead;
}

void releaseAddresses(CUdeviceptr start, size_t size) {
    munmap(std::bit_cast<void *>(start), size);
}

std::shared_ptr<void> chargeDevice(size_t size) {
    require(size <= deviceBytes, CUDA_ERROR_OUT_OF_MEMORY);
    std::atomic<size_t> &allocated = currentContext()->allocatedBytes;
    const size_t total = allocated += size;
    std::shared_ptr<void> charge(nullptr, [&allocated, size](void *) { allocated -= size; });
    require(total <= deviceBytes, CUDA_ERROR_OUT_OF_MEMORY);
    return charge;
}

} // namespace stand_in
