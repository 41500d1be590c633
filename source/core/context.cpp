#include "core/context.h"

#include "base/error.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

/// The application may unmap its own memory as soon as the free has returned.
bool canDefer(const Allocations::Entry &entry) {
    return entry.allocation.type != ZE_MEMORY_TYPE_HOST_IMPORTED;
}

} // namespace

Context::Context(Driver &driver, Owner owner, std::vector<Device *> devices)
    : driver_(driver), owner_(owner), devices_(std::move(devices)), allocations_(driver.backend()) {
    if (devices_.empty())
        for (const auto &device : driver.roots())
            devices_.push_back(device.get());
    for (Device *device : devices_) {
        device->adapter().recover();
        recoveries_.push_back(device->adapter().recoveries());
    }
    driver.remember(*this);
}

void Context::checkHealth() const {
    for (size_t index = 0; index < devices_.size(); ++index) {
        backend::Adapter &adapter = devices_[index]->adapter();
        adapter.checkHealth();
        // The application cannot replace the driver's own context.
        if (owner_ == Owner::Application && adapter.recoveries() != recoveries_[index])
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "a device has been reset since the context was made");
    }
}

void Context::checkReach(Device &device, const void *start, size_t size) const {
    if (requireMember(device).description().access.sharedSystemAllocCapabilities == 0 &&
        driver_.importedMemory().startOf(start) == nullptr)
        allocations_.require(start, "ptr");
    allocations_.checkRange(start, size, "ptr");
}

Work Context::work() const {
    return driver_.streams().workOf([&](Streams::Owner owner) { return owner.context == handle(); });
}

void Context::free(const void *base, bool opened, FreeMode mode) {
    const Allocations::Entry entry = allocations_.findStart(base, opened);
    if (const FreeCallback callback = entry.onFree; callback.function != nullptr) {
        allocations_.setFreeCallback(base, {});
        callback.function(callback.data);
    }
    const Streams::Users users = driver_.streams().usersOf(entry.allocation.id, handle());
    if (mode == FreeMode::Blocking || !canDefer(entry)) {
        users.named.finishOrLose();
        // A kernel that only might reach the memory is no reason to wait for an event that may never be
        // signalled.
        (users.indirect.isHeldBack() ? work() : users.indirect).finishRunnable();
    }
    if (canDefer(entry))
        driver_.deferredFrees().add(entry.block, users);
    allocations_.remove(entry.allocation);
    driver_.noteFree();
    driver_.streams().forget(entry.allocation.id);
    driver_.deferredFrees().collect();
}

void Context::deferAllFrees() {
    for (const Allocations::Entry &entry : allocations_.entries())
        if (canDefer(entry))
            driver_.deferredFrees().add(entry.block,
                                        driver_.streams().usersOf(entry.allocation.id, handle()));
}

backend::Block::Backing Context::share(const Allocation &allocation) {
    return allocations_.share(allocation, [&] { work().finishRunnable(); });
}

void zeContextCreate(Driver &driver, const ze_context_desc_t &, ze_context_handle_t &context) {
    context = createObject<Context>(driver, Context::Owner::Application);
}

void zeContextCreateEx(Driver &driver, const ze_context_desc_t &, uint32_t deviceCount,
                       ze_device_handle_t *handles, ze_context_handle_t &context) {
    std::vector<Device *> devices;
    for (auto *handle : std::span(handles, deviceCount)) {
        devices.push_back(&fromHandle<Device>(handle, "an element of phDevices"));
        if (&devices.back()->driver() != &driver)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "an element of phDevices belongs to another driver");
    }
    context = createObject<Context>(driver, Context::Owner::Application, std::move(devices));
}

void zeContextDestroy(Context &context) {
    if (context.owner() == Context::Owner::Driver)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the default context belongs to the driver");
    context.work().finishRunnable(); // Its memory is about to go.
    context.deferAllFrees();
    context.driver().deferredFrees().collect();
    destroyObject(context);
}

void zeContextSystemBarrier(Context &context, Device &device) {
    context.requireMember(device);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    device.adapter().flushHostWrites();
}

void zeContextGetStatus(Context &context) {
    context.checkHealth();
}

} // namespace nadir::core
