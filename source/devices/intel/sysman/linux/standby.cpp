#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

/// Whether the idle card may be suspended. Its GTs' lighter sleep, RC6, can be seen but not set.
class Standby final : public backend::StandbyControl {
public:
    explicit Standby(const Card &card) {
        if (const fs::path file = card.folders().device / "power/control"; os::exists(file))
            control_.emplace(file);
        for (const Gt &gt : card.hardware().gts)
            if (const auto enabled = os::probeNumber(card.kernel().filesOf(card.folders(), gt).sleepEnabled))
                gtsSleep_ = gtsSleep_.value_or(false) || *enabled != 0;
    }

    bool exists() const { return control_ || gtsSleep_.has_value(); }
    zes_standby_properties_t properties() const override { return {.type = ZES_STANDBY_TYPE_GLOBAL}; }

    zes_standby_promo_mode_t mode() override {
        const std::string control = control_ ? control_->readText() : "auto";
        if (control != "auto" && control != "on")
            fail(ZE_RESULT_ERROR_UNKNOWN, "the GPU's power control is {}, not \"auto\" or \"on\"",
                 quote(control));
        return control == "auto" && gtsSleep_.value_or(true) ? ZES_STANDBY_PROMO_MODE_DEFAULT
                                                             : ZES_STANDBY_PROMO_MODE_NEVER;
    }

    void setMode(zes_standby_promo_mode_t mode) override {
        if (!control_)
            backend::failLacking("control of standby");
        os::AttributeWriter(control_->path()).write(mode == ZES_STANDBY_PROMO_MODE_NEVER ? "on" : "auto");
    }

private:
    std::optional<os::Attribute> control_;
    std::optional<bool> gtsSleep_;
};

} // namespace

Sensors<backend::StandbyControl> findStandby(Card &card) {
    Sensors<backend::StandbyControl> domains;
    if (auto standby = std::make_unique<Standby>(card); standby->exists())
        domains.push_back(std::move(standby));
    return domains;
}

} // namespace nadir::intel
