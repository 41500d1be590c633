#include "devices/nvidia/monitor.h"

#include "backend/pci_speed.h"
#include "backend/rising_counter.h"
#include "base/lazy.h"
#include "base/log.h"
#include "devices/nvidia/nvml.h"
#include "os_interface/clock.h"

#include <fmt/format.h>

namespace nadir::nvidia {
namespace {

const Nvml &nvml() {
    return perProcess<Nvml>();
}

/// A GPU, for reading numbers of.
class Card {
public:
    explicit Card(const ze_device_uuid_t &uuid) {
        const auto hex = [&](size_t first, size_t count) {
            return text("{:02x}", fmt::join(std::span(uuid.id).subspan(first, count), ""));
        };
        nvml().findByUuid(
            text("GPU-{}-{}-{}-{}-{}", hex(0, 4), hex(4, 2), hex(6, 2), hex(8, 2), hex(10, 6)).c_str(),
            &handle);
    }

    template <class Value = unsigned, class Query, class... Which>
    Value read(const Query &query, Which... which) const {
        Value value{};
        query(handle, which..., &value);
        return value;
    }

    /// Nothing if the GPU has no such thing.
    template <class Value = unsigned, class Query, class... Which>
    std::optional<Value> probe(const Query &query, Which... which) const {
        Value value{};
        const int result = query.attempt(handle, which..., &value);
        if (result == Nvml::notSupported)
            return std::nullopt;
        query.check(result);
        return value;
    }

    /// -1 if it is not known.
    template <class Query, class... Which>
    int32_t known(const Query &query, Which... which) const {
        return static_cast<int32_t>(probe(query, which...).value_or(UINT32_MAX));
    }

    Nvml::Device handle = nullptr;
};

/// A sensor of one card, whose properties are fixed when it is made.
template <class Kind>
class CardSensor : public Kind {
public:
    using Properties = decltype(std::declval<Kind>().properties());

    CardSensor(Card of, const Properties &properties) : card(of), properties_(properties) {}
    Properties properties() const final { return properties_; }

protected:
    const Card card;

private:
    const Properties properties_;
};

struct CardMemory final : CardSensor<backend::MemorySensor> {
    using CardSensor::CardSensor;

    zes_mem_state_t state() override {
        const auto memory = card.read<Nvml::Memory>(nvml().memory);
        return {
            .health = ZES_MEM_HEALTH_UNKNOWN, .free = memory.free, .size = memory.total - memory.reserved};
    }
};

struct CardPower final : CardSensor<backend::PowerSensor> {
    using CardSensor::CardSensor;

    zes_power_domain_t domain() const override { return ZES_POWER_DOMAIN_CARD; }

    zes_power_energy_counter_t energy() override {
        const std::lock_guard lock(mutex);
        return {1000 * millijoules.update(card.read<uint64_t>(nvml().millijoules)), os::microsecondsNow()};
    }

    std::vector<zes_power_limit_ext_desc_t> limits() override {
        const auto milliwatts = card.probe(nvml().powerLimit);
        if (!milliwatts)
            return {};
        return {{.level = ZES_POWER_LEVEL_SUSTAINED,
                 .source = ZES_POWER_SOURCE_ANY,
                 .limitUnit = ZES_LIMIT_UNIT_POWER,
                 .enabledStateLocked = 1,
                 .enabled = 1,
                 .intervalValueLocked = 1,
                 .limitValueLocked = 1,
                 .limit = static_cast<int32_t>(*milliwatts)}};
    }

    std::mutex mutex;
    backend::RisingCounter millijoules;
};

/// As NVML numbers them.
constexpr std::array<std::pair<zes_freq_domain_t, int>, 3> clockKinds{
    {{ZES_FREQ_DOMAIN_GPU, 1}, {ZES_FREQ_DOMAIN_MEMORY, 2}, {ZES_FREQ_DOMAIN_MEDIA, 3}}};

struct CardClock final : CardSensor<backend::FrequencySensor> {
    using CardSensor::CardSensor;

