#include "devices/nvidia/sysman/monitor.h"

#include "base/log.h"
#include "common/sysman/pci_speed.h"
#include "devices/nvidia/sysman/card.h"
#include "os_interface/clock.h"

namespace nadir::nvidia {
namespace {

struct CardMemory final : CardSensor<backend::MemorySensor> {
    using CardSensor::CardSensor;

    zes_mem_state_t state() override {
        const auto memory = card.read<Nvml::Memory>(nvml().memory);
        return {
            .health = ZES_MEM_HEALTH_UNKNOWN, .free = memory.free, .size = memory.total - memory.reserved};
    }
};

struct CardThermometer final : CardSensor<backend::TemperatureSensor> {
    using CardSensor::CardSensor;

    double celsius() override {
        if (properties().type == ZES_TEMP_SENSORS_GPU)
            return card.read(nvml().celsius, 0);
        Nvml::Field field{Nvml::Field::memoryCelsius};
        nvml().fields(card.handle, 1, &field);
        nvml().fields.check(field.result);
        return static_cast<unsigned>(field.value);
    }
};

/// Empty if it is not known.
template <class Query>
std::string textOf(Card card, const Query &query) {
    std::array<char, 96> words{};
    return query.attempt(card.handle, words.data(), words.size() - 1) == 0 ? words.data() : "";
}

struct CardBios final : CardSensor<backend::Firmware> {
    using CardSensor::CardSensor;
    std::string version() override { return textOf(card, nvml().biosVersion); }
};

/// NVML has only the share of its latest period in which a kernel ran. That counts for the time since the
/// last reading.
struct CardActivity final : CardSensor<backend::EngineSensor> {
    using CardSensor::CardSensor;

    zes_engine_stats_t activity() override {
        const std::lock_guard lock(mutex);
        const uint64_t percent = card.read<std::array<unsigned, 2>>(nvml().percentBusy)[0];
        const uint64_t now = os::microsecondsNow();
        return last = {last.activeTime + (now - last.timestamp) * percent / 100, now};
    }

    std::mutex mutex;
    zes_engine_stats_t last{0, os::microsecondsNow()};
};

struct CardLink final : CardSensor<backend::PciLink> {
    using CardSensor::CardSensor;

    zes_pci_state_t state() override {
        return {.status = ZES_PCI_LINK_STATUS_UNKNOWN,
                .speed = backend::pciSpeedOf(card.known(nvml().generation), card.known(nvml().lanes))};
    }
    std::vector<zes_pci_bar_properties_1_2_t> bars() override { backend::failLacking("list of its BARs"); }
    bool isDowngraded() override { backend::failLacking("way to learn whether its link is downgraded"); }
    zes_pci_stats_t statistics() override {
        return {.timestamp = os::microsecondsNow(),
                .replayCounter = card.read(nvml().replays),
                .speed = state().speed};
    }
};

zes_device_ecc_state_t eccStateOf(int mode) {
    return mode != 0 ? ZES_DEVICE_ECC_STATE_ENABLED : ZES_DEVICE_ECC_STATE_DISABLED;
}

class NvmlMonitor final : public backend::Monitor {
public:
    explicit NvmlMonitor(const ze_device_uuid_t &uuid) : card_(uuid) {}

    backend::Nameplate nameplate() override {
        return {.vendor = "NVIDIA Corporation",
                .model = textOf(card_, nvml().name),
                .serialNumber = textOf(card_, nvml().serial),
                .boardNumber = textOf(card_, nvml().board)};
    }

    zes_device_ecc_state_t ecc() override {
        int now = 0;
        return card_.probe<int>(nvml().eccMode, &now) ? eccStateOf(now) : ZES_DEVICE_ECC_STATE_UNAVAILABLE;
    }

    std::optional<zes_device_ecc_state_t> pendingEcc() override {
        int now = 0;
        const auto pending = card_.probe<int>(nvml().eccMode, &now);
        return pending ? std::optional(eccStateOf(*pending)) : std::nullopt;
    }

    void setEcc(bool enabled) override { nvml().setEccMode(card_.handle, enabled ? 1 : 0); }

