#include "robustness/typical_program.h"

#include "zello_common.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/ze_ddi_common.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include <dlfcn.h>

#include <numeric>

#define CALL(call) caller(#call, [&] { return call; })
/// The clean-ups run in reverse order at the end.
#define UNDO(call) cleanUps.push_back({#call, [=] { return call; }})

namespace {

using CleanUps = std::vector<std::pair<const char *, std::function<uint32_t()>>>;
using Caller = TypicalProgram::Caller;

template <class Table>
Table tableOf(void *driver, const char *getter) {
    Table table{};
    reinterpret_cast<ze_result_t (*)(ze_api_version_t, Table *)>(dlsym(driver, getter))(
        ZE_API_VERSION_CURRENT, &table);
    return table;
}

void readSensors(const Caller &caller, ze_device_handle_t device) {
    const zes_dditable_driver_t *zes = reinterpret_cast<ze_handle_t *>(device)->pSysman;
    zes_device_properties_t properties{};
    CALL(zes->Device->pfnGetProperties(device, &properties));
    uint32_t count = 1;
    zes_mem_handle_t memory = nullptr;
    CALL(zes->Device->pfnEnumMemoryModules(device, &count, &memory));
    zes_mem_state_t state{};
    CALL(zes->Memory->pfnGetState(memory, &state));
    zes_engine_handle_t engine = nullptr;
    CALL(zes->Device->pfnEnumEngineGroups(device, &count, &engine));
    zello::require(state.size != 0 && count == 1, "memory and an engine");
    zes_engine_stats_t activity{};
    CALL(zes->Engine->pfnGetActivity(engine, &activity));
}

/// A stream of the first group, on a device that has one and allows it.
void measure(const Caller &caller, CleanUps &cleanUps, ze_context_handle_t context,
             ze_device_handle_t device) {
    const zet_dditable_driver_t *zet = reinterpret_cast<ze_handle_t *>(device)->pTools;
    uint32_t count = 1;
    zet_metric_group_handle_t group = nullptr;
    CALL(zet->DeviceExp->pfnEnableMetricsExp(device));
    CALL(zet->MetricGroup->pfnGet(device, &count, &group));
    CALL(zet->Context->pfnActivateMetricGroups(context, device, 1, &group));
    UNDO(zet->Context->pfnActivateMetricGroups(context, device, 0, nullptr));
    zet_metric_streamer_desc_t desc{.notifyEveryNReports = 100, .samplingPeriod = 1'000'000'000};
    zet_metric_streamer_handle_t streamer = nullptr;
    const auto unlessForbidden = [](ze_result_t result) {
        return result != ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS &&
                       result != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                   ? result
                   : ZE_RESULT_SUCCESS;
    };
    CALL(unlessForbidden(zet->MetricStreamer->pfnOpen(context, device, group, &desc, nullptr, &streamer)));
    if (streamer != nullptr)
        UNDO(zet->MetricStreamer->pfnClose(streamer));
}

/// Returns its address.
void *mapPage(const Caller &caller, CleanUps &cleanUps, ze_context_handle_t context,
              ze_device_handle_t device) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(device)->pCore;
    constexpr size_t page = 2 << 20;
    ze_physical_mem_desc_t desc{.size = page};
    ze_physical_mem_handle_t physical = nullptr;
    void *start = nullptr;
    CALL(ze->PhysicalMem->pfnCreate(context, device, &desc, &physical));
    UNDO(ze->PhysicalMem->pfnDestroy(context, physical));
    CALL(ze->VirtualMem->pfnReserve(context, nullptr, 2 * page, &start));
    UNDO(ze->VirtualMem->pfnFree(context, start, 2 * page));
    CALL(ze->VirtualMem->pfnMap(context, start, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    UNDO(ze->VirtualMem->pfnUnmap(context, start, page));
    return start;
}

/// The objects with which compute() has run a launch, which adds to the first of `values`.
struct Launched {
    ze_context_handle_t context;
    ze_device_handle_t device;
    ze_kernel_handle_t kernel;
    ze_command_list_handle_t immediate;
    int *values;
};

constexpr ze_group_count_t oneGroup{1, 1, 1};

/// Runs a mutable list before and after an update.
void mutate(const Caller &caller, CleanUps &cleanUps, const Launched &with) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(with.device)->pCore;
    const ze_mutable_command_list_exp_desc_t extension{.stype =
                                                           ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
    const ze_command_list_desc_t listDesc{.pNext = &extension};
    ze_command_list_handle_t list = nullptr;
    CALL(ze->CommandList->pfnCreate(with.context, with.device, &listDesc, &list));
    UNDO(ze->CommandList->pfnDestroy(list));
    const ze_event_counter_based_desc_t eventDesc{.flags = ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE};
    ze_event_handle_t done = nullptr;
    CALL(ze->Event->pfnCounterBasedCreate(with.context, with.device, &eventDesc, &done));
    UNDO(ze->Event->pfnDestroy(done));

    const ze_mutable_command_id_exp_desc_t idDesc{};
    uint64_t id = 0;
    CALL(ze->CommandListExp->pfnGetNextCommandIdExp(list, &idDesc, &id));
    CALL(ze->CommandList->pfnAppendLaunchKernel(list, with.kernel, &oneGroup, nullptr, 0, nullptr));
    CALL(ze->CommandListExp->pfnUpdateMutableCommandSignalEventExp(list, id, done));
    const int before = *with.values;
    for (const int amount : {10, 200}) {
        const ze_mutable_kernel_argument_exp_desc_t argument{
            ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC, nullptr, id, 1, sizeof amount, &amount};
        const ze_mutable_commands_exp_desc_t updates{.pNext = &argument};
        CALL(ze->CommandListExp->pfnUpdateMutableCommandsExp(list, &updates));
        CALL(ze->CommandList->pfnClose(list));
        CALL(ze->CommandListExp->pfnImmediateAppendCommandListsExp(with.immediate, 1, &list, nullptr, 0,
                                                                   nullptr));
    }
    CALL(ze->Event->pfnHostSynchronize(done, zello::forever));
    zello::require(*with.values == before + 210, "each version of the launch to have run once");
}

/// Captures a launch on each of two lists. A failure spoils a capture, so it is repeated as a whole.
ze_result_t captureFork(const Launched &with, ze_command_list_handle_t fork, ze_event_handle_t edge,
                        ze_graph_handle_t &graph) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(with.device)->pCore;
    ze_result_t result = ze->CommandList->pfnBeginGraphCaptureExt(with.immediate, nullptr);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    result = ze->CommandList->pfnAppendLaunchKernel(with.immediate, with.kernel, &oneGroup, edge, 0, nullptr);
    if (result == ZE_RESULT_SUCCESS)
        result = ze->CommandList->pfnAppendLaunchKernel(fork, with.kernel, &oneGroup, edge, 1, &edge);
    if (result == ZE_RESULT_SUCCESS)
        result = ze->CommandList->pfnAppendWaitOnEvents(with.immediate, 1, &edge);
    const ze_result_t ended = ze->CommandList->pfnEndGraphCaptureExt(with.immediate, nullptr, &graph);
    if (result == ZE_RESULT_SUCCESS)
        result = ended;
    if (result != ZE_RESULT_SUCCESS)
        ze->Graph->pfnDestroyExt(graph);
    return result;
}

/// Runs a graph with two branches. The kernel adds `amount`.
void replay(const Caller &caller, CleanUps &cleanUps, const Launched &with, int amount) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(with.device)->pCore;
    const ze_command_queue_desc_t queueDesc{.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ze_command_list_handle_t fork = nullptr;
    CALL(ze->CommandList->pfnCreateImmediate(with.context, with.device, &queueDesc, &fork));
    UNDO(ze->CommandList->pfnDestroy(fork));
    const ze_event_counter_based_desc_t eventDesc{};
    ze_event_handle_t edge = nullptr;
    CALL(ze->Event->pfnCounterBasedCreate(with.context, with.device, &eventDesc, &edge));
    UNDO(ze->Event->pfnDestroy(edge));

    ze_graph_handle_t graph = nullptr;
    CALL(captureFork(with, fork, edge, graph));
    UNDO(ze->Graph->pfnDestroyExt(graph));
    ze_executable_graph_handle_t executable = nullptr;
    CALL(ze->Graph->pfnInstantiateExt(graph, nullptr, &executable));
    UNDO(ze->ExecutableGraph->pfnDestroyExt(executable));
    const int before = *with.values;
    CALL(ze->CommandList->pfnAppendGraphExt(with.immediate, executable, nullptr, nullptr, 0, nullptr));
    CALL(ze->CommandList->pfnHostSynchronize(with.immediate, zello::forever));
    zello::require(*with.values == before + 2 * amount, "each branch to have run once");
}

/// Sends a value through an image and a bindless view of it, on a device that has images.
void copyThroughImage(const Caller &caller, CleanUps &cleanUps, const Launched &with) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(with.device)->pCore;
    ze_device_image_properties_t limits{};
    CALL(ze->Device->pfnGetImageProperties(with.device, &limits));
    if (limits.maxImageDims2D == 0)
        return;
    ze_image_desc_t desc{
        .type = ZE_IMAGE_TYPE_2D, .format = {ZE_IMAGE_FORMAT_LAYOUT_32}, .width = 1, .height = 1};
    ze_image_handle_t image = nullptr, view = nullptr;
    CALL(ze->Image->pfnCreate(with.context, with.device, &desc, &image));
    UNDO(ze->Image->pfnDestroy(image));
    const ze_image_bindless_exp_desc_t bindless{.stype = ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC,
                                                .flags = ZE_IMAGE_BINDLESS_EXP_FLAG_BINDLESS};
    desc.pNext = &bindless;
    CALL(ze->Image->pfnViewCreateExt(with.context, with.device, &desc, image, &view));
    UNDO(ze->Image->pfnDestroy(view));
    CALL(ze->CommandList->pfnAppendImageCopyFromMemory(with.immediate, image, with.values, nullptr, nullptr,
                                                       0, nullptr));
    CALL(ze->CommandList->pfnAppendImageCopyToMemory(with.immediate, with.values + 1, view, nullptr, nullptr,
                                                     0, nullptr));
    CALL(ze->CommandList->pfnHostSynchronize(with.immediate, zello::forever));
    zello::require(with.values[1] == with.values[0], "the view to show the image");
}

void compute(const Caller &caller, CleanUps &cleanUps, ze_driver_handle_t driver, ze_device_handle_t device,
             const std::string &spirv) {
    const ze_dditable_driver_t *ze = reinterpret_cast<ze_handle_t *>(driver)->pCore;
    const ze_context_desc_t contextDesc{};
    ze_context_handle_t context = nullptr;
    CALL(ze->Context->pfnCreate(driver, &contextDesc, &context));
    UNDO(ze->Context->pfnDestroy(context));

    measure(caller, cleanUps, context, device);
    void *const mapped = mapPage(caller, cleanUps, context, device);

    constexpr uint32_t items = 256;
    constexpr size_t bytes = items * sizeof(int);
    const ze_host_mem_alloc_desc_t hostDesc{};
    const ze_device_mem_alloc_desc_t deviceDesc{};
    void *onHost = nullptr;
    void *onDevice = nullptr;
    CALL(ze->Mem->pfnAllocHost(context, &hostDesc, bytes, 0, &onHost));
    UNDO(ze->Mem->pfnFree(context, onHost));
    CALL(ze->Mem->pfnAllocDevice(context, &deviceDesc, bytes, 0, device, &onDevice));
    UNDO(ze->Mem->pfnFree(context, onDevice));
    const std::span values(static_cast<int *>(onHost), items);
    std::iota(values.begin(), values.end(), 0);
    ze_ipc_mem_handle_t handle{};
    void *opened = nullptr;
    CALL(ze->Mem->pfnGetIpcHandle(context, onHost, &handle));
    CALL(ze->Mem->pfnOpenIpcHandle(context, device, handle, 0, &opened));
    UNDO(ze->Mem->pfnCloseIpcHandle(context, opened));

    const ze_module_desc_t moduleDesc{.inputSize = spirv.size(),
                                      .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data())};
    ze_module_handle_t module = nullptr;
    CALL(ze->Module->pfnCreate(context, device, &moduleDesc, &module, nullptr));
    UNDO(ze->Module->pfnDestroy(module));
    const ze_kernel_desc_t kernelDesc{.pKernelName = "add"};
    ze_kernel_handle_t kernel = nullptr;
    CALL(ze->Kernel->pfnCreate(module, &kernelDesc, &kernel));
    UNDO(ze->Kernel->pfnDestroy(kernel));
    const int amount = 5;
    CALL(ze->Kernel->pfnSetArgumentValue(kernel, 0, sizeof onDevice, &onDevice));
    CALL(ze->Kernel->pfnSetArgumentValue(kernel, 1, sizeof amount, &amount));
    CALL(ze->Kernel->pfnSetGroupSize(kernel, 64, 1, 1));

