// Finds the instructions and source lines in which a kernel spends its time.

#include "zello_profiler.h"

#include <nadir/nadir.h>

#include <thread>

namespace {

using namespace std::chrono_literals;

/// Keeps the device busy for a while, and returns the samples.
zello::RawData profile(const zello::Session &session, const zello::MetricGroup &group,
                       ze_module_handle_t module) {
    constexpr uint32_t items = 1 << 14;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, items);
    const auto kernel = zello::createKernel(module, "collatz", steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);

    zello::Streamer streamer(session, group, 100us);
    for (const auto end = std::chrono::steady_clock::now() + 200ms; std::chrono::steady_clock::now() < end;)
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    std::this_thread::sleep_for(20ms); // A GPU hands its samples over a little late.
    return streamer.read();
}

/// `Active`, and on a GPU each reason for a stall.
long double samplesIn(const zello::Row &row) {
    long double samples = 0;
    for (const auto &[metric, value] : row)
        samples += metric == "IP" ? 0 : value;
    return samples;
}

void sample(const zello::Options &options) {
    setenv("ZET_ENABLE_METRICS", "1", 1);
    const zello::Session session;
    const auto group = zello::findGroup(session.device, std::mem_fn(&zello::MetricGroup::samplesAddresses));
    if (!group)
        throw std::runtime_error("the device has no metric group that samples addresses");
    nadir_pfnModuleLocateAddress_t locate = nullptr;
    CHECK(zeDriverGetExtensionFunctionAddress(session.driver, NADIR_MODULE_LOCATE_ADDRESS_NAME,
                                              reinterpret_cast<void **>(&locate)));
    const auto module = session.createModule("samples_with_lines", "-g");

    long double total = 0;
    int number = 0;
    for (zello::Rows &rows : group->calculate(profile(session, *group, module))) {
        std::ranges::sort(rows, std::greater(), samplesIn);
        if (options.verbose)
            std::printf("Set %d: %zu addresses\n", number++, rows.size());
        for (const zello::Row &row : std::span(rows).first(std::min<size_t>(rows.size(), 10))) {
            nadir_code_location_t location{};
            if (locate(module, static_cast<uint64_t>(row.at("IP")), &location) != ZE_RESULT_SUCCESS)
                continue; // A GPU also samples the kernels of other programs.
            total += samplesIn(row);
            if (!options.verbose)
                continue;
            std::cout << std::setw(8) << samplesIn(row) << "  " << location.function << '+'
                      << location.offset;
            if (location.line != 0)
                std::cout << "  " << std::filesystem::path(location.file).filename().string() << ':'
                          << location.line;
            for (const auto &[metric, value] : row)
                if (metric != "IP" && value != 0)
                    std::cout << "  " << metric << ' ' << value;
            std::cout << '\n';
        }
    }
    zello::require(total > 0, "samples in the kernel");
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