    std::vector<zes_process_state_t> processes() override {
        std::vector<Nvml::Process> found;
        unsigned count = 0;
        int result = Nvml::tooSmall;
        while (result == Nvml::tooSmall) {
            found.resize(count += 16);
            result = nvml().processes.attempt(card_.handle, &count, found.data());
        }
        nvml().processes.check(result);
        std::vector<zes_process_state_t> processes;
        for (const Nvml::Process &process : std::span(found).first(count))
            processes.push_back({.processId = process.id,
                                 .memSize = process.bytes != UINT64_MAX ? process.bytes : 0,
                                 .engines = ZES_ENGINE_TYPE_FLAG_COMPUTE});
        return processes;
    }

    std::unique_ptr<backend::PciLink> findPciLink() override {
        const auto pci = card_.read<Nvml::Pci>(nvml().pci);
        return std::make_unique<CardLink>(
            card_, zes_pci_properties_t{.address = {pci.domain, pci.bus, pci.device, 0},
                                        .maxSpeed = backend::pciSpeedOf(card_.known(nvml().mostGeneration),
                                                                        card_.known(nvml().mostLanes)),
                                        .haveReplayCounters = card_.probe(nvml().replays).has_value()});
    }

    backend::Sensors<backend::MemorySensor> findMemory() override {
        const auto memory = card_.probe<Nvml::Memory>(nvml().memory);
        // NVML does not name the type, and only stacked memory has so wide a bus.
        const int32_t width = card_.known(nvml().busWidth);
        return oneSensor<CardMemory>(card_, memory.has_value(),
                                     {.type = width >= 2048 ? ZES_MEM_TYPE_HBM : ZES_MEM_TYPE_DDR,
                                      .location = ZES_MEM_LOC_DEVICE,
                                      .physicalSize = memory ? memory->total : 0,
                                      .busWidth = width,
                                      .numChannels = -1});
    }

    backend::Sensors<backend::PowerSensor> findPower() override { return findPowerOf(card_); }
    backend::Sensors<backend::FrequencySensor> findFrequencies() override { return findFrequenciesOf(card_); }
    backend::Sensors<backend::ErrorCounters> findErrorCounters() override {
        return findErrorCountersOf(card_);
    }

    backend::Sensors<backend::Firmware> findFirmware() override {
        return oneSensor<CardBios>(card_, !textOf(card_, nvml().biosVersion).empty(), {.name = "VBIOS"});
    }

    backend::Sensors<backend::TemperatureSensor> findTemperatures() override {
        constexpr int shutdown = 0, memoryLimit = 2;
        const auto limit = [&](int which) {
            return static_cast<double>(card_.probe(nvml().celsiusLimit, which).value_or(0));
        };
        auto sensors =
            oneSensor<CardThermometer>(card_, card_.probe(nvml().celsius, 0).has_value(),
                                       {.type = ZES_TEMP_SENSORS_GPU, .maxTemperature = limit(shutdown)});
        // Some cards without that sensor give 0.
        if (Nvml::Field field{Nvml::Field::memoryCelsius};
            nvml().fields.attempt(card_.handle, 1, &field) == 0 && field.result == 0 &&
            static_cast<unsigned>(field.value) != 0)
            sensors.push_back(std::make_unique<CardThermometer>(
                card_, zes_temp_properties_t{.type = ZES_TEMP_SENSORS_MEMORY,
                                             .maxTemperature = limit(memoryLimit)}));
        return sensors;
    }

    backend::Sensors<backend::EngineSensor> findEngines() override {
        return oneSensor<CardActivity>(card_,
                                       card_.probe<std::array<unsigned, 2>>(nvml().percentBusy).has_value(),
                                       {.type = ZES_ENGINE_GROUP_COMPUTE_ALL});
    }

private:
    const Card card_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(const ze_device_uuid_t &uuid) {
    return std::make_unique<NvmlMonitor>(uuid);
}

uint32_t findDeviceId(const ze_device_uuid_t &uuid) try {
    return Card(uuid).read<Nvml::Pci>(nvml().pci).deviceAndVendor >> 16;
} catch (const Error &error) {
    log(LogLevel::Info, error.what());
    return 0;
}

uint64_t readFreeBytes(const ze_device_uuid_t &uuid) {
    return Card(uuid).read<Nvml::Memory>(nvml().memory).free;
}

} // namespace nadir::nvidia