    zes_freq_state_t state() override {
        constexpr std::array<std::pair<uint64_t, zes_freq_throttle_reason_flag_t>, 4> meanings{
            {{0x2, ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE},
             {0x4, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
             {0x20 | 0x40, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
             {0x80, ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT}}};
        const zes_freq_domain_t type = properties().type;
        zes_freq_state_t state{.currentVoltage = -1, .request = -1, .tdp = -1, .efficient = -1};
        state.actual = card.read(nvml().mhz, clockKinds.at(type).second);
        const uint64_t reasons =
            type == ZES_FREQ_DOMAIN_GPU ? card.probe<uint64_t>(nvml().throttleReasons).value_or(0) : 0;
        for (const auto &[bits, flag] : meanings)
            state.throttleReasons |= (reasons & bits) != 0 ? flag : 0;
        return state;
    }

    zes_freq_range_t range() override { return {-1, -1}; }
};

struct CardThermometer final : CardSensor<backend::TemperatureSensor> {
    using CardSensor::CardSensor;
    double celsius() override { return card.read(nvml().celsius, 0); }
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
    zes_pci_stats_t statistics() override { backend::failLacking("counters of PCI traffic"); }
};

class NvmlMonitor final : public backend::Monitor {
public:
    explicit NvmlMonitor(const ze_device_uuid_t &uuid) : card_(uuid) {}

    backend::Nameplate nameplate() override {
        const auto read = [&](const auto &query) {
            std::array<char, 96> words{};
            return std::string(query.attempt(card_.handle, words.data(), words.size() - 1) == 0 ? words.data()
                                                                                                : "");
        };
        return {.vendor = "NVIDIA Corporation",
                .model = read(nvml().name),
                .serialNumber = read(nvml().serial),
                .boardNumber = read(nvml().board)};
    }

    zes_device_ecc_state_t ecc() override {
        int now = 0;
        if (!card_.probe<int>(nvml().eccMode, &now))
            return ZES_DEVICE_ECC_STATE_UNAVAILABLE;
        return now != 0 ? ZES_DEVICE_ECC_STATE_ENABLED : ZES_DEVICE_ECC_STATE_DISABLED;
    }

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
                                                                        card_.known(nvml().mostLanes))});
    }

    backend::Sensors<backend::MemorySensor> findMemory() override {
        const auto memory = card_.probe<Nvml::Memory>(nvml().memory);
        // NVML does not name the type, and only stacked memory has so wide a bus.
        const int32_t width = card_.known(nvml().busWidth);
        return one<CardMemory, backend::MemorySensor>(
            memory.has_value(), {.type = width >= 2048 ? ZES_MEM_TYPE_HBM : ZES_MEM_TYPE_DDR,
                                 .location = ZES_MEM_LOC_DEVICE,
                                 .physicalSize = memory ? memory->total : 0,
                                 .busWidth = width,
                                 .numChannels = -1});
    }

    backend::Sensors<backend::PowerSensor> findPower() override {
        unsigned least = UINT32_MAX;
        const int32_t most = card_.known(nvml().powerRange, &least);
        return one<CardPower, backend::PowerSensor>(card_.probe<uint64_t>(nvml().millijoules).has_value(),
                                                    {.defaultLimit = card_.known(nvml().ratedPower),
                                                     .minLimit = static_cast<int32_t>(least),
                                                     .maxLimit = most});
    }

    backend::Sensors<backend::FrequencySensor> findFrequencies() override {
        backend::Sensors<backend::FrequencySensor> sensors;
        for (const auto &[type, number] : clockKinds)
            if (const auto most = card_.probe(nvml().mostMhz, number))
                sensors.push_back(std::make_unique<CardClock>(
                    card_, zes_freq_properties_t{.type = type, .max = static_cast<double>(*most)}));
        return sensors;
    }

    backend::Sensors<backend::TemperatureSensor> findTemperatures() override {
        constexpr int shutdown = 0;
        return one<CardThermometer, backend::TemperatureSensor>(
            card_.probe(nvml().celsius, 0).has_value(),
            {.type = ZES_TEMP_SENSORS_GPU,
             .maxTemperature = static_cast<double>(card_.probe(nvml().celsiusLimit, shutdown).value_or(0))});
    }

    backend::Sensors<backend::EngineSensor> findEngines() override {
        return one<CardActivity, backend::EngineSensor>(
            card_.probe<std::array<unsigned, 2>>(nvml().percentBusy).has_value(),
            {.type = ZES_ENGINE_GROUP_COMPUTE_ALL});
    }

private:
    template <class Own, class Kind>
    backend::Sensors<Kind> one(bool exists, const Own::Properties &properties) const {
        backend::Sensors<Kind> sensors;
        if (exists)
            sensors.push_back(std::make_unique<Own>(card_, properties));
        return sensors;
    }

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

} // namespace nadir::nvidia
