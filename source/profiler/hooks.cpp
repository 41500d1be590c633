// The calls that the profiler steps into. Each does what the driver does, and tells the Timer or the Meters.

#include "profiler/profile.h"
#include "profiler/tables.h"

#include <array>

namespace nadir::profiler {
namespace {

ze_result_t tellIfDone(ze_result_t result, const auto &step) noexcept {
    if (result == ZE_RESULT_SUCCESS)
        tell(step);
    return result;
}

/// An append ends with its signal event, the count of events to wait on, and their array.
template <class... Arguments>
ze_result_t timeAppend(ze_result_t (*append)(ze_command_list_handle_t, Arguments...), Timer::Work work,
                       ze_command_list_handle_t list, Arguments... given) {
    constexpr size_t last = sizeof...(Arguments);
    std::tuple arguments(list, given...);
    ze_event_handle_t &signal = std::get<last - 2>(arguments);
    std::optional<Timed> command;
    tell([&](Profile &profile) {
        command = profile.timer.prepare(list, work, signal, std::get<last - 1>(arguments) != 0);
    });
    if (!command)
        return std::apply(append, arguments);

    const auto barrier = ze().CommandList.pfnAppendBarrier;
    ze_event_handle_t later = command->event;
    if (command->opening != nullptr)
        barrier(list, command->opening, std::get<last - 1>(arguments), std::get<last>(arguments));
    else
        std::swap(signal, later);
    const ze_result_t result = std::apply(append, arguments);
    const ze_result_t outcome =
        result == ZE_RESULT_SUCCESS && later != nullptr ? barrier(list, later, 0, nullptr) : result;
    tell([&](Profile &profile) { profile.timer.conclude(list, *command, result == ZE_RESULT_SUCCESS); });
    return outcome;
}

template <auto Entry, class... Rest>
ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, Rest... rest) {
    return timeAppend(ze().CommandList.*Entry, {kernel}, list, kernel, rest...);
}

template <auto Entry, const char *Name, class... Rest>
ze_result_t transfer(ze_command_list_handle_t list, Rest... rest) {
    return timeAppend(ze().CommandList.*Entry, {nullptr, Name}, list, rest...);
}
constexpr char copyName[] = "memory copy";
constexpr char fillName[] = "memory fill";
constexpr char imageName[] = "image copy";
constexpr char graphName[] = "graph";

template <class Executor, class... Rest>
ze_result_t timeLists(ze_result_t (*execute)(Executor, uint32_t, ze_command_list_handle_t *, Rest...),
                      Executor executor, uint32_t count, ze_command_list_handle_t *lists, Rest... rest) {
    const std::span all(lists, lists != nullptr ? count : 0);
    tell([&](Profile &profile) { profile.timer.prepareLists(all); });
    return tellIfDone(execute(executor, count, lists, rest...),
                      [&](Profile &profile) { profile.timer.concludeLists(executor, all); });
}

template <auto Table, auto Entry, class... Arguments>
ze_result_t execute(Arguments... arguments) {
    return timeLists(ze().*Table.*Entry, arguments...);
}

template <auto Entry, class Desc>
ze_result_t createList(ze_context_handle_t context, ze_device_handle_t device, const Desc *desc,
                       ze_command_list_handle_t *list) {
    return tellIfDone((ze().CommandList.*Entry)(context, device, desc, list), [&](Profile &profile) {
        profile.timer.addList(*list, context, device, std::is_same_v<Desc, ze_command_queue_desc_t>);
        profile.meters.addDevice(device);
    });
}

/// For a call that ends or empties its one object.
template <auto Table, auto Entry, auto Notice, class Handle>
ze_result_t before(Handle handle) {
    tell([&](Profile &profile) { (profile.timer.*Notice)(handle); });
    return (ze().*Table.*Entry)(handle);
}

ze_result_t destroyList(ze_command_list_handle_t list) {
    tell([&](Profile &profile) {
        profile.timer.endCapture(list);
        profile.timer.clearList(list);
    });
    return ze().CommandList.pfnDestroy(list);
}

/// The last parameter takes the id.
template <auto Entry, class... Rest>
ze_result_t nextCommandId(ze_command_list_handle_t list, const ze_mutable_command_id_exp_desc_t *desc,
                          Rest... rest) {
    return tellIfDone((ze().CommandListExp.*Entry)(list, desc, rest...), [&](Profile &profile) {
        profile.timer.addCommandId(list, *std::get<sizeof...(Rest) - 1>(std::tuple(rest...)), desc->flags);
    });
}

ze_result_t switchKernels(ze_command_list_handle_t list, uint32_t count, uint64_t *ids,
                          ze_kernel_handle_t *kernels) {
    return tellIfDone(ze().CommandListExp.pfnUpdateMutableCommandKernelsExp(list, count, ids, kernels),
                      [&](Profile &profile) {
                          for (uint32_t i = 0; i < count; ++i)
                              profile.timer.switchKernel(list, ids[i], kernels[i]);
                      });
}

template <auto Entry, class... Rest>
ze_result_t beginCapture(ze_command_list_handle_t list, Rest... rest) {
    return tellIfDone((ze().CommandList.*Entry)(list, rest...),
                      [&](Profile &profile) { profile.timer.beginCapture(list); });
}

ze_result_t endCapture(ze_command_list_handle_t list, const void *chain, ze_graph_handle_t *graph) {
    const ze_result_t result = ze().CommandList.pfnEndGraphCaptureExt(list, chain, graph);
    // A capture can end with an error, and go on after one.
    if (ze().CommandList.pfnIsGraphCaptureEnabledExt(list) != ZE_RESULT_QUERY_TRUE)
        tell([&](Profile &profile) { profile.timer.endCapture(list); });
    return result;
}

ze_result_t createQueue(ze_context_handle_t context, ze_device_handle_t device,
                        const ze_command_queue_desc_t *desc, ze_command_queue_handle_t *queue) {
    return tellIfDone(ze().CommandQueue.pfnCreate(context, device, desc, queue),
                      [&](Profile &profile) { profile.timer.addQueue(*queue, device); });
}

ze_result_t createKernel(ze_module_handle_t module, const ze_kernel_desc_t *desc,
                         ze_kernel_handle_t *kernel) {
    return tellIfDone(ze().Kernel.pfnCreate(module, desc, kernel), [&](Profile &profile) {
        profile.timer.addKernel(*kernel, desc->pKernelName);
        profile.meters.addModule(module);
    });
}

ze_result_t destroyModule(ze_module_handle_t module) {
    tell([&](Profile &profile) { profile.meters.dropModule(module); });
    return ze().Module.pfnDestroy(module);
}

ze_result_t destroyContext(ze_context_handle_t context) {
    // A process that ends with _exit() has no later chance.
    tell([&](Profile &profile) {
        profile.timer.dropContext(context);
        profile.write();
    });
    return ze().Context.pfnDestroy(context);
}

ze_result_t createPool(ze_context_handle_t context, const ze_event_pool_desc_t *desc, uint32_t count,
                       ze_device_handle_t *devices, ze_event_pool_handle_t *pool) {
    return tellIfDone(ze().EventPool.pfnCreate(context, desc, count, devices, pool), [&](Profile &profile) {
        if ((desc->flags &
             (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP)) == 0)
            profile.timer.addPlain(*pool);
    });
}

ze_result_t createEvent(ze_event_pool_handle_t pool, const ze_event_desc_t *desc, ze_event_handle_t *event) {
    return tellIfDone(ze().Event.pfnCreate(pool, desc, event),
                      [&](Profile &profile) { profile.timer.addEvent(pool, *event); });
}

ze_result_t createCounterEvent(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_event_counter_based_desc_t *desc, ze_event_handle_t *event) {
    return tellIfDone(ze().Event.pfnCounterBasedCreate(context, device, desc, event), [&](Profile &profile) {
        if ((desc->flags & (ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP |
                            ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP)) == 0)
            profile.timer.addPlain(*event);
    });
}

ze_result_t findFunction(ze_driver_handle_t driver, const char *name, void **address);

struct Hook {
    std::string_view getter;
    std::string_view function;
    size_t entry;
    void *address;
};

template <class Function>
void *addressAs(Function hook) {
    return reinterpret_cast<void *>(hook);
}

std::span<const Hook> hooks() {
#define TABLE(table) decltype(ze_dditable_t::table)
#define ENTRY(table, name) &TABLE(table)::pfn##name
#define HOOK_AS(object, table, name, ...)                                                                    \
    Hook {                                                                                                   \
        "zeGet" #table "ProcAddrTable", "ze" #object #name,                                                  \
            offsetof(TABLE(table), pfn##name) / sizeof(void *),                                              \
            addressAs<decltype(TABLE(table)::pfn##name)>(__VA_ARGS__)                                        \
    }
#define HOOK(table, name, ...) HOOK_AS(table, table, name, __VA_ARGS__)
#define LAUNCH(name) HOOK(CommandList, name, launch<ENTRY(CommandList, name)>)
#define TRANSFER(name, words) HOOK(CommandList, name, transfer<ENTRY(CommandList, name), words>)
#define EXECUTE(object, table, name)                                                                         \
    HOOK_AS(object, table, name, execute<&ze_dditable_t::table, ENTRY(table, name)>)
#define BEFORE(table, name, notice)                                                                          \
    HOOK(table, name, before<&ze_dditable_t::table, ENTRY(table, name), &Timer::notice>)
    static const std::array all{
        LAUNCH(AppendLaunchKernel),
        LAUNCH(AppendLaunchCooperativeKernel),
        LAUNCH(AppendLaunchKernelIndirect),
        LAUNCH(AppendLaunchKernelWithParameters),
        LAUNCH(AppendLaunchKernelWithArguments),
        TRANSFER(AppendMemoryCopy, copyName),
        TRANSFER(AppendMemoryCopyRegion, copyName),
        TRANSFER(AppendMemoryCopyFromContext, copyName),
        TRANSFER(AppendMemoryCopyWithParameters, copyName),
        TRANSFER(AppendImageCopy, imageName),
        TRANSFER(AppendImageCopyRegion, imageName),
        TRANSFER(AppendImageCopyToMemory, imageName),
        TRANSFER(AppendImageCopyToMemoryExt, imageName),
        TRANSFER(AppendImageCopyFromMemory, imageName),
        TRANSFER(AppendImageCopyFromMemoryExt, imageName),
        TRANSFER(AppendMemoryFill, fillName),
        TRANSFER(AppendMemoryFillWithParameters, fillName),
        EXECUTE(CommandQueue, CommandQueue, ExecuteCommandLists),
        EXECUTE(CommandList, CommandListExp, ImmediateAppendCommandListsExp),
        EXECUTE(CommandList, CommandList, ImmediateAppendCommandListsWithParameters),
        BEFORE(CommandList, Reset, clearList),
        HOOK(CommandList, Destroy, destroyList),
        TRANSFER(AppendGraphExt, graphName),
        HOOK(CommandList, BeginGraphCaptureExt, beginCapture<ENTRY(CommandList, BeginGraphCaptureExt)>),
        HOOK(CommandList, BeginCaptureIntoGraphExt,
             beginCapture<ENTRY(CommandList, BeginCaptureIntoGraphExt)>),
        HOOK(CommandList, EndGraphCaptureExt, endCapture),
        HOOK_AS(CommandList, CommandListExp, GetNextCommandIdExp,
                nextCommandId<ENTRY(CommandListExp, GetNextCommandIdExp)>),
        HOOK_AS(CommandList, CommandListExp, GetNextCommandIdWithKernelsExp,
                nextCommandId<ENTRY(CommandListExp, GetNextCommandIdWithKernelsExp)>),
        HOOK_AS(CommandList, CommandListExp, UpdateMutableCommandKernelsExp, switchKernels),
        BEFORE(Event, HostReset, resetEvent),
        BEFORE(Event, Destroy, dropEvent),
        BEFORE(EventPool, Destroy, dropPool),
        BEFORE(EventPool, CloseIpcHandle, dropPool),
        HOOK(Context, Destroy, destroyContext),
        HOOK(CommandList, Create, createList<ENTRY(CommandList, Create)>),
        HOOK(CommandList, CreateImmediate, createList<ENTRY(CommandList, CreateImmediate)>),
        HOOK(CommandQueue, Create, createQueue),
        HOOK(Kernel, Create, createKernel),
        HOOK(Module, Destroy, destroyModule),
        HOOK(EventPool, Create, createPool),
        HOOK(Event, Create, createEvent),
        HOOK(Event, CounterBasedCreate, createCounterEvent),
        HOOK(Driver, GetExtensionFunctionAddress, findFunction),
    };
    return all;
}

ze_result_t findFunction(ze_driver_handle_t driver, const char *name, void **address) {
    const ze_result_t result = ze().Driver.pfnGetExtensionFunctionAddress(driver, name, address);
    for (const Hook &hook : hooks())
        if (result == ZE_RESULT_SUCCESS && hook.function == name)
            *address = hook.address;
    return result;
}

} // namespace

int32_t getTable(const char *getter, uint32_t version, void *table) {
    const Driver *driver = Driver::get();
    if (driver == nullptr)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    const Driver::Getter fill = driver->findGetter(getter);
    // A loader forgives a missing table, and not a getter that fails.
    if (fill == nullptr)
        return ZE_RESULT_SUCCESS;
    const ze_result_t result = fill(static_cast<ze_api_version_t>(version), table);
    // An old loader's table is short. It has the entries that the driver writes for its version.
    std::array<void *, 256> written{};
    fill(static_cast<ze_api_version_t>(version), written.data());
    for (const Hook &hook : hooks())
        if (result == ZE_RESULT_SUCCESS && hook.getter == getter && written[hook.entry] != nullptr)
            static_cast<void **>(table)[hook.entry] = hook.address;
    return result;
}

} // namespace nadir::profiler
