#pragma once

#include "base/hash.h"
#include "core/deferred_frees.h"
#include "core/device.h"
#include "core/imported_memory.h"
#include "core/streams.h"

#include <set>

namespace nadir::core {

class Context;
class CounterBoard;
class Platform;

/// One back end's devices. It lives as long as the process.
class Driver : public Object<Driver, ze_driver_handle_t> {
public:
    static constexpr const char *noun = "a driver";

    Driver(Platform &platform, std::unique_ptr<backend::Backend> backend);
    ~Driver();

    backend::Backend &backend() const { return *backend_; }
    /// See backend::MemoryManager::pageSize().
    size_t pageSize() {
        if (pageSize_.load(std::memory_order_relaxed) == 0)
            pageSize_ = backend_->memory().pageSize();
        return pageSize_.load(std::memory_order_relaxed);
    }
    const Digest &uuid() const { return uuid_; }
    /// The devices that have no parent. There are none if the affinity mask hides them all.
    const Device::List &roots() { return view().roots; }
    /// What zeDeviceGet gives.
    const std::vector<Device *> &devices() { return view().listed; }

    Context &defaultContext();
    Streams &streams() { return streams_; }
    /// Of all contexts, as the work of one may use the memory of another, and outlast it.
    DeferredFrees &deferredFrees() { return deferredFrees_; }
    ImportedMemory &importedMemory() { return importedMemory_; }
    CounterBoard &counterBoard();

    void remember(Context &context);
    void forget(Context &context) noexcept;
    /// Gives back every context's freed memory, after the work that it waits for.
    void reclaim();

    /// How many allocations and contexts have ended. While it stands still, a recorded list needs no new
    /// check.
    uint64_t freeCount() const { return freeCount_; }
    void noteFree() noexcept { ++freeCount_; }
    bool anyContextHolds(const backend::Resource &resource);
    /// Null if the address is in no context's allocation.
    Context *contextHolding(const void *address);

private:
    struct View {
        Device::List roots;
        std::vector<Device *> listed;
    };
    const View &view();

    Platform &platform_;
    std::unique_ptr<backend::Backend> backend_;
    const Digest uuid_;
    std::atomic<size_t> pageSize_{0};
    Lazy<View> view_;
    Streams streams_;
    DeferredFrees deferredFrees_;
    ImportedMemory importedMemory_{*this};
    std::mutex contextsMutex_;
    std::set<Context *> contexts_;
    std::atomic<uint64_t> freeCount_{0};
    Lazy<Context> defaultContext_;
    Lazy<CounterBoard> counterBoard_;
};

} // namespace nadir::core