    const ze_event_pool_desc_t poolDesc{.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC |
                                                 ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                        .count = 2};
    ze_event_pool_handle_t pool = nullptr;
    CALL(ze->EventPool->pfnCreate(context, &poolDesc, 0, nullptr, &pool));
    UNDO(ze->EventPool->pfnDestroy(pool));
    std::array<ze_event_handle_t, 2> events{};
    for (ze_event_desc_t desc{}; desc.index < events.size(); ++desc.index) {
        CALL(ze->Event->pfnCreate(pool, &desc, &events.at(desc.index)));
        UNDO(ze->Event->pfnDestroy(events.at(desc.index)));
    }

    const ze_command_list_desc_t listDesc{};
    ze_command_list_handle_t list = nullptr;
    CALL(ze->CommandList->pfnCreate(context, device, &listDesc, &list));
    UNDO(ze->CommandList->pfnDestroy(list));
    static std::array<int, items> plain;
    const ze_group_count_t groups{items / 64, 1, 1};
    CALL(ze->CommandList->pfnAppendMemoryFill(list, mapped, &amount, sizeof amount, bytes, nullptr, 0,
                                              nullptr));
    CALL(ze->CommandList->pfnAppendMemoryCopy(list, plain.data(), onHost, bytes, nullptr, 0, nullptr));
    CALL(ze->CommandList->pfnAppendMemoryCopy(list, mapped, plain.data(), bytes, nullptr, 0, nullptr));
    CALL(ze->CommandList->pfnAppendMemoryCopy(list, onDevice, mapped, bytes, nullptr, 0, nullptr));
    CALL(ze->CommandList->pfnAppendLaunchKernel(list, kernel, &groups, events[0], 0, nullptr));
    CALL(ze->CommandList->pfnClose(list));

