// Black-box tests reach the driver through the stock loader alone. They run on the first device, which
// NADIR_BACKENDS chooses, and learn its limits from its properties.
#pragma once

#include "zello_common.h"

#include <gmock/gmock.h>
#include <nadir/nadir.h>

#include <array>
#include <filesystem>
#include <map>

/// The call fails with ZE_RESULT_ERROR_`code`, and its description contains `words`.
#define EXPECT_REFUSED(call, code, words)                                                                    \
    do {                                                                                                     \
        EXPECT_EQ(call, ZE_RESULT_ERROR_##code);                                                             \
        EXPECT_THAT(lastError(), testing::HasSubstr(words));                                                 \
    } while (false)

inline std::string lastError() {
    const char *description = nullptr;
    CHECK(zeDriverGetLastErrorDescription(zello::currentDriver, &description));
    return description;
}

inline uint64_t usableBytesOf(ze_device_handle_t device) {
    ze_device_usablemem_size_ext_properties_t usable{
        .stype = ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES};
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &usable};
    CHECK(zeDeviceGetProperties(device, &properties));
    return usable.currUsableMemSize;
}

using Extent = std::array<uint32_t, 3>;
using zello::forever;
using zello::Group;

inline constexpr auto asynchronous = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
inline constexpr auto synchronous = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
/// In nanoseconds: long enough for work that was wrongly let through to have run.
inline constexpr uint64_t briefly = 20'000'000;

class DeviceTest : public testing::Test, protected zello::Session {
protected:
    /// Shared memory that starts as `values`, and lasts as long as the test.
    template <class T>
    std::span<T> share(const std::vector<T> &values) {
        const auto &buffer = buffers_.emplace_back(allocate<std::max_align_t>(
            ZE_MEMORY_TYPE_SHARED, values.size() * sizeof(T) / sizeof(std::max_align_t) + 1));
        const std::span<T> memory(reinterpret_cast<T *>(buffer.get()), values.size());
        std::ranges::copy(values, memory.begin());
        return memory;
    }

    template <class T>
    std::span<T> share(size_t count, T value = {}) {
        return share(std::vector<T>(count, value));
    }

    /// Ends the test as skipped, from any depth.
    static void skipIf(bool condition, const char *reason) {
        if (!condition)
            return;
        [&] { GTEST_SKIP() << reason; }();
        throw testing::AssertionException({testing::TestPartResult::kSkip, __FILE__, __LINE__, reason});
    }

    void needKernels() const {
        ze_device_module_properties_t modules{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
        CHECK(zeDeviceGetModuleProperties(device, &modules));
        skipIf(modules.spirvVersionSupported == 0, "the device runs no kernels");
    }

    void needSharing() const {
        ze_driver_ipc_properties_t sharing{.stype = ZE_STRUCTURE_TYPE_DRIVER_IPC_PROPERTIES};
        CHECK(zeDriverGetIpcProperties(driver, &sharing));
        skipIf(sharing.flags == 0, "the driver shares nothing between processes");
    }

    /// From tests/blackbox/kernels. It lasts as long as the test.
    ze_module_handle_t module(const std::string &name, const std::string &flags = "") {
        needKernels();
        const auto known = modules_.find({name, flags});
        return known != modules_.end()
                   ? known->second
                   : modules_.emplace(std::pair(name, flags), createModule(name, flags.c_str()))
                         .first->second;
    }

    /// Launches, and waits.
    void run(ze_kernel_handle_t kernel, Extent size, Extent count) const {
        CHECK(zeKernelSetGroupSize(kernel, size[0], size[1], size[2]));
        const ze_group_count_t groups{count[0], count[1], count[2]};
        CHECK(zeCommandListAppendLaunchKernel(direct, kernel, &groups, nullptr, 0, nullptr));
    }

    void run(ze_kernel_handle_t kernel, size_t items) const {
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, static_cast<uint32_t>(items));
        CHECK(zeCommandListAppendLaunchKernel(direct, kernel, &groups, nullptr, 0, nullptr));
    }

    ze_device_properties_t deviceProperties() const {
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
        CHECK(zeDeviceGetProperties(device, &properties));
        return properties;
    }

    /// A GPU may be an emulated one, so tests give it less work.
    bool isHost() const { return deviceProperties().deviceId == NADIR_HOST_DEVICE_ID; }

    bool isNvidia() const { return deviceProperties().vendorId == 0x10de; }
    /// The others have Nadir's own compiler.
    bool isIntelGpu() const { return !isHost() && !isNvidia(); }

    void needForking() const {
        skipIf(isNvidia(), "CUDA does not work in a process that is forked after it has started");
    }

    /// Whether memory can be mapped in parts, and at several addresses. i915 and CUDA do not allow that.
    bool mapsFreely() const {
        ze_device_readonly_memory_ext_properties_t pages{
            .stype = ZE_STRUCTURE_TYPE_DEVICE_READONLY_MEMORY_EXT_PROPERTIES};
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &pages};
        CHECK(zeDeviceGetProperties(device, &properties));
        return !isNvidia() && pages.readonlyCapability == ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED;
    }

    /// Whether a part of a mapping can be unmapped or protected. Intel's own i915 does not allow that either.
    bool cutsMappings() const {
        std::error_code missing;
        for (const auto &card : std::filesystem::directory_iterator("/sys/class/drm", missing))
            if (!isHost() && std::filesystem::exists(card.path() / "prelim_uapi_version", missing))
                return false;
        return mapsFreely();
    }

    ze_device_compute_properties_t limits() const {
        ze_device_compute_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
        CHECK(zeDeviceGetComputeProperties(device, &properties));
        return properties;
    }

    /// What is appended here has run when the append returns. It is null on a device that takes no work.
    const zello::Owned<ze_command_list_handle_t> direct =
        zello::enumerate(zeDeviceGetCommandQueueGroupProperties, device).empty()
            ? zello::Owned(zeCommandListDestroy)
            : createImmediateList(Group::Compute, synchronous);

private:
    std::vector<zello::Buffer<std::max_align_t>> buffers_;
    std::map<std::pair<std::string, std::string>, zello::Owned<ze_module_handle_t>> modules_;
};

template <class T>
std::vector<T> copyOf(std::span<T> values) {
    return {values.begin(), values.end()};
}
