// Upstream's i915, and what Intel's out-of-tree one has in common with it.
#pragma once

#include "devices/intel/linux/kernel_driver.h"
#include "devices/intel/linux/reply.h"

namespace nadir::intel {

/// Empty if the kernel or the GPU does not have this query.
std::optional<Reply> queryI915(const os::DrmFile &node, uint64_t kind, std::string_view subject,
                               uint32_t flags = 0);
/// 0 if the kernel does not have it.
uint32_t readI915Parameter(const os::DrmFile &node, int name);
void readI915Topology(const Reply &reply, Tile &tile);

class I915 : public KernelDriver {
public:
    const char *findObstacle(const Folders &folders, const Product &product) const override;
    void queryHardware(const os::DrmFile &node, const Folders &folders, Hardware &hardware) const override;
    std::vector<uint64_t> queryUsedBytes(const os::DrmFile &node) const override;
    bool isWedged(const os::DrmFile &node) const override;
    std::vector<FirmwareVersion> queryFirmware(const os::DrmFile &node) const override;
    std::unique_ptr<Connection> connect(std::shared_ptr<const os::DrmFile> node,
                                        const Hardware &hardware) const override;
    backend::Device::Clocks readClocks(const os::DrmFile &node, const Engine &engine) const override;
    std::unique_ptr<Observer> observe(const Card &card, uint32_t tile) const override;
    GtFiles filesOf(const Folders &folders, const Gt &gt) const override;
    fs::path schedulerFolder(const Folders &folders, const Engine &engine) const override;
    SchedulerFiles schedulerFiles() const override;
    std::string pmuName(const Folders &folders, const Hardware &hardware) const override;
    std::optional<PmuEvents> pmuEvents(const Engine &engine, uint32_t function) const override;
    double busySeconds(const os::DrmClient &client, EngineClass kind,
                       const Hardware &hardware) const override;

protected:
    /// The render engine's, as no other may be read.
    static constexpr uint64_t timestampRegister = 0x2358;

    /// Of a client's counter of busy time.
    static std::string usageKeyOf(EngineClass kind);
};

} // namespace nadir::intel
