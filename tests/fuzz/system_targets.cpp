// The text of /sys, /proc and the environment, and PMT's bytes.

#include "compiler/build_flags.h"
#include "compiler/ocloc_options.h"
#include "compiler/options.h"
#include "core/hierarchy.h"
#include "devices/host/backend.h"
#include "devices/host/sysman/monitor.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "fuzz/targets.h"
#include "os_interface/linux/cgroup.h"

#include <cstring>
#include <fstream>

namespace nadir::fuzz {
namespace {

using Named = std::pair<const char *, std::string_view>;

constexpr auto systemFiles = std::to_array<Named>({
    {"proc/stat", "cpu  9 9 9 9 9 9 9\ncpu0 1 2 3 500 60 4 5 7\ncpu1 90 0 0 0 0 0 0\n"},
    {"proc/self/cgroup", "0::/job\n"},
    {"sys/fs/cgroup/job/cpu.max", "150000 100000\n"},
    {"sys/fs/cgroup/job/memory.max", "1000000\n"},
    {"sys/fs/cgroup/job/memory.current", "5000\n"},
    {"sys/fs/cgroup/job/memory.stat", "anon 5\ninactive_file 100\n"},
    {"sys/devices/system/node/node0/cpulist", "0-3,8\n"},
    {"sys/devices/system/cpu/cpu0/cache/index3/shared_cpu_list", "0-1\n"},
    {"sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0,1\n"},
    {"sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_min_freq", "400000\n"},
    {"sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", "4700000\n"},
    {"sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "1000000\n"},
    {"sys/class/hwmon/hwmon0/name", "coretemp\n"},
    {"sys/class/hwmon/hwmon0/temp1_label", "Package id 0\n"},
    {"sys/class/hwmon/hwmon0/temp1_input", "61000\n"},
    {"sys/class/powercap/intel-rapl:0/name", "package-0\n"},
    {"sys/class/powercap/intel-rapl:0/max_energy_range_uj", "1000\n"},
    {"sys/class/powercap/intel-rapl:0/energy_uj", "900\n"},
});

void readMachine(size_t changed, std::string_view contents) {
    static const os::WorkFolder folder;
    const std::filesystem::path &root = folder.path();
    const auto write = [&](size_t file, std::string_view bytes) {
        create_directories((root / systemFiles.at(file).first).parent_path());
        std::ofstream(root / systemFiles.at(file).first, std::ios::binary) << bytes;
    };
    static size_t last = SIZE_MAX;
    for (size_t file = 0; file < systemFiles.size(); ++file)
        if (last == SIZE_MAX || last == file)
            write(file, systemFiles[file].second);
    write(last = changed, contents);

    const std::vector<unsigned> cpus{0, 1};
    os::readCpuQuota(root);
    os::SystemMemory memory{.physicalBytes = 1 << 30, .usableBytes = 1 << 30, .availableBytes = 1 << 29};
    os::applyMemoryLimits(root, memory);
    expect(host::divide(os::locateCpus(cpus, root), {}).cpus() == cpus, "every CPU has one place");
    const auto monitor = host::makeMonitor({.cpus = {0}}, root);
    for (const auto &engine : monitor->findEngines())
        engine->activity();
    for (const auto &clock : monitor->findFrequencies())
        clock->state();
    for (const auto &sensor : monitor->findTemperatures())
        sensor->celsius();
    for (const auto &domain : monitor->findPower())
        domain->energy();
}

void readClient(std::string_view fdinfo) {
    const os::DrmClient client = os::parseDrmClient(fdinfo);
    const intel::Hardware hardware{.timestampHz = 19'200'000};
    for (const intel::KernelDriver *kernel : {&intel::i915Driver(), &intel::xeDriver()})
        for (size_t kind = 0; kind < intel::engineClasses; ++kind)
            expect(kernel->busySeconds(client, static_cast<intel::EngineClass>(kind), hardware) >= 0,
                   "time is not negative");
}

/// A GUID, then the region.
void readTelemetry(std::string_view input) {
    uint32_t guid = 0;
    input.remove_prefix(input.copy(reinterpret_cast<char *>(&guid), sizeof guid));
    const intel::TelemetryLayout layout = intel::findTelemetryLayout(guid).value_or(intel::TelemetryLayout{});
    const intel::TelemetrySample sample{std::string(input)};
    for (const intel::TelemetryTemperature &sensor : layout.temperatures)
        sample.at(sensor.offset, 1);
    for (const auto *sum : {&layout.memoryReadBytes, &layout.memoryWrittenBytes, &layout.pciSentBytes})
        for (const intel::TelemetryCounter &counter : *sum)
            sample.at(counter.high.value_or(counter.low));
}

void readSystemText(std::string_view input) {
    if (const size_t file = choose(input, systemFiles.size() + 2); file < systemFiles.size())
        readMachine(file, input);
    else if (file == systemFiles.size())
        readClient(input);
    else
        readTelemetry(input);
}

std::vector<std::string> soundSystemText() {
    std::vector<std::string> seeds;
    seeds.reserve(std::size(systemFiles));
    for (const auto &[name, contents] : systemFiles)
        seeds.push_back(chosen(seeds.size(), contents));
    seeds.push_back(chosen(seeds.size(),
                           "drm-client-id:\t4\ndrm-pdev:\t0000:03:00.0\ndrm-total-vram0:\t8 MiB\n"
                           "drm-cycles-ccs:\t5\ndrm-total-cycles-ccs:\t9\ndrm-engine-copy:\t7 ns\n"));
    seeds.push_back(chosen(seeds.size(), "\x10\x82\x2f\x5e" + std::string(4000, 1)));
    return seeds;
}

constexpr auto variables = std::to_array<Named>({
    {"NADIR_BACKENDS", "host, intel"},
    {"NADIR_LOG", "info"},
    {"NADIR_BUILD_TIMEOUT", "600"},
    {"NADIR_CACHE_SIZE", "1.5 GiB"},
    {"NADIR_KMD_ESCAPE_CODE", "0x1f"},
    {"NADIR_HOST_PARTITION", "2x2"},
    {"NADIR_BUILD_FLAGS", "-ze-opt-level 2,-nadir-one-lane -g -cl-mad-enable"},
    {"XDG_DATA_DIRS", "/usr/share:relative"},
    {"ZE_FLAT_DEVICE_HIERARCHY", "combined"},
    {"ZE_AFFINITY_MASK", "0.1.0, 0.0"},
    {"ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"},
});

void readSetting(std::string_view input) {
    const std::string_view variable = variables.at(choose(input, variables.size())).first;
    const Settings settings =
        Settings::read([&](const char *name) { return std::string(name == variable ? input : ""); });
    setLogLevel(LogLevel::Off);
    host::parsePartition(settings.hostPartition);
    compiler::Options().read(settings.buildFlags);
    compiler::OclocOptions options;
    options.read(settings.buildFlags);
    const std::string spelled = options.withoutOptimization().spell();
    expect(spelled.find_first_of("/;$\"") == std::string::npos &&
               std::ranges::count(spelled, '\'') == std::ranges::count(compiler::privateArraysOption, '\''),
           "ocloc gets only Nadir's own words");

    static const Settings divided{.hostPartition = "2x2"};
    static backend::Backend *const host = host::openBackend(divided).release();
    expect(!core::Hierarchy(settings, std::span(&host, 1)).roots(*host).empty(), "a device is left");
}

std::vector<std::string> soundSettings() {
    std::vector<std::string> seeds;
    seeds.reserve(std::size(variables));
    for (const auto &[name, value] : variables)
        seeds.push_back(chosen(seeds.size(), value));
    return seeds;
}

} // namespace

std::vector<Target> systemTargets() {
    return {{"system", readSystemText, soundSystemText}, {"settings", readSetting, soundSettings}};
}

} // namespace nadir::fuzz
