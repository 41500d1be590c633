#include "core/event_pool.h"

#include "base/structures.h"
#include "common/memory/shared_pages.h"
#include "common/sync/watcher.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

using backend::EventRecord, backend::Notifier;

constexpr ze_event_pool_flags_t timedFlags =
    ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;

/// Part of the format that IpcHandle::version names.
struct alignas(64) Slot {
    EventRecord record;
    /// Whether the pool's creator has had an event here.
    bool used = false;
};

/// What a shared pool has in place of a first slot. All but the notifier is for a handle that is bare.
struct PoolHeader {
    Notifier notifier{Notifier::Kind::Shared};
    std::array<char, 12> magic{"Nadir pool"};
    uint8_t version = IpcHandle().version;
    ze_event_pool_flags_t flags = 0;
    uint32_t count = 0;
};
static_assert(sizeof(PoolHeader) <= sizeof(Slot));

size_t bytesFor(uint32_t events) {
    return (size_t{events} + 1) * sizeof(Slot);
}

ze_event_counter_based_flags_t counterFlagsOf(const ze_event_pool_desc_t &desc) {
    const auto *counters = findInChain<const ze_event_pool_counter_based_exp_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
    if (counters == nullptr)
        return 0;
    // The two kinds of flags number these alike.
    constexpr uint32_t lists =
        ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;
    if (counters->flags > lists)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION,
             "the counter-based flags are {:#x}; the highest valid value is {:#x}", counters->flags, lists);
    if ((desc.flags & ZE_EVENT_POOL_FLAG_IPC) != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "a counter-based pool cannot be shared; zeEventCounterBasedCreate makes events that can");
    const auto translate = [&](uint32_t from, uint32_t to) { return (desc.flags & from) != 0 ? to : 0; };
    return std::max<uint32_t>(counters->flags, ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE) |
           translate(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE) |
           translate(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP, ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP) |
           translate(ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP, ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP);
}

IpcHandle handleOfPool(int descriptor) {
    const auto [reference, size] = os::SharedMemory::describe(descriptor);
    const os::Pages page(os::pageSize());
    os::SharedMemory::import(descriptor)->mapAt(page.data(), page.size(), 0, os::Access::ReadOnly);
    const auto &header = *reinterpret_cast<const PoolHeader *>(page.data());
    if (size < sizeof header || header.magic != PoolHeader().magic)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "descriptor {} is not that of an event pool", descriptor);
    const IpcHandle handle{.descriptor = descriptor,
                           .version = header.version,
                           .kind = IpcHandle::Kind::EventPool,
                           .flags = header.flags,
                           .reference = reference,
                           .amount = header.count};
    handle.check(IpcHandle::Kind::EventPool);
    return handle;
}

} // namespace

EventPool::EventPool(Context &context, const ze_event_pool_desc_t &desc)
    : context_(context.handle()),
      flags_(desc.flags),
      count_(desc.count),
      counterFlags_(counterFlagsOf(desc)) {
    backend::MemoryManager &manager = context.driver().backend().memory();
    const size_t bytes = bytesFor(count_);
    if ((flags_ & ZE_EVENT_POOL_FLAG_IPC) != 0) {
        memory_ = std::make_shared<backend::SharedPages>(os::SharedMemory::create(bytes));
        new (memory_->data()) PoolHeader{.flags = flags_, .count = count_};
        watchOtherProcesses();
    } else if (counterFlags_ == 0) {
        memory_ = context.withRoom(
            [&] { return manager.allocate(nullptr, ZE_MEMORY_TYPE_HOST, bytes, alignof(Slot)); });
    }
}

EventPool::EventPool(Context &context, const IpcHandle &handle)
    : context_(context.handle()),
      flags_(handle.flags),
      count_(static_cast<uint32_t>(handle.amount)),
      opened_(true),
      memory_(std::make_shared<backend::SharedPages>(handle.open(0, bytesFor(count_)))) {
    watchOtherProcesses();
}

void EventPool::watchOtherProcesses() {
    watcher_ = std::make_shared<backend::Watcher>(
        std::shared_ptr<Notifier>(memory_, reinterpret_cast<Notifier *>(memory_->data())));
}

bool EventPool::isTimed() const {
    return (flags_ & timedFlags) != 0;
}

void EventPool::checkIndex(uint32_t index) const {
    if (index >= count_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc->index is {}, but the pool has {} events", index,
             count_);
}

backend::EventRef EventPool::createState(uint32_t index) const {
    checkIndex(index);
    auto *slot = reinterpret_cast<Slot *>(memory_->data() + bytesFor(index));
    // In a shared pool, the other process may have signalled the event before this one creates it.
    if (!watcher_)
        slot = new (slot) Slot;
    else if (!opened_ && std::exchange(slot->used, true))
        slot->record.status = EventRecord::Status::Waiting;
    return std::make_shared<backend::EventState>(std::shared_ptr<EventRecord>(memory_, &slot->record),
                                                 isTimed(), watcher_);
}

IpcHandle EventPool::ipcHandle() const {
    if (!watcher_)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
             "the pool was not created with ZE_EVENT_POOL_FLAG_IPC");
    IpcHandle handle = IpcHandle::to(memory_->share({}).physical->shared(), IpcHandle::Kind::EventPool);
    handle.flags = flags_;
    handle.amount = count_;
    return handle;
}

void zeEventPoolCreate(Context &context, const ze_event_pool_desc_t &desc, uint32_t deviceCount,
                       ze_device_handle_t *devices, ze_event_pool_handle_t &pool) {
    for (auto *device : std::span(devices, deviceCount))
        context.requireMember(fromHandle<Device>(device, "an element of phDevices"));
    pool = createObject<EventPool>(context, desc);
}

void zeEventPoolDestroy(EventPool &pool) {
    destroyObject(pool);
}

void zeEventPoolGetContextHandle(EventPool &pool, ze_context_handle_t &context) {
    context = pool.context();
}

void zeEventPoolGetFlags(EventPool &pool, ze_event_pool_flags_t &flags) {
    flags = pool.flags();
}

void zeEventPoolGetIpcHandle(EventPool &pool, ze_ipc_event_pool_handle_t &handle) {
    pool.ipcHandle().write(handle.data);
}

// A handle holds nothing of its own: its descriptor is the pool's, and goes with that.
void zeEventPoolPutIpcHandle(Context &, ze_ipc_event_pool_handle_t handle) {
    if (!IpcHandle::bareDescriptorIn(handle.data))
        IpcHandle::read(handle.data, IpcHandle::Kind::EventPool);
}

void zeEventPoolOpenIpcHandle(Context &context, ze_ipc_event_pool_handle_t handle,
                              ze_event_pool_handle_t &pool) {
    const auto bare = IpcHandle::bareDescriptorIn(handle.data);
    pool = createObject<EventPool>(context, bare ? handleOfPool(*bare)
                                                 : IpcHandle::read(handle.data, IpcHandle::Kind::EventPool));
}

void zeEventPoolCloseIpcHandle(EventPool &pool) {
    if (!pool.isOpened())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pool did not come from zeEventPoolOpenIpcHandle");
    destroyObject(pool);
}

} // namespace nadir::core
