// The self-test. It runs in a process of its own, whose end frees what it creates.

#include "base/error.h"
#include "cli/doctor/finding.h"
#include "cli/installation.h"
#include "cli/terminal.h"
#include "cli/top/card.h"
#include "os_interface/clock.h"
#include "os_interface/files.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace nadir::cli {
namespace {

class SelfTest {
public:
    SelfTest(const Device &device, const Report &report)
        : device_(device), report_(report), subject_(text("Device {}", device.number)) {}

    void run() {
        try {
            const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
            must(ZE(zeContextCreate)(device_.driver, &desc, &context_));
            const auto start = os::Clock::now();
            computeSquares();
            const std::chrono::duration<double, std::nano> taken = os::Clock::now() - start;
            say(Finding::Level::Ok, text("{} built and ran a test kernel in {}", device_.properties.name,
                                         describeTime(taken.count())));
        } catch (const Error &error) {
            explainFailure(error);
        }
        tryMetrics();
        trySensors();
    }

private:
    void must(ze_result_t result) const { check(result, device_.driver); }
    void say(Finding::Level level, const std::string &sentence, const std::string &remedy = "") const {
        report_({level, subject_, sentence, remedy});
    }

    ze_kernel_handle_t buildKernel() const {
        const std::string spirv = os::readFile(privateFolder() / "self-test.spv");
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data())};
        ze_module_handle_t module = nullptr;
        must(ZE(zeModuleCreate)(context_, device_.handle, &desc, &module, nullptr));
        const ze_kernel_desc_t named{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "squares"};
        ze_kernel_handle_t kernel = nullptr;
        must(ZE(zeKernelCreate)(module, &named, &kernel));
        return kernel;
    }

    void computeSquares() const {
        constexpr uint32_t groupSize = 64;
        constexpr ze_group_count_t groups{16, 1, 1};
        std::vector<uint32_t> results(size_t{groupSize} * groups.groupCountX);
        const size_t bytes = std::span(results).size_bytes();
        ze_kernel_handle_t kernel = buildKernel();
        const ze_device_mem_alloc_desc_t memory{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
        void *numbers = nullptr;
        must(ZE(zeMemAllocDevice)(context_, &memory, bytes, 0, device_.handle, &numbers));
        must(ZE(zeKernelSetGroupSize)(kernel, groupSize, 1, 1));
        must(ZE(zeKernelSetArgumentValue)(kernel, 0, sizeof numbers, &numbers));
        const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
        ze_command_list_handle_t list = nullptr;
        must(ZE(zeCommandListCreateImmediate)(context_, device_.handle, &queue, &list));
        must(ZE(zeCommandListAppendLaunchKernel)(list, kernel, &groups, nullptr, 0, nullptr));
        must(ZE(zeCommandListAppendMemoryCopy)(list, results.data(), numbers, bytes, nullptr, 0, nullptr));
        for (uint32_t i = 0; i < results.size(); ++i)
            if (results[i] != i * i)
                fail(ZE_RESULT_ERROR_UNKNOWN, "a kernel gave {} for the square of {}", results[i], i);
    }

    void explainFailure(const Error &error) const {
        const std::string sentence = text("{} runs no kernels: {}", device_.properties.name, error.what());
        switch (error.code()) {
        case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
            return say(Finding::Level::Note, sentence, "nadir run --device host -- PROGRAM");
        case ZE_RESULT_ERROR_UNSUPPORTED_VERSION:
            return say(Finding::Level::Problem, sentence,
                       "nadir run --device host -- PROGRAM    # until a newer Nadir knows the GPU");
        case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
            return say(Finding::Level::Problem, sentence,
                       backendOf(device_) == "intel"
                           ? "sudo apt install intel-ocloc libigc2    # on Debian 12, from Intel's packages"
                           : "sudo apt reinstall nadir libllvm19    # or unpack Nadir again");
        case ZE_RESULT_ERROR_DEVICE_LOST:
            return say(Finding::Level::Problem, sentence, "sudo dmesg | tail    # a reboot resets the GPU");
        default:
            return say(Finding::Level::Problem, sentence);
        }
    }

    void openStreamer(zet_metric_group_handle_t group) const {
        must(ZE(zetContextActivateMetricGroups)(context_, device_.handle, 1, &group));
        zet_metric_streamer_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
                                        .notifyEveryNReports = 1024,
                                        .samplingPeriod = 1'000'000};
        zet_metric_streamer_handle_t streamer = nullptr;
        must(ZE(zetMetricStreamerOpen)(context_, device_.handle, group, &desc, nullptr, &streamer));
        must(ZE(zetMetricStreamerClose)(streamer));
    }

    /// One group of each domain.
    void tryMetrics() const try {
        uint32_t count = 0;
        must(ZE(zetMetricGroupGet)(device_.handle, &count, nullptr));
        std::map<uint32_t, std::string> tried;
        for (auto *group : listOf(ZE(zetMetricGroupGet), device_.handle)) {
            zet_metric_group_properties_t properties{.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES};
            must(ZE(zetMetricGroupGetProperties)(group, &properties));
            if ((properties.samplingType & ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED) == 0 ||
                !tried.emplace(properties.domain, properties.name).second)
                continue;
            openStreamer(group);
            say(Finding::Level::Ok, text("The metric group {} opens", properties.name));
        }
    } catch (const Error &error) {
        say(Finding::Level::Note, text("Profiles will lack counters or hot lines: {}", error.what()));
    }

    void trySensors() const {
        std::set<std::string> refused;
        for (Card &card : Card::findAll())
            if (const CardState state = card.poll(); state.uuid == describeUuid(device_.properties.uuid.id))
                for (const Reading &reading : state.readings)
                    if (state.overall(reading.quantity).remark ==
                        describeResult(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS))
                        refused.insert(lowercase(wordsFor(reading.quantity).label));
        if (!refused.empty())
            say(Finding::Level::Note, text("Some readings need privileges: {}.", fmt::join(refused, ", ")),
                "sudo nadir top");
    }

    const Device &device_;
    const Report &report_;
    const std::string subject_;
    ze_context_handle_t context_ = nullptr;
};

} // namespace

void examineDevice(const Device &device, const Report &report) {
    SelfTest(device, report).run();
}

} // namespace nadir::cli
