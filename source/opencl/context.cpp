#include "opencl/context.h"

#include "opencl/platform.h"
#include "opencl/queue.h"
#include "opencl/scheduler.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

using Notify = decltype(Context::Callback::function);

struct ContextProperties {
    explicit ContextProperties(const cl_context_properties *given)
        : list(readProperties(
              given, CL_INVALID_PROPERTY, [&](cl_context_properties name, cl_context_properties value) {
                  if (name == CL_CONTEXT_PLATFORM)
                      platform = &objectOf<Platform>(std::bit_cast<cl_platform_id>(value));
                  return name == CL_CONTEXT_PLATFORM ||
                         (name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE));
              })) {}

    Platform *platform = nullptr;
    std::vector<cl_context_properties> list;
};

/// The callback also hears why no context was made.
template <class ChooseDevices>
Ref<Context> createContext(const cl_context_properties *given, Notify notify, void *userData,
                           ChooseDevices chooseDevices) {
    checkUserData(notify, userData);
    try {
        ContextProperties properties(given);
        std::vector<Ref<Device>> devices = chooseDevices(properties.platform);
        return make<Context>(std::move(devices), std::move(properties.list),
                             Context::Callback{notify, userData});
    } catch (const std::runtime_error &error) {
        if (notify != nullptr)
            notify(error.what(), nullptr, 0, userData);
        throw;
    }
}

Ref<Context> clCreateContext(const cl_context_properties *properties, cl_uint count,
                             const cl_device_id *handles, Notify notify, void *userData) {
    return createContext(properties, notify, userData, [&](const Platform *platform) {
        std::vector<Ref<Device>> devices;
        for (auto *handle : requiredList(count, handles, "devices")) {
            const Ref<Device> device = &objectOf<Device>(handle);
            if (platform != nullptr && platform != &device->platform())
                refuse(CL_INVALID_DEVICE, "{} is of another platform", quote(device->facts().device.name));
            platform = &device->platform();
            if (std::ranges::count(devices, device) == 0)
                devices.push_back(device);
        }
        return devices;
    });
}

Ref<Context> clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                     Notify notify, void *userData) {
    return createContext(properties, notify, userData, [&](const Platform *platform) {
        return (platform != nullptr ? *platform : Platform::orDefault(nullptr)).devicesOfType(type);
    });
}

void clGetContextInfo(Context &context, cl_context_info name, Query query) {
    switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT:
        return query.give<cl_uint>(context.references());
    case CL_CONTEXT_NUM_DEVICES:
        return query.give<cl_uint>(static_cast<cl_uint>(context.devices().size()));
    case CL_CONTEXT_DEVICES:
        return query.giveAll(handlesOf(context.devices()));
    case CL_CONTEXT_PROPERTIES:
        return query.giveAll(context.properties());
    default:
        refuseQuery(name);
    }
}

void clSetContextDestructorCallback(Context &context, DestructorCallbacks<cl_context>::Function function,
                                    void *userData) {
    context.destructorCallbacks().add(function, userData);
}

bool reaches(const Device &device, const Device &peer) {
    ze_bool_t result = 0;
    check(ze.DeviceCanAccessPeer(device.native(), peer.native(), &result));
    return result != 0;
}

ze_result_t freeMemory(ze_context_handle_t context, void *address, bool blocks) {
    const ze_memory_free_ext_desc_t desc{ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr,
                                         blocks ? ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE
                                                : ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE};
    return ze.MemFreeExt(context, &desc, address);
}

} // namespace

void Free::operator()(std::byte *address) const {
    freeMemory(context, address, false);
}

Context::Context(std::vector<Ref<Device>> devices, std::vector<cl_context_properties> properties,
                 Callback callback)
    : devices_(std::move(devices)),
      properties_(std::move(properties)),
      callback_(callback),
      home_(devices_.front().get()),
      scheduler_(std::make_unique<Scheduler>()) {
    const auto holdsAll = [&](const Device &whole) {
        return std::ranges::all_of(devices_,
                                   [&](const Ref<Device> &device) { return device->isWithin(whole); });
    };
    while (home_->parent() && !holdsAll(*home_))
        home_ = home_->parent().get();
    isOneCard_ = holdsAll(*home_);

    std::vector natives{home_->native()};
    for (const Ref<Device> &device : devices_) {
        if (!device->isWithin(*home_))
            natives.push_back(device->native());
        if (device->facts().isIntegrated() || !reaches(*device, *home_))
            bufferMemoryType_ = ZE_MEMORY_TYPE_HOST;
        maxAllocationBytes_ = std::min(maxAllocationBytes_, device->facts().device.maxMemAllocSize);
    }
    const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    native_ = create<ze_context_handle_t>(ze.ContextCreateEx, home_->platform().driver(), &desc,
                                          static_cast<uint32_t>(natives.size()), natives.data());
}

