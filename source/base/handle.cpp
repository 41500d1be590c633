#include "base/handle.h"

#include "base/error.h"
#include "base/lazy.h"

#include <deque>

namespace nadir {
namespace {

class SlotPool {
public:
    HandleSlot &take() {
        const std::lock_guard lock(mutex_);
        if (freeCount_ <= quarantine)
            return slots_.emplace_back();
        --freeCount_;
        return *std::exchange(oldestFree_, oldestFree_->nextFree);
    }

    void giveBack(HandleSlot &slot) {
        const std::lock_guard lock(mutex_);
        (freeCount_++ == 0 ? oldestFree_ : newestFree_->nextFree) = &slot;
        newestFree_ = &slot;
    }

private:
    /// A destroyed handle stays invalid until this many others have been destroyed.
    static constexpr size_t quarantine = 1024;

    std::mutex mutex_;
    std::deque<HandleSlot> slots_;
    HandleSlot *oldestFree_ = nullptr;
    HandleSlot *newestFree_ = nullptr;
    size_t freeCount_ = 0;
};

} // namespace

HandleSlot &HandleSlot::acquire(const void *tag, void *object) {
    HandleSlot &slot = perProcess<SlotPool>().take();
    slot.dispatch = dispatchTables;
    slot.object = object;
    slot.tag.store(tag, std::memory_order_relaxed);
    return slot;
}

void HandleSlot::release() noexcept {
    tag.store(nullptr, std::memory_order_relaxed);
    generation.store(generation.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    perProcess<SlotPool>().giveBack(*this);
}

void failBadHandle(const void *handle, std::string_view parameter, const char *noun) {
    // The specification gives INVALID_NULL_HANDLE for any "handle argument [that] is not valid".
    if (handle == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "{} is null", parameter);
    fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "{} is not the handle of {}, or has been destroyed", parameter,
         noun);
}

} // namespace nadir
