#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/hwmon.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>

namespace nadir::intel {
namespace {

/// The hottest of some places, from telemetry.
class TelemetryThermometer final : public backend::TemperatureSensor {
public:
    TelemetryThermometer(Card &card, zes_temp_sensors_t type, TelemetryRegion &region)
        : card_(card), type_(type), region_(region) {
        for (const TelemetryTemperature &place : region.layout().temperatures)
            if (place.type == type || type == ZES_TEMP_SENSORS_GLOBAL)
                offsets_.push_back(place.offset);
    }

    bool isEmpty() const { return offsets_.empty(); }
    zes_temp_properties_t properties() const override {
        return card_.hardware().onTile(region_.tile(), zes_temp_properties_t{.type = type_});
    }

    double celsius() override {
        if (card_.isAsleep())
            failAsleep(card_);
        const TelemetrySample sample = region_.read(std::ranges::max(offsets_) + sizeof(uint32_t));
        uint32_t hottest = 0;
        for (const size_t offset : offsets_)
            hottest = std::max(hottest, sample.at(offset, 1));
        if (hottest == 0 || hottest == UINT8_MAX)
            fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the GPU's firmware has not measured this temperature");
        return hottest;
    }

private:
    Card &card_;
    zes_temp_sensors_t type_;
    TelemetryRegion &region_;
    std::vector<size_t> offsets_;
};

/// The same from hwmon, which is in thousandths of a degree.
class HwmonTemperature final : public backend::TemperatureSensor {
public:
    HwmonTemperature(Card &card, zes_temp_sensors_t type, const std::vector<HwmonChannel> &channels,
                     std::unique_ptr<TelemetryThermometer> more)
        : card_(card), properties_{.type = type}, more_(std::move(more)) {
        for (const HwmonChannel &channel : channels) {
            inputs_.emplace_back(card, channel.file("input"));
            const auto critical =
                static_cast<double>(os::probeNumber(channel.file("crit")).value_or(0)) / 1000;
            properties_.maxTemperature = std::max(properties_.maxTemperature, critical);
        }
    }

    zes_temp_properties_t properties() const override { return properties_; }

    double celsius() override {
        if (card_.isAsleep())
            failAsleep(card_);
        int64_t hottest = INT64_MIN;
        for (Reading &input : inputs_)
            hottest = std::max(hottest, input.get(false));
        const double celsius = static_cast<double>(hottest) / 1000;
        try {
            return more_ ? std::max(celsius, more_->celsius()) : celsius;
        } catch (const Error &) {
            return celsius; // One missing source costs only itself.
        }
    }

private:
    Card &card_;
    zes_temp_properties_t properties_;
    std::unique_ptr<TelemetryThermometer> more_;
    std::list<Reading> inputs_;
};

/// i915's one channel has no label, and is the package's.
bool belongsTo(const HwmonChannel &channel, zes_temp_sensors_t type) {
    if (type == ZES_TEMP_SENSORS_GPU)
        return channel.label == "pkg" || channel.label.empty();
    return type == ZES_TEMP_SENSORS_MEMORY ? channel.label.starts_with("vram")
                                           : type == ZES_TEMP_SENSORS_GLOBAL;
}

} // namespace

Sensors<backend::TemperatureSensor> findTemperatures(Card &card, Telemetry &telemetry) {
    const auto fromTelemetry = [&](zes_temp_sensors_t type, uint32_t tile) {
        auto *region =
            telemetry.find(tile, [](const TelemetryLayout &layout) { return !layout.temperatures.empty(); });
        auto sensor =
            region != nullptr ? std::make_unique<TelemetryThermometer>(card, type, *region) : nullptr;
        return sensor && !sensor->isEmpty() ? std::move(sensor) : nullptr;
    };
    const std::vector<HwmonChannel> channels = findHwmonChannels(card, "temp");
    const size_t tiles = card.hardware().tiles.size();
    Sensors<backend::TemperatureSensor> sensors;
    for (const zes_temp_sensors_t type : {ZES_TEMP_SENSORS_GLOBAL, ZES_TEMP_SENSORS_GPU,
                                          ZES_TEMP_SENSORS_MEMORY, ZES_TEMP_SENSORS_VOLTAGE_REGULATOR}) {
        std::vector<HwmonChannel> own = channels;
        std::erase_if(own, [&](const HwmonChannel &channel) { return !belongsTo(channel, type); });
        // Anybody may read hwmon, so telemetry only adds what it lacks.
        if (!own.empty())
            sensors.push_back(std::make_unique<HwmonTemperature>(
                card, type, own,
                type == ZES_TEMP_SENSORS_GLOBAL ? fromTelemetry(ZES_TEMP_SENSORS_VOLTAGE_REGULATOR, 0)
                                                : nullptr));
        for (uint32_t tile = 0; tile < tiles && (own.empty() || tiles > 1); ++tile)
            if (auto sensor = fromTelemetry(type, tile))
                sensors.push_back(std::move(sensor));
    }
    return sensors;
}

} // namespace nadir::intel