    // The immediate list waits for work that comes later.
    const ze_command_queue_desc_t queueDesc{.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    ze_command_list_handle_t immediate = nullptr;
    CALL(ze->CommandList->pfnCreateImmediate(context, device, &queueDesc, &immediate));
    UNDO(ze->CommandList->pfnDestroy(immediate));
    CALL(ze->CommandList->pfnAppendLaunchKernel(immediate, kernel, &groups, nullptr, 1, events.data()));
    CALL(ze->CommandList->pfnAppendMemoryCopy(immediate, opened, onDevice, bytes, events[1], 0, nullptr));
    ze_command_queue_handle_t queue = nullptr;
    CALL(ze->CommandQueue->pfnCreate(context, device, &queueDesc, &queue));
    UNDO(ze->CommandQueue->pfnDestroy(queue));
    CALL(ze->CommandQueue->pfnExecuteCommandLists(queue, 1, &list, nullptr));
    CALL(ze->Event->pfnHostSynchronize(events[1], zello::forever));
    for (int item = 0; item < std::ssize(values); ++item)
        zello::require(values[item] == item + 2 * amount, "each command to have run once");

    CALL(ze->Kernel->pfnSetArgumentValue(kernel, 0, sizeof onHost, &onHost));
    const Launched launched{context, device, kernel, immediate, values.data()};
    mutate(caller, cleanUps, launched);
    replay(caller, cleanUps, launched, amount);
    copyThroughImage(caller, cleanUps, launched);
}

} // namespace

void TypicalProgram::run(const Caller &caller) const {
    const auto global = tableOf<ze_global_dditable_t>(driver, "zeGetGlobalProcAddrTable");
    const auto drivers = tableOf<ze_driver_dditable_t>(driver, "zeGetDriverProcAddrTable");
    const auto devices = tableOf<ze_device_dditable_t>(driver, "zeGetDeviceProcAddrTable");
    uint32_t count = 1;
    ze_driver_handle_t first = nullptr;
    ze_device_handle_t device = nullptr;
    CALL(global.pfnInit(0));
    CALL(drivers.pfnGet(&count, &first));
    CALL(devices.pfnGet(first, &count, &device));
    readSensors(caller, device);

    CleanUps cleanUps;
    const auto cleanUp = [&] {
        for (; !cleanUps.empty(); cleanUps.pop_back())
            caller(cleanUps.back().first, cleanUps.back().second);
    };
    try {
        compute(caller, cleanUps, first, device, spirv);
    } catch (...) {
        cleanUp();
        throw;
    }
    cleanUp();
}
