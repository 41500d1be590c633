#include "devices/host/allocator.h"

#include "base/error.h"
#include "os_interface/memory.h"

#include <new>

namespace nadir::host {
namespace {

/// The size of the largest OpenCL type, which applications may store anywhere that they allocate.
constexpr size_t leastAlignment = 128;
/// Below this, the heap is quicker than a mapping and wastes less.
constexpr size_t leastMappedBytes = size_t{128} << 10;

} // namespace

class Allocator::Block {
public:
    Block(std::atomic<uint64_t> &usedBytes, size_t size, size_t alignment)
        : usedBytes_(usedBytes), size_(size), alignment_(std::align_val_t{alignment}) {
        if (std::max(size, alignment) >= leastMappedBytes)
            pages_ = os::Pages(size, alignment);
        else
            heap_ = static_cast<std::byte *>(::operator new(size, alignment_));
        usedBytes_ += size_;
    }
    Block(const Block &) = delete;
    Block &operator=(const Block &) = delete;
    ~Block() {
        ::operator delete(heap_, alignment_);
        usedBytes_ -= size_;
    }

    std::byte *data() const { return heap_ != nullptr ? heap_ : pages_.data(); }

private:
    std::atomic<uint64_t> &usedBytes_;
    size_t size_;
    std::align_val_t alignment_;
    os::Pages pages_;
    std::byte *heap_ = nullptr;
};

backend::Memory Allocator::allocate(size_t size, size_t alignment, ze_result_t exhausted) {
    try {
        const auto block = std::make_shared<Block>(usedBytes_, size, std::max(alignment, leastAlignment));
        if (const uint64_t used = usedBytes_; used > capacityBytes_)
            fail(exhausted, "{} bytes do not fit: {} of {} are allocated", size, used - size, capacityBytes_);
        return {block, block->data()};
    } catch (const std::bad_alloc &) {
        fail(exhausted, "the operating system refused {} bytes", size);
    }
}

} // namespace nadir::host
