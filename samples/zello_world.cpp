// Lists the devices, and runs a kernel from a recorded list.

#include "zello_common.h"

namespace {

void describe(ze_device_handle_t device, bool verbose) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    std::printf("Device: %s\n", properties.name);
    if (!verbose)
        return;
    ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    CHECK(zeDeviceGetComputeProperties(device, &compute));
    std::printf("  vendor and device id  %04x:%04x\n", properties.vendorId, properties.deviceId);
    std::printf("  execution units       %u, each %u lanes wide\n",
                properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice,
                properties.physicalEUSimdWidth);
    std::printf("  largest work-group    %u work-items, %u KiB of local memory\n", compute.maxTotalGroupSize,
                compute.maxSharedLocalMemory >> 10);
    for (const auto &memory : zello::enumerate(zeDeviceGetMemoryProperties, device,
                                               {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}))
        std::printf("  memory                %s, %.1f GiB\n", memory.name,
                    static_cast<double>(memory.totalSize) / (1 << 30));
}

void sample(const zello::Options &options) {
    const zello::Session session;
    for (auto *device : session.devices)
        describe(device, options.verbose);

    constexpr int count = 1000;
    const auto x = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, count);
    const auto y = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, count);
    for (int i = 0; i < count; ++i) {
        x[i] = i;
        y[i] = 7;
    }
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "scale_and_add", y.get(), x.get(), 3);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);

    auto list = session.createList(zello::Group::Compute);
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    const auto queue = session.createQueue(zello::Group::Compute, options.mode());
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    if (!options.synchronous)
        CHECK(zeCommandQueueSynchronize(queue, zello::forever));

    for (int i = 0; i < count; ++i)
        zello::require(y[i] == 7 + 3 * i, "7 + 3 * i at " + std::to_string(i));
    std::printf("The kernel computed %d right results in %u groups.\n", count, groups.groupCountX);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
