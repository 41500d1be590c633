// Where a back end starts: a family of devices, and each device's identity.
#pragma once

#include "backend/device.h"
#include "backend/memory.h"
#include "backend/metric_source.h"
#include "backend/monitor.h"

#include <optional>

namespace nadir::backend {

/// A device's fixed facts, in the specification's structures, with `stype` and `pNext` left empty.
struct Description {
    /// `timerResolution` is in ticks a second, or 0 if that is not known.
    ze_device_properties_t device{};
    ze_device_compute_properties_t compute{};
    ze_device_module_properties_t module{};
    ze_float_atomic_ext_properties_t floatAtomics{};
    ze_device_memory_access_properties_t access{};
    std::vector<ze_command_queue_group_properties_t> queueGroups;
    struct Memory {
        ze_device_memory_properties_t basic{};
        ze_device_memory_ext_properties_t extended{};
    };
    std::vector<Memory> memories;
    ze_device_external_memory_properties_t externalMemory{};
    ze_device_readonly_memory_capability_t readOnlyPages = ZE_DEVICE_READONLY_MEMORY_CAPABILITY_NONE;
    std::vector<ze_device_cache_properties_t> caches;
    uint32_t cacheLineBytes = 64;
    ImageLimits images;
    /// Intel's instructions for matrices: dpas, and loads and stores of 2D blocks.
    bool hasMatrixUnits = false;
    bool has2dBlockMessages = false;
    std::vector<ze_device_vector_width_properties_ext_t> vectorWidths;
    std::optional<ze_pci_ext_properties_t> pci;
    /// Windows' name for it, until the machine restarts.
    std::optional<ze_device_luid_ext_t> luid;
    /// Less than the topology's product where sub-slices or slices differ.
    uint32_t euCount = 0;
    /// The most work-groups that run at once; 0 where there are no cooperative launches.
    uint32_t cooperativeGroups = 0;
    /// For what is not an Intel GPU: 0, unless NADIR_IP_VERSION is set.
    uint32_t ipVersion = 0;
};

/// One physical device, or one part of it. Finding it is cheap: its facts wait for description(), contexts,
/// threads and compilers for openDevice(), and sensors for openMonitor(). Each of the last two is called
/// until it first succeeds. Any thread may call anything.
class Adapter {
public:
    virtual ~Adapter() = default;

    virtual const Description &description() = 0;
    /// The facts that Sysman shows and by which devices are sorted: `device`, `module`, `pci` and `luid`. A
    /// back end overrides it where description() would start the vendor's compute runtime.
    virtual const Description &summary() { return description(); }
    /// None, or at least two; the same every time.
    virtual std::vector<Adapter *> parts() { return {}; }
    /// This device with nothing but `kept`, which are some of its parts, or parts of those.
    virtual Adapter &narrowedTo(std::span<Adapter *const> /*kept*/) { return *this; }
    /// What joins any two parts of a whole device, without a `uuid`. A figure that is not known is 0, and so
    /// is its unit.
    virtual std::optional<ze_fabric_edge_exp_properties_t> linkBetweenParts() { return std::nullopt; }
    /// How much of its memory no process has taken.
    virtual uint64_t freeBytes() { failLacking("count of its free memory"); }
    /// Throws DEVICE_LOST if the device is gone, or takes no more work.
    virtual void checkHealth() {}
    /// A context is being made. A lost device that can take work again does so from now on, on new queues.
    virtual void recover() {}
    /// How often it has recovered.
    virtual uint64_t recoveries() { return 0; }
    /// Returns when what the CPU has written to the device's memory is sure to be there.
    virtual void flushHostWrites() {}

    virtual std::unique_ptr<Device> openDevice() = 0;
    /// Called on whole devices only; their sensors say which part they are on.
    virtual std::unique_ptr<Monitor> openMonitor() = 0;
    /// Called once, on a device of which the application sees no parts, or on a part of one that gathers
    /// them. The parts of a device list the same sources in the same order.
    virtual std::vector<std::unique_ptr<MetricSource>> openMetricSources() { return {}; }
};

/// One vendor's devices: what applications see as a driver handle. It lives as long as the process.
class Backend {
public:
    virtual ~Backend() = default;

    /// As NADIR_BACKENDS has it.
    virtual std::string_view name() const = 0;

    /// The driver advertises the extensions of these, and of no others.
    struct Features {
        bool kernels = true;
        /// Of memory and events, between processes.
        bool sharing = true;
        bool metrics = true;
        bool luids = false;
        bool semaphores = false;
        bool images = false;
        /// It counts only with `images`.
        bool bindlessImages = true;
    };
    virtual Features features() const = 0;

    /// The back end owns them, and the list never changes.
    virtual std::vector<Adapter *> adapters() = 0;

    /// Starts the vendor's compute runtime, before the core API first lists the driver. Sysman never calls
    /// it. If it throws, the devices are only monitored.
    virtual void startCompute() {}

    virtual MemoryManager &memory() = 0;
};

} // namespace nadir::backend
