// The part of NVIDIA's management library that Nadir uses. It only reads.
#pragma once

#include "devices/nvidia/library.h"

#include <array>

namespace nadir::nvidia {

struct Nvml {
    static constexpr const char *file = "libnvidia-ml.so.1";

    static constexpr int notSupported = 3;
    static constexpr int tooSmall = 7;

    [[noreturn]] static void fail(const char *function, int result) {
        nadir::fail(result == notSupported ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                    : result == 4          ? ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                    : result == 15         ? ZE_RESULT_ERROR_DEVICE_LOST
                                           : ZE_RESULT_ERROR_UNKNOWN,
                    "NVML's {} has failed with code {}", function, result);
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

    template <class... Parameters>
    using F = Function<Nvml, Parameters...>;
    using Number = F<Device, unsigned *>;
    /// The second parameter says of which clock or sensor.
    using NumberOf = F<Device, int, unsigned *>;

    Nvml() { init(); }

    F<> init{"nvmlInit_v2"};
    F<const char *, Device *> findByUuid{"nvmlDeviceGetHandleByUUID"};
    F<Device, char *, unsigned> name{"nvmlDeviceGetName"}, serial{"nvmlDeviceGetSerial"},
        board{"nvmlDeviceGetBoardPartNumber"};
    F<Device, Pci *> pci{"nvmlDeviceGetPciInfo_v3"};
    Number generation{"nvmlDeviceGetCurrPcieLinkGeneration"}, lanes{"nvmlDeviceGetCurrPcieLinkWidth"},
        mostGeneration{"nvmlDeviceGetMaxPcieLinkGeneration"}, mostLanes{"nvmlDeviceGetMaxPcieLinkWidth"};
    F<Device, Memory *> memory{"nvmlDeviceGetMemoryInfo_v2"};
    Number busWidth{"nvmlDeviceGetMemoryBusWidth"};
    F<Device, uint64_t *> millijoules{"nvmlDeviceGetTotalEnergyConsumption"};
    Number powerLimit{"nvmlDeviceGetEnforcedPowerLimit"},
        ratedPower{"nvmlDeviceGetPowerManagementDefaultLimit"};
    F<Device, unsigned *, unsigned *> powerRange{"nvmlDeviceGetPowerManagementLimitConstraints"};
    NumberOf mhz{"nvmlDeviceGetClockInfo"}, mostMhz{"nvmlDeviceGetMaxClockInfo"};
    F<Device, uint64_t *> throttleReasons{"nvmlDeviceGetCurrentClocksThrottleReasons"};
    NumberOf celsius{"nvmlDeviceGetTemperature"}, celsiusLimit{"nvmlDeviceGetTemperatureThreshold"};
    /// Of kernels, then of memory.
    F<Device, std::array<unsigned, 2> *> percentBusy{"nvmlDeviceGetUtilizationRates"};
    F<Device, unsigned *, Process *> processes{"nvmlDeviceGetComputeRunningProcesses_v3"};
    /// Now, and after a restart.
    F<Device, int *, int *> eccMode{"nvmlDeviceGetEccMode"};
};

} // namespace nadir::nvidia
