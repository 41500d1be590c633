// Walks the tree of sub-devices, and gives each leaf a share of one array. Try NADIR_HOST_PARTITION=2x2.

#include "zello_common.h"

namespace {

void print(ze_device_handle_t device, const std::string &name) {
    ze_eu_count_ext_t units{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &units};
    CHECK(zeDeviceGetProperties(device, &properties));
    std::printf("%-8s %s, EUs: %u\n", name.c_str(), properties.name, units.numTotalEUs);
    const auto parts = zello::enumerate(zeDeviceGetSubDevices, device);
    for (size_t i = 0; i < parts.size(); ++i)
        print(parts[i], name + "." + std::to_string(i));
}

void sample(const zello::Options &options) {
    zello::Session session;
    if (options.verbose)
        print(session.device, "0");
    const std::vector<ze_device_handle_t> leaves = zello::leavesOf(session.device);

    // Memory and modules of a device serve its sub-devices too.
    constexpr uint32_t share = 1 << 16;
    const size_t count = share * leaves.size();
    const auto sums = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, count);
    const auto ones = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, share);
    std::fill_n(sums.get(), count, 100);
    std::fill_n(ones.get(), share, 1);
    const auto module = session.createModule("samples");

    std::vector<zello::Owned<ze_kernel_handle_t>> kernels;
    std::vector<zello::Owned<ze_command_list_handle_t>> lists;
    for (size_t i = 0; i < leaves.size(); ++i) {
        session.device = leaves[i];
        lists.push_back(session.createImmediateList(zello::Group::Compute, options.mode()));
        kernels.push_back(zello::createKernel(module, "scale_and_add", &sums[i * share], ones.get(),
                                              static_cast<int>(i + 1)));
        const ze_group_count_t groups = zello::divideIntoGroups(kernels[i], share);
        CHECK(zeCommandListAppendLaunchKernel(lists[i], kernels[i], &groups, nullptr, 0, nullptr));
    }

    const auto pool = session.createEventPool(static_cast<uint32_t>(lists.size()));
    for (uint32_t i = 0; i < lists.size(); ++i) {
        const auto done = zello::createEvent(pool, i);
        CHECK(zeCommandListAppendBarrier(lists[i], done, 0, nullptr));
        CHECK(zeEventHostSynchronize(done, zello::forever));
    }
    for (size_t i = 0; i < count; ++i)
        zello::require(sums[i] == static_cast<int>(101 + i / share), "each leaf to add its own number");
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
