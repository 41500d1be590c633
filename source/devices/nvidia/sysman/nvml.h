// The part of NVIDIA's management library that Nadir uses.
#pragma once

#include "base/lazy.h"
#include "devices/nvidia/library.h"

#include <array>

namespace nadir::nvidia {

struct Nvml {
    static const char *file() { return "libnvidia-ml.so.1"; }

    static constexpr int notSupported = 3;
    static constexpr int tooSmall = 7;
    static constexpr int tooOld = 13;

    [[noreturn]] static void fail(const char *function, int result) {
        nadir::fail(result == notSupported || result == tooOld ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                    : result == 2                              ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                    : result == 4                              ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                    : result == 15                             ? ZE_RESULT_ERROR_DEVICE_LOST
                    : result == 16                             ? ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET
                                                               : ZE_RESULT_ERROR_UNKNOWN,
                    "NVML's {} has failed with code {}{}", function, result,
                    result == 4 ? ": it takes root's rights" : "");
    }

    using Device = struct DeviceTag *;

    struct Memory {
        unsigned version = sizeof(Memory) | 2 << 24;
        uint64_t total, reserved, free, used;
    };

    struct Pci {
        std::array<char, 16> shortName;
        unsigned domain, bus, device, deviceAndVendor, subsystem;
        std::array<char, 32> name;
    };

    struct Process {
        unsigned id;
        uint64_t bytes;
        unsigned gpuInstance, computeInstance;
    };

    struct Field {
        static constexpr unsigned memoryCelsius = 82;
        unsigned id, scope = 0;
        int64_t timestamp = 0, latency = 0;
        int type = 0, result = 0;
        uint64_t value = 0;
    };

    using Sample = struct SampleTag *;

    struct GpmSupport {
        unsigned version = 1, isSupported = 0;
    };

    struct GpmMetrics {
        struct Metric {
            unsigned id;
            int result;
            double value;
            std::array<const char *, 3> words;
        };
        unsigned version = 1, count;
        Sample earlier, later;
        /// The array has grown from release to release.
        std::array<Metric, 1024> metrics;
    };

    template <class... Parameters>
    using F = Function<Nvml, Parameters...>;
    using Number = F<Device, unsigned *>;
    /// The second parameter says of which clock or sensor.
    using NumberOf = F<Device, int, unsigned *>;

    Nvml() { init(); }

    F<> init{"nvmlInit_v2"};
    F<unsigned *> deviceGetCount{"nvmlDeviceGetCount_v2"};
    F<unsigned, Device *> deviceGetHandleByIndex{"nvmlDeviceGetHandleByIndex_v2"};
    F<Device, char *, unsigned> deviceGetUuid{"nvmlDeviceGetUUID"};
    /// The major and the minor version.
    F<Device, int *, int *> deviceGetCudaComputeCapability{"nvmlDeviceGetCudaComputeCapability"};
    /// Now, and after a reset.
    F<Device, unsigned *, unsigned *> deviceGetMigMode{"nvmlDeviceGetMigMode"};
    Number deviceGetNumGpuCores{"nvmlDeviceGetNumGpuCores"};
    F<const char *, Device *> findByUuid{"nvmlDeviceGetHandleByUUID"};
    F<Device, char *, unsigned> name{"nvmlDeviceGetName"}, serial{"nvmlDeviceGetSerial"},
        board{"nvmlDeviceGetBoardPartNumber"}, biosVersion{"nvmlDeviceGetVbiosVersion"};
    F<Device, int, Field *> fields{"nvmlDeviceGetFieldValues"};
    F<Device, Pci *> pci{"nvmlDeviceGetPciInfo_v3"};
    Number generation{"nvmlDeviceGetCurrPcieLinkGeneration"}, lanes{"nvmlDeviceGetCurrPcieLinkWidth"},
        mostGeneration{"nvmlDeviceGetMaxPcieLinkGeneration"}, mostLanes{"nvmlDeviceGetMaxPcieLinkWidth"},
        replays{"nvmlDeviceGetPcieReplayCounter"};
    F<Device, Memory *> memory{"nvmlDeviceGetMemoryInfo_v2"};
    Number busWidth{"nvmlDeviceGetMemoryBusWidth"};
    F<Device, uint64_t *> millijoules{"nvmlDeviceGetTotalEnergyConsumption"};
    Number powerLimit{"nvmlDeviceGetPowerManagementLimit"},
        ratedPower{"nvmlDeviceGetPowerManagementDefaultLimit"};
    F<Device, unsigned *, unsigned *> powerRange{"nvmlDeviceGetPowerManagementLimitConstraints"};
    NumberOf mhz{"nvmlDeviceGetClockInfo"}, mostMhz{"nvmlDeviceGetMaxClockInfo"};
    /// For one clock of the memory.
    F<Device, unsigned, unsigned *, unsigned *> availableMhz{"nvmlDeviceGetSupportedGraphicsClocks"};
    F<Device, uint64_t *> throttleReasons{"nvmlDeviceGetCurrentClocksThrottleReasons"};
    NumberOf celsius{"nvmlDeviceGetTemperature"}, celsiusLimit{"nvmlDeviceGetTemperatureThreshold"};
    /// Of kernels, then of memory.
    F<Device, std::array<unsigned, 2> *> percentBusy{"nvmlDeviceGetUtilizationRates"};
    F<Device, unsigned *, Process *> processes{"nvmlDeviceGetComputeRunningProcesses_v3"};
    /// Now, and after a restart.
    F<Device, int *, int *> eccMode{"nvmlDeviceGetEccMode"};
    /// Whether they were uncorrected, whether since the card was made, and where.
    F<Device, int, int, int, uint64_t *> memoryErrors{"nvmlDeviceGetMemoryErrorCounter"};

    F<Device, unsigned> setPowerLimit{"nvmlDeviceSetPowerManagementLimit"};
    F<Device, unsigned, unsigned> lockClock{"nvmlDeviceSetGpuLockedClocks"};
    F<Device> unlockClock{"nvmlDeviceResetGpuLockedClocks"};
    F<Device, int> setEccMode{"nvmlDeviceSetEccMode"};

    F<Device, GpmSupport *> gpmSupport{"nvmlGpmQueryDeviceSupport"};
    F<Sample *> createSample{"nvmlGpmSampleAlloc"};
    F<Sample> destroySample{"nvmlGpmSampleFree"};
    F<Device, Sample> takeSample{"nvmlGpmSampleGet"};
    F<GpmMetrics *> compareSamples{"nvmlGpmMetricsGet"};
};

inline const Nvml &nvml() {
    return perProcess<Nvml>();
}

} // namespace nadir::nvidia
