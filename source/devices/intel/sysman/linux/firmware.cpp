#include "devices/intel/sysman/linux/domains.h"
#include "os_interface/files.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

class Firmware final : public backend::Firmware {
public:
    Firmware(std::string_view name, std::function<std::string()> read) : read_(std::move(read)) {
        copyText(properties_.name, name);
    }

    zes_firmware_properties_t properties() const override { return properties_; }
    std::string version() override { return read_(); }

private:
    zes_firmware_properties_t properties_{};
    std::function<std::string()> read_;
};

/// Its first line, "platform:major.minor.hotfix.build", is the running code's.
std::string readManagementVersion(const fs::path &file) {
    const std::string contents = os::readFile(file);
    const auto fields = split(contents, ":\n");
    if (fields.size() < 2)
        fail(ZE_RESULT_ERROR_UNKNOWN, "{} holds {}, which is not a version", quote(file.native()),
             quote(contents));
    return std::string(fields[1]);
}

} // namespace

Sensors<backend::Firmware> findFirmware(Card &card) {
    Sensors<backend::Firmware> found;
    const fs::path device = card.folders().device;
    for (const char *interface : {"xe.mei-gscfi.", "i915.mei-gscfi."})
        for (const fs::path &child : os::listDirectory(device, interface))
            for (const fs::path &mei : os::listDirectory(child / "mei", "mei"))
                found.push_back(std::make_unique<Firmware>(
                    "GSC", [mei] { return readManagementVersion(mei / "fw_ver"); }));
    for (const auto &[name, version] :
         card.ask([&](const os::DrmFile &node) { return card.kernel().queryFirmware(node); }))
        found.push_back(std::make_unique<Firmware>(name, [version = version] { return version; }));
    for (const auto &[name, fileName] : {std::pair{"Fan control", "lb_fan_control_version"},
                                         {"Voltage regulator", "lb_voltage_regulator_version"}})
        if (const fs::path file = device / fileName; os::exists(file))
            found.push_back(
                std::make_unique<Firmware>(name, [file] { return std::string(trim(os::readFile(file))); }));
    return found;
}

} // namespace nadir::intel
