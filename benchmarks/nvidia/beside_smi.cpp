// Prints what Sysman and nvidia-smi say of the first GPU, idle and under load. It changes no setting.

#include "zello_common.h"

#include <fmt/format.h>
#include <level_zero/zes_api.h>

#include <array>
#include <thread>

namespace {

using namespace std::chrono_literals;

struct Reading {
    /// nvidia-smi's.
    const char *name;
    double value;
};

std::vector<std::string> askSmi(const std::vector<Reading> &readings) {
    std::string command = "nvidia-smi --id=0 --format=csv,noheader,nounits --query-gpu=";
    for (const Reading &reading : readings)
        command.append(reading.name).append(&reading != &readings.back() ? "," : "");
    // NOLINTNEXTLINE(bugprone-command-processor): all of the command is ours.
    const std::unique_ptr<FILE, int (*)(FILE *)> output(popen(command.c_str(), "r"), pclose);
    std::array<char, 1024> line{};
    zello::require(output && std::fgets(line.data(), line.size(), output.get()) != nullptr,
                   "an answer from nvidia-smi");
    std::vector<std::string> values;
    std::istringstream stream(line.data());
    for (std::string value; stream >> value;)
        values.push_back(value.substr(0, value.find(',')));
    zello::require(values.size() == readings.size(),
                   std::string("a value for each name, not ") + line.data());
    return values;
}

template <class Value, class Handle>
Value get(ze_result_t (*getter)(Handle, Value *), Handle handle) {
    Value value{};
    CHECK(getter(handle, &value));
    return value;
}

/// It takes two seconds, over which power and activity are averaged.
std::vector<Reading> askSysman(zes_device_handle_t device) {
    auto *power = zello::enumerate(zesDeviceEnumPowerDomains, device).at(0);
    auto *engine = zello::enumerate(zesDeviceEnumEngineGroups, device).at(0);
    const auto energy = get(zesPowerGetEnergyCounter, power);
    const auto activity = get(zesEngineGetActivity, engine);
    std::this_thread::sleep_for(2s);
    const auto laterEnergy = get(zesPowerGetEnergyCounter, power);
    const auto laterActivity = get(zesEngineGetActivity, engine);
    const auto ratio = [](auto amount, auto time) {
        return static_cast<double>(amount) / static_cast<double>(time);
    };

    const auto memory = get(zesMemoryGetState, zello::enumerate(zesDeviceEnumMemoryModules, device).at(0));
    const auto clocks = zello::enumerate(zesDeviceEnumFrequencyDomains, device);
    const auto link = get(zesDevicePciGetState, device).speed;
    std::vector<Reading> readings{
        {"power.draw", ratio(laterEnergy.energy - energy.energy, laterEnergy.timestamp - energy.timestamp)},
        {"power.limit", zello::enumerate(zesPowerGetLimitsExt, power).at(0).limit / 1e3},
        {"utilization.gpu", 100 * ratio(laterActivity.activeTime - activity.activeTime,
                                        laterActivity.timestamp - activity.timestamp)},
        {"memory.used", ratio(memory.size - memory.free, 1 << 20)},
        {"memory.free", ratio(memory.free, 1 << 20)},
        {"clocks.sm", get(zesFrequencyGetState, clocks.at(0)).actual},
        {"clocks.max.sm", get(zesFrequencyGetProperties, clocks.at(0)).max},
        {"clocks.mem", get(zesFrequencyGetState, clocks.at(1)).actual},
        {"pcie.link.gen.current", static_cast<double>(link.gen)},
        {"pcie.link.width.current", static_cast<double>(link.width)}};
    for (auto *sensor : zello::enumerate(zesDeviceEnumTemperatureSensors, device))
        readings.push_back({get(zesTemperatureGetProperties, sensor).type == ZES_TEMP_SENSORS_GPU
                                ? "temperature.gpu"
                                : "temperature.memory",
                            get(zesTemperatureGetState, sensor)});
    for (auto *set : zello::enumerate(zesDeviceEnumRasErrorSets, device)) {
        Reading &total =
            readings.emplace_back(Reading{get(zesRasGetProperties, set).type == ZES_RAS_ERROR_TYPE_CORRECTABLE
                                              ? "ecc.errors.corrected.volatile.total"
                                              : "ecc.errors.uncorrected.volatile.total",
                                          0});
        for (const zes_ras_state_exp_t &state : zello::enumerate(zesRasGetStateExp, set))
            total.value += static_cast<double>(state.errorCounter);
    }
    return readings;
}

/// Keeps the multiprocessors busy, with 1 GiB allocated, until it is stopped.
void load(const std::stop_token &stop, const zello::Session &session) {
    constexpr int n = 8192;
    constexpr size_t elements = size_t{n} * n;
    const auto memory = session.allocate<float>(ZE_MEMORY_TYPE_DEVICE, 4 * elements);
    const auto module = session.createModule("suite");
    const auto kernel = zello::createKernel(module, "sgemm", memory.get(), memory.get() + elements,
                                            memory.get() + 2 * elements, n);
    CHECK(zeKernelSetGroupSize(kernel, 16, 16, 1));
    const ze_group_count_t groups{n / 16, n / 16, 1};
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    while (!stop.stop_requested())
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
}

} // namespace

int main() try {
    CHECK(zesInit(0));
    const zello::Session session;
    std::this_thread::sleep_for(3s); // Opening the GPU wakes it.
    const std::vector<Reading> idle = askSysman(session.device);
    const std::vector<std::string> idleSmi = askSmi(idle);
    const std::jthread loader(load, std::cref(session));
    std::this_thread::sleep_for(3s);
    const std::vector<Reading> busy = askSysman(session.device);
    const std::vector<std::string> busySmi = askSmi(busy);
    fmt::print("| Reading | Idle: Sysman | nvidia-smi | Under load: Sysman | nvidia-smi "
               "|\n|---|---:|---:|---:|---:|\n");
    for (size_t i = 0; i < idle.size(); ++i)
        fmt::print("| `{}` | {:.0f} | {} | {:.0f} | {} |\n", idle[i].name, idle[i].value, idleSmi[i],
                   busy[i].value, busySmi[i]);
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
