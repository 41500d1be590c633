#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/hwmon.h"

namespace nadir::intel {
namespace {

class Fan final : public backend::FanSensor {
public:
    Fan(Card &card, const HwmonChannel &channel) : card_(card), rpm_(card, channel.file("input")) {}

    zes_fan_properties_t properties() const override {
        return {.supportedModes = 1 << ZES_FAN_SPEED_MODE_DEFAULT,
                .supportedUnits = 1 << ZES_FAN_SPEED_UNITS_RPM,
                .maxRPM = -1,
                .maxPoints = -1};
    }

    int32_t rpm() override {
        if (card_.isAsleep())
            failAsleep(card_);
        return static_cast<int32_t>(rpm_.get(false));
    }

private:
    Card &card_;
    Reading rpm_;
};

} // namespace

Sensors<backend::FanSensor> findFans(Card &card) {
    Sensors<backend::FanSensor> fans;
    for (const HwmonChannel &channel : findHwmonChannels(card, "fan"))
        fans.push_back(std::make_unique<Fan>(card, channel));
    return fans;
}

} // namespace nadir::intel
