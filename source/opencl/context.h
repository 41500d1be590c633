#pragma once

#include "opencl/device.h"

#include <functional>
#include <map>
#include <mutex>

namespace nadir::opencl {

class Context;
class Queue;
class Scheduler;

/// The driver frees the memory once the commands that were submitted with it have ended.
struct Free {
    ze_context_handle_t context;
    void operator()(std::byte *address) const;
};
using Allocation = std::unique_ptr<std::byte, Free>;

/// The callbacks of an object's end. They are called in the reverse of the order in which they were added.
template <class Handle>
class DestructorCallbacks {
public:
    using Function = void(CL_CALLBACK *)(Handle, void *);

    void add(Function function, void *userData) {
        requireCallback(function);
        const std::lock_guard lock(mutex_);
        callbacks_.emplace_back(function, userData);
    }

    bool isEmpty() const { return callbacks_.empty(); }

    void call(Handle handle) const {
        for (auto callback = callbacks_.rbegin(); callback != callbacks_.rend(); ++callback)
            callback->first(handle, callback->second);
    }

private:
    std::mutex mutex_;
    std::vector<std::pair<Function, void *>> callbacks_;
};

class Context : public Object<Context, cl_context>, public Counted {
public:
    static constexpr const char *noun = "a context";
    static constexpr cl_int invalid = CL_INVALID_CONTEXT;

    struct Callback {
        void(CL_CALLBACK *function)(const char *, const void *, size_t, void *);
        void *userData;
    };

    /// The devices are of one platform.
    Context(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties,
            Callback callback);
    ~Context() override;

    ze_context_handle_t native() const { return native_.get(); }
    const std::vector<Ref<Device>> &devices() const { return devices_; }
    const std::vector<cl_context_properties> &properties() const { return properties_; }
    Scheduler &scheduler() const { return *scheduler_; }
    DestructorCallbacks<cl_context> &destructorCallbacks() { return destructorCallbacks_; }

    /// Gives a sentence to the application's callback.
    void notify(const char *sentence) const;

    /// Refuses a device that is neither the context's nor a part of one that is.
    Device &requireMember(Device &device) const;
    /// Refuses an object of another context.
    template <class T>
    T &requireOwn(T &object) const {
        if (&object.context() != this)
            refuse(CL_INVALID_CONTEXT, "{} belongs to another context", T::noun);
        return object;
    }

    /// The device on which buffers and images lie.
    const Device &home() const { return *home_; }
    /// Whether all its devices are parts of one.
    bool isOneCard() const { return isOneCard_; }
    /// Where buffers lie: in host memory for devices that have no other, or that cannot reach each other's.
    ze_memory_type_t bufferMemoryType() const { return bufferMemoryType_; }
    /// The largest that all its devices take.
    uint64_t maxAllocationBytes() const { return maxAllocationBytes_; }

    /// `device` may be null for host and shared memory. A failure is refused with `code`.
    Allocation allocate(ze_memory_type_t type, const Device *device, size_t bytes, size_t alignment,
                        cl_int code) const;
    /// ZE_MEMORY_TYPE_UNKNOWN for plain memory.
    ze_memory_type_t typeOf(const void *address, ze_device_handle_t *device = nullptr) const;
    /// Frees what the application has allocated. `blocks` waits for the commands that use it. Those that wait
    /// for a user event are not waited for, as this thread may be the one to set it, but they keep the
    /// memory.
    void freeForApplication(void *address, bool blocks);

    /// The CL_MEM_ALLOC_FLAGS_INTEL of an allocation.
    void setAllocationFlags(const void *base, cl_bitfield flags);
    cl_bitfield allocationFlags(const void *base);

    /// Has `work` append commands to a list of the context's own, and waits for them.
    void runNow(const std::function<void(ze_command_list_handle_t)> &work);

    void addQueue(Queue &queue);
    void removeQueue(Queue &queue);
    /// Keeps `guard` until the commands that its queues have submitted so far have ended.
    void keepUntilIdle(const std::shared_ptr<const void> &guard);
    /// Waits for those commands.
    void waitUntilIdle() noexcept;

private:
    std::vector<Ref<Device>> devices_;
    std::vector<cl_context_properties> properties_;
    Callback callback_;
    const Device *home_;
    bool isOneCard_ = true;
    ze_memory_type_t bufferMemoryType_ = ZE_MEMORY_TYPE_DEVICE;
    uint64_t maxAllocationBytes_ = UINT64_MAX;
    Owned<ze_context_handle_t> native_;
    std::unique_ptr<Scheduler> scheduler_;
    DestructorCallbacks<cl_context> destructorCallbacks_;

    std::mutex ownListMutex_;
    Owned<ze_command_list_handle_t> ownList_;

    /// It guards the rest, and is taken before a queue's.
    std::mutex mutex_;
    std::vector<Queue *> queues_;
    std::map<const void *, cl_bitfield> allocationFlags_;
};

} // namespace nadir::opencl
