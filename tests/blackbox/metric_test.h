#pragma once

#include "blackbox/device_test.h"
#include "zello_profiler.h"

#include <thread>

using zello::MetricGroup;
using zello::RawData;
using zello::Rows;
using zello::sumOf;

inline constexpr auto metricValues = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;

/// From the test's own folder of fixtures.
inline RawData storedData(const std::string &name) {
    std::ifstream file(METRIC_FIXTURES "/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

/// Turns metrics on for a test, and requires that it leaves nothing in use. Where the machine forbids metrics
/// or lacks what they need, the test is skipped with the driver's reason. A group that should be there fails
/// it.
class MetricTest : public DeviceTest {
protected:
    void SetUp() override {
        CHECK(zetDeviceEnableMetricsExp(device));
        try {
            const auto group = zello::findGroup(device, [&](const MetricGroup &each) { return suits(each); });
            if (!group) {
                ASSERT_TRUE(mayLackGroup()) << "the device's metric group is missing";
                GTEST_SKIP() << "the device has no such metric group";
            }
            const zello::Streamer trial(*this, *group, std::chrono::milliseconds(1));
        } catch (const std::runtime_error &error) {
            ASSERT_THAT(error.what(),
                        testing::ContainsRegex(isHost()     ? "need perf_event_open"
                                               : isNvidia() ? "the device has no|libcupti|only root sample"
                                               : mayLackGroup() ? "_paranoid|no OA metric sets"
                                                                : "_paranoid"));
            GTEST_SKIP() << error.what();
        }
    }

    void TearDown() override { EXPECT_EQ(zetDeviceDisableMetricsExp(devices.front()), ZE_RESULT_SUCCESS); }

    virtual bool suits(const MetricGroup &group) const {
        return !group.samplesAddresses() && group.properties.samplingType == zello::timeBased;
    }

    /// The host has all of its groups everywhere, and an Intel GPU has its counters once it is given the
    /// sets.
    virtual bool mayLackGroup() const {
        const char *sets = std::getenv("NADIR_METRICS_DIR");
        return isNvidia() || (isIntelGpu() && (sets == nullptr || !std::filesystem::exists(sets)));
    }

    MetricGroup counters(zet_metric_group_sampling_type_flag_t sampling) const {
        return required(zello::findCounters(device, sampling));
    }
    MetricGroup addresses() const {
        return required(zello::findGroup(device, std::mem_fn(&MetricGroup::samplesAddresses)));
    }

    /// A kernel of busy.cl.
    void appendWork(ze_command_list_handle_t list, uint32_t rounds, const char *name = "first") {
        const uint32_t items = isIntelGpu() ? 256 : 4096;
        const auto kernel = zello::createKernel(module("busy"), name, share<uint32_t>(items).data(), rounds);
        CHECK(zeKernelSetGroupSize(kernel, 64, 1, 1));
        const ze_group_count_t groups{items / 64, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }

    /// What a streamer has once a GPU has handed over all that has happened so far.
    RawData readAll(zello::Streamer &streamer) const {
        std::this_thread::sleep_for(std::chrono::milliseconds(isNvidia() ? 300 : 30));
        return streamer.read();
    }

    /// Empty if the address is not in busy.cl.
    std::optional<nadir_code_location_t> locate(long double address) {
        nadir_pfnModuleLocateAddress_t function = nullptr;
        CHECK(zeDriverGetExtensionFunctionAddress(driver, NADIR_MODULE_LOCATE_ADDRESS_NAME,
                                                  reinterpret_cast<void **>(&function)));
        nadir_code_location_t location{};
        const ze_result_t result = function(module("busy"), static_cast<uint64_t>(address), &location);
        EXPECT_THAT(result, testing::AnyOf(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_NOT_AVAILABLE));
        return result == ZE_RESULT_SUCCESS ? std::optional(location) : std::nullopt;
    }

    static RawData exportOf(const MetricGroup &group, const RawData &raw) {
        size_t size = 0;
        CHECK(zetMetricGroupGetExportDataExp(group.handle, raw.data(), raw.size(), &size, nullptr));
        RawData exported(size);
        CHECK(zetMetricGroupGetExportDataExp(group.handle, raw.data(), raw.size(), &size, exported.data()));
        return exported;
    }

    std::vector<Rows> calculateExport(const MetricGroup &names, const RawData &exported,
                                      uint32_t skip = 0) const {
        zet_metric_calculate_exp_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_CALCULATE_EXP_DESC,
                                             .rawReportSkipCount = skip};
        return names.tabulate([&](auto... results) {
            return zetMetricGroupCalculateMetricExportDataExp(driver, metricValues, exported.size(),
                                                              exported.data(), &desc, results...);
        });
    }

private:
    static MetricGroup required(const std::optional<MetricGroup> &group) {
        if (!group)
            throw std::runtime_error("the device lacks the metric group");
        return *group;
    }
};
