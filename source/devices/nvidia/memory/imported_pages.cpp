#include "devices/nvidia/memory/imported_pages.h"

#include "base/lazy.h"
#include "devices/nvidia/memory/pinned_memory.h"

namespace nadir::nvidia {

class ImportedPages::Registration final : public backend::Pin {
public:
    Registration(ImportedPages &owner, Gpu &gpu, std::byte *start, size_t size, os::Access access)
        : owner_(owner), gpu_(gpu), start_(start) {
        // No copy is given to CUDA between the change and its record.
        const auto paused = Gpu::pauseSubmission();
        const std::lock_guard lock(owner_.mutex_);
        owner_.ranges_.emplace(start, Range{size});
        owner_.isEmpty_ = false;
        try {
            registerPages(gpu, start, size, access);
        } catch (...) {
            owner_.ranges_.erase(start);
            throw;
        }
    }
    Registration(const Registration &) = delete;
    Registration &operator=(const Registration &) = delete;
    ~Registration() override {
        const auto paused = Gpu::pauseSubmission();
        const Gpu::Use use(gpu_);
        cuda().memHostUnregister.attempt(start_);
        const std::lock_guard lock(owner_.mutex_);
        owner_.ranges_.erase(start_);
        owner_.isEmpty_ = owner_.ranges_.empty();
    }

    void retire() noexcept override {
        const std::lock_guard lock(owner_.mutex_);
        owner_.ranges_.find(start_)->second.isRetired = true;
    }

private:
    ImportedPages &owner_;
    Gpu &gpu_;
    std::byte *const start_;
};

ImportedPages &ImportedPages::get() {
    return perProcess<ImportedPages>();
}

std::unique_ptr<backend::Pin> ImportedPages::pin(Gpu &gpu, std::byte *start, size_t size, os::Access access) {
    return std::make_unique<Registration>(*this, gpu, start, size, access);
}

size_t ImportedPages::pieceAt(const void *start, size_t size) const {
    if (isEmpty_)
        return size;
    const auto *first = static_cast<const std::byte *>(start);
    const std::shared_lock lock(mutex_);
    const auto range = ranges_.firstWithin(first, size);
    if (range == ranges_.end())
        return size;
    const std::byte *edge = range->first > first ? range->first : range->first + range->second.size;
    return std::min(size, static_cast<size_t>(edge - first));
}

bool ImportedPages::isPartlyPlain(const void *start, size_t size) const {
    if (isEmpty_)
        return false;
    const auto *first = static_cast<const std::byte *>(start);
    const std::shared_lock lock(mutex_);
    return ranges_.rangeAt(first) != ranges_.end() &&
           !ranges_.covers(first, size, [](const Range &range) { return !range.isRetired; });
}

} // namespace nadir::nvidia
