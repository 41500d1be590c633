#include "base/log.h"
#include "devices/intel/sysman/windows/domains.h"

namespace nadir::intel {
namespace {

class WindowsMonitor final : public backend::Monitor {
public:
    explicit WindowsMonitor(Card &card) : card_(card) {
        if (card.kmdIfAny() == nullptr)
            log(LogLevel::Warning, withoutEscapeCode);
    }

    backend::Nameplate nameplate() override {
        const std::string intel = "Intel(R) Corporation";
        return {.vendor = intel,
                .brand = card_.ids().subVendor == card_.ids().vendor ? intel : "",
                .model = productName(card_.ids().device)};
    }

    std::vector<zes_process_state_t> processes() override { return listProcesses(card_); }

    void reset(std::optional<zes_reset_type_t> type, bool force) override {
        if (type)
            backend::failLacking("choice of reset on Windows; zesDeviceReset resets it");
        card_.kmd().command({kmd::reset.set(0, {force})});
    }

    void watch(const Listener &listener) override { watchEvents(card_.kmd(), listener); }

    std::unique_ptr<backend::PciLink> findPciLink() override { return makePciLink(card_); }
    Sensors<backend::MemorySensor> findMemory() override { return intel::findMemory(card_); }
    Sensors<backend::EngineSensor> findEngines() override { return find(intel::findEngines); }
    Sensors<backend::FrequencySensor> findFrequencies() override {
        return find(intel::findFrequencies, card_.hardware().product);
    }
    Sensors<backend::TemperatureSensor> findTemperatures() override { return find(intel::findTemperatures); }
    Sensors<backend::PowerSensor> findPower() override { return find(intel::findPower); }
    Sensors<backend::FanSensor> findFans() override { return find(intel::findFans); }
    Sensors<backend::PerformanceControl> findPerformance() override { return find(intel::findPerformance); }

private:
    template <class Kind, class... More>
    Sensors<Kind> find(Sensors<Kind> (*finder)(kmd::Driver &, const More &...), const More &...more) {
        return card_.kmdIfAny() != nullptr ? finder(card_.kmd(), more...) : Sensors<Kind>{};
    }

    Card &card_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(Card &card) {
    return std::make_unique<WindowsMonitor>(card);
}

} // namespace nadir::intel
