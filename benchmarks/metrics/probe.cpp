// Records and decodes the first device's streams of counters, as files NAME.raw in a folder.

#include "zello_profiler.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <thread>

namespace {

using namespace std::chrono_literals;
using Path = std::filesystem::path;
using zello::MetricGroup;

constexpr const char *usage = R"(usage: metrics_probe record|decode|time FOLDER
  record  writes a few reports of each group
  decode  prints a line for each value: its group, row, metric and value
  time    decodes 20 million reports of each file, and prints its group, the reports a second,
          and the peak of resident memory in KiB after a hundredth of them and after all
)";

zello::RawData contentsOf(const Path &file) {
    zello::RawData raw(file_size(file));
    std::ifstream(file, std::ios::binary).read(reinterpret_cast<char *>(raw.data()), std::ssize(raw));
    return raw;
}

void record(const zello::Session &session, const MetricGroup &group, const Path &file) {
    zello::Streamer streamer(session, group, 100us);
    zello::RawData raw;
    while (raw.empty()) {
        std::this_thread::sleep_for(3ms);
        raw = streamer.read();
    }
    std::ofstream(file, std::ios::binary).write(reinterpret_cast<const char *>(raw.data()), std::ssize(raw));
}

void decode(const MetricGroup &group, const zello::RawData &raw) {
    const std::vector<zello::Rows> sets = group.calculate(raw);
    for (size_t row = 0; row < sets.at(0).size(); ++row)
        for (const auto &[metric, value] : sets[0][row])
            fmt::print("{} {} {} {:f}\n", group.properties.name, row, metric, value);
}

long peakKibibytes() {
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    return used.ru_maxrss;
}

void timeDecoding(const MetricGroup &group, const zello::RawData &raw) {
    constexpr uint64_t wanted = 20'000'000;
    uint32_t count = 0;
    const auto calculate = [&](zet_typed_value_t *values) {
        CHECK(zetMetricGroupCalculateMetricValues(group.handle,
                                                  ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES, raw.size(),
                                                  raw.data(), &count, values));
    };
    calculate(nullptr);
    zello::require(count != 0, "reports in the file");
    std::vector<zet_typed_value_t> values(count);
    long early = 0;
    uint64_t reports = 0;
    const auto start = std::chrono::steady_clock::now();
    for (; reports < wanted; reports += count / group.metrics.size()) {
        calculate(values.data());
        if (early == 0 && reports >= wanted / 100)
            early = peakKibibytes();
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    fmt::print("{} {:.0f} {} {}\n", group.properties.name, static_cast<double>(reports) / taken.count(),
               early, peakKibibytes());
}

} // namespace

int main(int count, char **arguments) try {
    const std::string_view verb = count == 3 ? arguments[1] : "";
    if (verb != "record" && verb != "decode" && verb != "time") {
        std::fputs(usage, stderr);
        return 2;
    }
    const zello::Session session;
    CHECK(zetDeviceEnableMetricsExp(session.device));
    for (auto *handle : zello::enumerate(zetMetricGroupGet, session.device)) {
        const MetricGroup group(handle);
        const Path file = Path(arguments[2]) / fmt::format("{}.raw", group.properties.name);
        if (group.properties.samplingType != zello::timeBased || group.samplesAddresses())
            continue;
        if (verb == "record")
            record(session, group, file);
        else if (exists(file))
            (verb == "decode" ? decode : timeDecoding)(group, contentsOf(file));
    }
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