Context::~Context() {
    ownList_.reset();
    native_.reset();
    destructorCallbacks_.call(handle());
}

void Context::notify(const char *sentence) const {
    if (callback_.function != nullptr)
        callback_.function(sentence, nullptr, 0, callback_.userData);
}

Device &Context::requireMember(Device &device) const {
    if (std::ranges::none_of(devices_, [&](const Ref<Device> &own) { return device.isWithin(*own); }))
        refuse(CL_INVALID_DEVICE, "{} is not among the context's devices", quote(device.facts().device.name));
    return device;
}

Allocation Context::allocate(ze_memory_type_t type, const Device *device, size_t bytes, size_t alignment,
                             cl_int code) const {
    const ze_host_mem_alloc_desc_t onHost{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    const ze_device_mem_alloc_desc_t onDevice{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_device_handle_t owner = device != nullptr ? device->native() : nullptr;
    void *address = nullptr;
    const ze_result_t result =
        type == ZE_MEMORY_TYPE_HOST ? ze.MemAllocHost(native(), &onHost, bytes, alignment, &address)
        : type == ZE_MEMORY_TYPE_DEVICE
            ? ze.MemAllocDevice(native(), &onDevice, bytes, alignment, owner, &address)
            : ze.MemAllocShared(native(), &onDevice, &onHost, bytes, alignment, owner, &address);
    check(result, code);
    return {static_cast<std::byte *>(address), {native()}};
}

ze_memory_type_t Context::typeOf(const void *address, ze_device_handle_t *device) const {
    ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    if (address != nullptr)
        check(ze.MemGetAllocProperties(native(), address, &properties, device));
    return properties.type;
}

void Context::freeForApplication(void *address, bool blocks) {
    void *base = nullptr;
    if (ze.MemGetAddressRange(native(), address, &base, nullptr) != ZE_RESULT_SUCCESS || base != address ||
        scheduler_->willFree(address))
        refuse(CL_INVALID_VALUE, "{} is not the start of an allocation", address);
    setAllocationFlags(address, 0);
    if (blocks && scheduler_->freeAfterHeld(address, native()))
        waitUntilIdle();
    else
        check(freeMemory(native(), address, blocks));
}

void Context::setAllocationFlags(const void *base, cl_bitfield flags) {
    const std::lock_guard lock(mutex_);
    if (flags != 0)
        allocationFlags_[base] = flags;
    else
        allocationFlags_.erase(base);
}

cl_bitfield Context::allocationFlags(const void *base) {
    const std::lock_guard lock(mutex_);
    const auto found = allocationFlags_.find(base);
    return found != allocationFlags_.end() ? found->second : 0;
}

void Context::runNow(const std::function<void(ze_command_list_handle_t)> &work) {
    const std::lock_guard lock(ownListMutex_);
    if (!ownList_) {
        const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                           .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
        ownList_ =
            create<ze_command_list_handle_t>(ze.CommandListCreateImmediate, native(), home_->native(), &desc);
    }
    work(ownList_.get());
}

void Context::addQueue(Queue &queue) {
    const std::lock_guard lock(mutex_);
    queues_.push_back(&queue);
}

void Context::removeQueue(Queue &queue) {
    const std::lock_guard lock(mutex_);
    std::erase(queues_, &queue);
}

void Context::keepUntilIdle(const std::shared_ptr<const void> &guard) {
    const std::lock_guard lock(mutex_);
    for (Queue *queue : queues_)
        queue->keepUntilIdle(guard);
}

void Context::waitUntilIdle() noexcept {
    const std::lock_guard lock(mutex_);
    for (const Queue *queue : queues_)
        queue->waitUntilIdle();
}

void bindContexts(EntryPoints &entries) {
    BIND(clCreateContext);
    BIND(clCreateContextFromType);
    BIND_AS(clRetainContext, retainObject<Context>);
    BIND_AS(clReleaseContext, releaseObject<Context>);
    BIND(clGetContextInfo);
    BIND(clSetContextDestructorCallback);
}

} // namespace nadir::opencl
