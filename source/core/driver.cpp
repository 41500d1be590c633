#include "core/driver.h"

#include "base/structures.h"
#include "core/counter_board.h"
#include "core/module.h"
#include "core/platform.h"
#include "entry_points.h"

#include <level_zero/zet_api.h>
#include <nadir/intel_extensions.h>
#include <nadir/nadir.h>

namespace nadir::core {
namespace {

constexpr auto extensions = std::to_array<ze_driver_extension_properties_t>({
    {ZE_DRIVER_DDI_HANDLES_EXT_NAME, ZE_DRIVER_DDI_HANDLES_EXT_VERSION_1_1},
    {ZE_DEVICE_IP_VERSION_EXT_NAME, ZE_DEVICE_IP_VERSION_VERSION_1_0},
    {ZE_PCI_PROPERTIES_EXT_NAME, ZE_PCI_PROPERTIES_EXT_VERSION_1_0},
    {ZE_DEVICE_VECTOR_SIZES_EXT_NAME, ZE_DEVICE_VECTOR_SIZES_EXT_VERSION_1_0},
    {ZE_BANDWIDTH_PROPERTIES_EXP_NAME, ZE_BANDWIDTH_PROPERTIES_EXP_VERSION_1_0},
    {ZE_FABRIC_EXP_NAME, ZE_FABRIC_EXP_VERSION_1_0},
    {ZE_EU_COUNT_EXT_NAME, ZE_EU_COUNT_EXT_VERSION_1_0},
    {ZE_DEVICE_MEMORY_PROPERTIES_EXT_NAME, ZE_DEVICE_MEMORY_PROPERTIES_EXT_VERSION_1_0},
    {ZE_MEMORY_FREE_POLICIES_EXT_NAME, ZE_MEMORY_FREE_POLICIES_EXT_VERSION_1_0},
    {ZE_RELAXED_ALLOCATION_LIMITS_EXT_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXT_VERSION_1_0},
    {ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0},
    {ZE_VIRTUAL_MEM_READONLY_PROPERTIES_EXT_NAME, ZE_VIRTUAL_MEM_READONLY_PROPERTIES_EXT_VERSION_1_0},
    {ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, ZE_EVENT_POOL_COUNTER_BASED_EXP_VERSION_1_0},
    {ZE_EVENT_QUERY_TIMESTAMPS_EXP_NAME, ZE_EVENT_QUERY_TIMESTAMPS_EXP_VERSION_1_0},
    {ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME, ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_VERSION_1_0},
    {ZE_MUTABLE_COMMAND_LIST_EXP_NAME, ZE_MUTABLE_COMMAND_LIST_EXP_VERSION_1_1},
    {ZE_RECORD_REPLAY_GRAPH_EXT_NAME, ZE_RECORD_REPLAY_GRAPH_EXT_VERSION_1_0},
    {ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_VERSION_1_0},
    {ZE_INTEL_GET_DRIVER_VERSION_STRING_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZEX_COUNTER_BASED_EVENT_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZEX_MEMORY_FREE_CALLBACK_EXT_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZEX_DRIVER_IMPORT_HOST_POINTER_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZE_EXTERNAL_MEMORY_MAPPING_EXT_NAME, ZE_EXTERNAL_MEMMAP_SYSMEM_EXT_VERSION_1_0},
    {ZE_CACHELINE_SIZE_EXT_NAME, ZE_DEVICE_CACHE_LINE_SIZE_EXT_VERSION_1_0},
    {ZE_KERNEL_SCHEDULING_HINTS_EXP_NAME, ZE_SCHEDULING_HINTS_EXP_VERSION_1_0},
    {ZE_INTEL_DEVICE_MODULE_DP_PROPERTIES_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
    {ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_NAME, ZE_MAKE_VERSION(1, 0)},
});

constexpr auto imageExtensions = std::to_array<ze_driver_extension_properties_t>({
    {ZE_IMAGE_COPY_EXT_NAME, ZE_IMAGE_COPY_EXT_VERSION_1_0},
    {ZE_IMAGE_VIEW_EXT_NAME, ZE_IMAGE_VIEW_EXT_VERSION_1_0},
    {ZE_IMAGE_VIEW_EXP_NAME, ZE_IMAGE_VIEW_EXP_VERSION_1_0},
    {ZE_IMAGE_VIEW_PLANAR_EXT_NAME, ZE_IMAGE_VIEW_PLANAR_EXT_VERSION_1_0},
    {ZE_IMAGE_VIEW_PLANAR_EXP_NAME, ZE_IMAGE_VIEW_PLANAR_EXP_VERSION_1_0},
    {ZE_IMAGE_MEMORY_PROPERTIES_EXP_NAME, ZE_IMAGE_MEMORY_PROPERTIES_EXP_VERSION_1_0},
    {ZE_IMAGE_QUERY_ALLOC_PROPERTIES_EXT_NAME, ZE_IMAGE_QUERY_ALLOC_PROPERTIES_EXT_VERSION_1_0},
    {ZE_IMAGE_FORMAT_SUPPORT_EXT_NAME, ZE_IMAGE_FORMAT_SUPPORT_EXT_VERSION_1_0},
    {ZE_SRGB_EXT_NAME, ZE_SRGB_EXT_VERSION_1_0},
});

constexpr auto metricExtensions = std::to_array<ze_driver_extension_properties_t>({
    {ZET_MULTI_METRICS_EXP_NAME, ZE_CALCULATE_MULTIPLE_METRICS_EXP_VERSION_1_0},
    {ZET_GLOBAL_METRICS_TIMESTAMPS_EXP_NAME, ZE_METRIC_GLOBAL_TIMESTAMPS_EXP_VERSION_1_0},
    {ZET_EXPORT_METRICS_DATA_EXP_NAME, ZET_EXPORT_METRIC_DATA_EXP_VERSION_1_0},
    {ZET_CONCURRENT_METRIC_GROUPS_EXP_NAME, ZET_CONCURRENT_METRIC_GROUPS_EXP_VERSION_1_0},
    {ZET_METRICS_RUNTIME_ENABLE_DISABLE_EXP_NAME, ZET_METRICS_RUNTIME_ENABLE_DISABLE_EXP_VERSION_1_0},
});

void listLeaves(Device &device, std::vector<Device *> &leaves) {
    if (device.subDevices().empty())
        leaves.push_back(&device);
    for (const auto &part : device.subDevices())
        listLeaves(*part, leaves);
}

} // namespace

Driver::Driver(Platform &platform, std::unique_ptr<backend::Backend> backend)
    : platform_(platform),
      backend_(std::move(backend)),
      uuid_(digestOf(text("Nadir {} {}", NADIR_VERSION_STRING, backend_->name()))) {}

Driver::~Driver() = default;

const Driver::View &Driver::view() {
    return view_.get([&] {
        const Hierarchy &hierarchy = platform_.hierarchy();
        auto view = std::make_unique<View>();
        for (const Visible &visible : hierarchy.roots(*backend_)) {
            Device &root = *view->roots.emplace_back(std::make_unique<Device>(*this, visible, nullptr, 0));
            if (hierarchy.listsLeaves())
                listLeaves(root, view->listed);
            else
                view->listed.push_back(&root);
        }
        return view;
    });
}

CounterBoard &Driver::counterBoard() {
    return counterBoard_.get([&] { return std::make_unique<CounterBoard>(*backend_); });
}

Context &Driver::defaultContext() {
    return defaultContext_.get([&] { return std::make_unique<Context>(*this, Context::Owner::Driver); });
}

void Driver::remember(Context &context) {
    const std::lock_guard lock(contextsMutex_);
    contexts_.insert(&context);
}

void Driver::forget(Context &context) noexcept {
    const std::lock_guard lock(contextsMutex_);
    contexts_.erase(&context);
    noteFree();
}

Context *Driver::contextHolding(const void *address) {
    const std::lock_guard lock(contextsMutex_);
    const auto found = std::ranges::find_if(
        contexts_, [&](Context *context) { return context->allocations().find(address).has_value(); });
    return found != contexts_.end() ? *found : nullptr;
}

bool Driver::anyContextHolds(const backend::Resource &resource) {
    const std::lock_guard lock(contextsMutex_);
    return std::ranges::any_of(contexts_,
                               [&](Context *context) { return context->allocations().holds(resource); });
}

void Driver::reclaim() {
    const Work users = deferredFrees_.users();
    // Work that is held back may be released by any other.
    (users.isHeldBack() ? streams_.workOf([](Streams::Owner) { return true; }) : users).finishRunnable();
    deferredFrees_.collect();
}

void zeDriverGetApiVersion(Driver &, ze_api_version_t &version) {
    version = ZE_API_VERSION_CURRENT;
}

void zeDriverGetProperties(Driver &driver, ze_driver_properties_t &properties) {
    properties.driverVersion = NADIR_DRIVER_VERSION;
    std::ranges::copy(driver.uuid(), properties.uuid.id);
    // oneCCL initialises neither stype nor pNext. Intel's driver has the same test.
    if (properties.stype != ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES)
        return;
    fillExtension<ze_driver_ddi_handles_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES,
        {.flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED});
    fillExtension<ze_driver_memory_free_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_DRIVER_MEMORY_FREE_EXT_PROPERTIES,
        {.freePolicies = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE |
                         ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE});
}

