#include "devices/intel/sysman/linux/monitor.h"

#include "base/lazy.h"
#include "devices/intel/linux/pci.h"
#include "devices/intel/sysman/linux/activity.h"
#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/linux/telemetry.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

class IntelMonitor final : public backend::Monitor {
public:
    explicit IntelMonitor(Card &card) : card_(card), clients_(card), activity_(card, clients_) {}

    backend::Nameplate nameplate() override {
        const std::string intel = "Intel(R) Corporation";
        const bool isOwnBoard = os::probeHex(card_.folders().device / "subsystem_vendor") == 0x8086;
        return {.vendor = intel,
                .brand = isOwnBoard ? intel : "",
                .model = productName(card_.hardware().deviceId)};
    }

    bool isWedged() override { return card_.isWedged(); }

    zes_device_ecc_state_t ecc() override {
        const Generation *generation = card_.hardware().product.generation;
        if (generation != nullptr && generation->ecc)
            return ZES_DEVICE_ECC_STATE_ENABLED;
        // On other cards it is a setting of the firmware, of which the kernel says nothing.
        return card_.hardware().isDiscrete() ? Monitor::ecc() : ZES_DEVICE_ECC_STATE_UNAVAILABLE;
    }

    std::vector<zes_process_state_t> processes() override { return clients_.processes(); }
    void reset(std::optional<zes_reset_type_t> type, bool force) override {
        activity_.close();
        resetCard(card_, type, force);
    }

    void watch(const Listener &listener) override {
        os::watchDrmDevice(card_.folders().device, [&listener](os::DrmEvent event) {
            if (event == os::DrmEvent::Wedged)
                listener(ZES_EVENT_TYPE_FLAG_DEVICE_RESET_REQUIRED);
            else
                listener(event == os::DrmEvent::Added ? ZES_EVENT_TYPE_FLAG_DEVICE_ATTACH
                                                      : ZES_EVENT_TYPE_FLAG_DEVICE_DETACH);
        });
    }

    std::unique_ptr<backend::PciLink> findPciLink() override { return makePciLink(card_, telemetry()); }
    Sensors<backend::MemorySensor> findMemory() override { return intel::findMemory(card_, telemetry()); }
    Sensors<backend::EngineSensor> findEngines() override { return intel::findEngines(card_, activity_); }
    Sensors<backend::FrequencySensor> findFrequencies() override { return intel::findFrequencies(card_); }
    Sensors<backend::TemperatureSensor> findTemperatures() override {
        return intel::findTemperatures(card_, telemetry());
    }
    Sensors<backend::PowerSensor> findPower() override { return intel::findPower(card_, telemetry()); }
    Sensors<backend::FanSensor> findFans() override { return intel::findFans(card_); }
    Sensors<backend::Scheduler> findSchedulers() override { return intel::findSchedulers(card_); }
    Sensors<backend::StandbyControl> findStandby() override { return intel::findStandby(card_); }
    Sensors<backend::PerformanceControl> findPerformance() override { return intel::findPerformance(card_); }
    Sensors<backend::ErrorCounters> findErrorCounters() override { return intel::findErrorCounters(card_); }
    Sensors<backend::Firmware> findFirmware() override { return intel::findFirmware(card_); }
    Sensors<backend::VirtualFunction> findVirtualFunctions() override {
        return intel::findVirtualFunctions(card_, activity_);
    }

private:
    Telemetry &telemetry() {
        return telemetry_.get([&] { return std::make_unique<Telemetry>(card_); });
    }

    Card &card_;
    Clients clients_;
    Activity activity_;
    Lazy<Telemetry> telemetry_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(Card &card) {
    return std::make_unique<IntelMonitor>(card);
}

} // namespace nadir::intel
