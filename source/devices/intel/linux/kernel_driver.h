// Everything in which i915, Intel's out-of-tree i915 and xe differ.
#pragma once

#include "devices/intel/connection.h"
#include "devices/intel/metrics/observer.h"
#include "os_interface/linux/drm_clients.h"
#include "os_interface/linux/drm_file.h"

namespace nadir::intel {

namespace fs = std::filesystem;

class Card;

struct Folders {
    /// The PCI function's, in /sys/devices.
    fs::path device;
    /// Its "drm/cardN".
    fs::path card;
};

/// The files of one GT. Any may be missing, or be empty where the driver never has it. Clocks are in MHz.
struct GtFiles {
    fs::path hardwareMin, hardwareMax;
    fs::path min, max, factoryMin, factoryMax;
    /// The clock that a wait may ask for, even above `max`.
    fs::path boost;
    fs::path actual, requested, efficient, achievable;
    fs::path throttled;
    /// The start of a path that a reason's name completes.
    std::string throttleReason;
    fs::path sleepEnabled;
    fs::path mediaRatio;
    /// Of its tile's memory.
    fs::path memoryMax;
};

/// The names of the settings in a scheduler's folder, and the microseconds in their units.
struct SchedulerFiles {
    struct Setting {
        const char *name;
        uint64_t unit;
    };
    Setting timeslice, preemption, watchdog;
    /// A setting of 0 turns it off.
    bool canTurnOff;
};

struct PmuEvents {
    /// Counts nanoseconds, unless there is a `total` to which it compares.
    uint64_t active;
    std::optional<uint64_t> total;
};

struct FirmwareVersion {
    std::string name;
    std::string version;
};

/// It has no state. Failures are Errors.
class KernelDriver {
public:
    virtual ~KernelDriver() = default;

    /// Why no work is submitted to that GPU through it, as far as sysfs tells. Null if work is.
    virtual const char *findObstacle(const Folders &, const Product &) const { return nullptr; }
    /// Completes `hardware`, which has its product, but for the tiles' clocks.
    virtual void queryHardware(const os::DrmFile &node, const Folders &folders, Hardware &hardware) const = 0;
    /// Of each tile's own memory. Where the kernel keeps that from this user, it says 0.
    virtual std::vector<uint64_t> queryUsedBytes(const os::DrmFile &node) const = 0;
    virtual bool isWedged(const os::DrmFile &node) const = 0;
    virtual std::vector<FirmwareVersion> queryFirmware(const os::DrmFile &node) const = 0;

    /// For a GPU that can compute.
    virtual std::unique_ptr<Connection> connect(std::shared_ptr<const os::DrmFile> node,
                                                const Hardware &hardware) const = 0;

    virtual backend::Device::Clocks readClocks(const os::DrmFile &node, const Engine &engine) const = 0;
    virtual std::unique_ptr<Observer> observe(const Card &card, uint32_t tile) const = 0;

    virtual GtFiles filesOf(const Folders &folders, const Gt &gt) const = 0;
    /// Engines of one class may share it.
    virtual fs::path schedulerFolder(const Folders &folders, const Engine &engine) const = 0;
    virtual SchedulerFiles schedulerFiles() const = 0;

    virtual std::string pmuName(const Folders &folders, const Hardware &hardware) const = 0;
    /// `function` is 0 for the physical one. Empty where there are no events for it.
    virtual std::optional<PmuEvents> pmuEvents(const Engine &engine, uint32_t function) const = 0;
    /// Each by its process, and its id in place of a descriptor.
    using Clients = std::map<os::OpenFile, os::DrmClient>;
    /// Empty if they are to be found in fdinfo.
    virtual std::optional<Clients> listClients(const Folders &) const { return std::nullopt; }
    /// How long the engines of a class have run a client's work.
    virtual double busySeconds(const os::DrmClient &client, EngineClass kind,
                               const Hardware &hardware) const = 0;
};

const KernelDriver &i915Driver();
const KernelDriver &xeDriver();
/// Intel's out-of-tree i915 calls itself i915 too.
bool hasPrelimInterface(const Folders &folders);
const KernelDriver &prelimDriver();

} // namespace nadir::intel