void zeIntelGetDriverVersionString(Driver &, char *buffer, size_t &size) {
    const std::string version = text("{}.{}.{}", ZE_MAJOR_VERSION(ZE_API_VERSION_CURRENT),
                                     ZE_MINOR_VERSION(ZE_API_VERSION_CURRENT), NADIR_COMPATIBLE_BUILD);
    // Clients take the size for the length of the text, so it does not count the null.
    if (size == 0 || buffer == nullptr)
        size = version.size();
    else
        std::copy_n(version.c_str(), std::min(size, version.size() + 1), buffer);
}

void zeDriverGetIpcProperties(Driver &driver, ze_driver_ipc_properties_t &properties) {
    // A handle is exported memory.
    const bool exports = std::ranges::any_of(driver.backend().adapters(), [](backend::Adapter *adapter) {
        return adapter->description().externalMemory.memoryAllocationExportTypes != 0;
    });
    properties.flags = exports ? ZE_IPC_PROPERTY_FLAG_MEMORY | ZE_IPC_PROPERTY_FLAG_EVENT_POOL : 0;
}

void zeDriverGetExtensionProperties(Driver &driver, uint32_t &count,
                                    ze_driver_extension_properties_t *properties) {
    const backend::Backend::Features features = driver.backend().features();
    std::vector all(extensions.begin(), extensions.end());
    if (features.kernels)
        all.insert(all.end(), moduleExtensions.begin(), moduleExtensions.end());
    if (features.kernels)
        all.push_back({ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_NAME,
                       ZE_DEVICE_USABLEMEM_SIZE_PROPERTIES_EXT_VERSION_1_0});
    if (features.images)
        all.insert(all.end(), imageExtensions.begin(), imageExtensions.end());
    if (features.images && features.bindlessImages)
        all.push_back({ZE_BINDLESS_IMAGE_EXP_NAME, ZE_BINDLESS_IMAGE_EXP_VERSION_1_0});
    if (features.metrics)
        all.insert(all.end(), metricExtensions.begin(), metricExtensions.end());
    if (features.sharing)
        all.push_back({ZE_IPC_MEM_HANDLE_TYPE_EXT_NAME, ZE_IPC_MEM_HANDLE_TYPE_EXT_VERSION_1_0});
    if (features.sharing)
        all.push_back({ZEX_MEM_IPC_HANDLES_NAME, ZE_MAKE_VERSION(1, 0)});
    if (features.semaphores)
        all.push_back({ZE_EXTERNAL_SEMAPHORES_EXTENSION_NAME, ZE_EXTERNAL_SEMAPHORE_EXT_VERSION_1_0});
    if (features.luids)
        all.push_back({ZE_DEVICE_LUID_EXT_NAME, ZE_DEVICE_LUID_EXT_VERSION_1_0});
    enumerateValues(count, properties, all);
}

void zeDriverGetLastErrorDescription(Driver &, const char *&description) {
    description = lastError();
}

ze_context_handle_t zeDriverGetDefaultContext(Driver &driver) {
    return driver.defaultContext().handle();
}

void zeDeviceGet(Driver &driver, uint32_t &count, ze_device_handle_t *devices) {
    enumerateHandles(count, devices, driver.devices());
}

} // namespace nadir::core
