// The part of NVIDIA's profiling library that Nadir uses: its sampling of program counters.
#pragma once

#include "base/lazy.h"
#include "devices/nvidia/cuda.h"

namespace nadir::nvidia {

struct Cupti {
    /// It comes with the CUDA toolkit, and has that one's number.
    static const char *file() {
        for (const char *name : {"libcupti.so.13", "libcupti.so.12"})
            if (os::findInLibrary(name, "cuptiGetVersion") != nullptr)
                return name;
        return "libcupti.so";
    }

    static constexpr int bufferIsFull = 8;

    [[noreturn]] static void fail(const char *function, int result) {
        if (result == 35 || result == 40)
            nadir::fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
                        "NVIDIA's driver lets only root sample kernels, unless it is loaded with "
                        "NVreg_RestrictProfilingToAdminUsers=0");
        const bool isLacking = result == 27 || result == 33 || (result >= 41 && result <= 45);
        nadir::fail(isLacking ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : ZE_RESULT_ERROR_NOT_AVAILABLE,
                    "CUPTI's {} has failed with code {}: {}", function, result,
                    isLacking ? "the device has no sampling of kernels here"
                              : "another profiler may be using the GPU");
    }

    /// The parameters of every function start alike.
    struct Target {
        /// Of the whole request.
        size_t size = sizeof(Target);
        void *reserved = nullptr;
        Cuda::Context context;
    };

    struct ReasonCount {
        Target target;
        size_t *count;
    };

    static constexpr size_t reasonNameBytes = 128;
    struct ReasonList {
        Target target;
        size_t count;
        uint32_t *numbers;
        char **names;
    };

    struct Setting {
        static constexpr int periodLog2 = 1, hardwareBytes = 4, buffer = 8, workerMilliseconds = 9;
        int which, result = 0;
        std::array<uint64_t, 3> value;
    };
    struct Settings {
        Target target;
        size_t count;
        Setting *settings;
    };

    struct Reason {
        uint32_t number, samples;
    };
    struct Place {
        size_t size = sizeof(Place);
        uint64_t moduleChecksum = 0, offset = 0;
        uint32_t functionNumber = 0, padding = 0;
        const char *function = nullptr;
        size_t reasonCount = 0;
        Reason *reasons = nullptr;
        uint32_t launch = 0;
    };
    struct Samples {
        size_t size = sizeof(Samples), room = 0;
        uint64_t total = 0, dropped = 0;
        size_t count = 0, remaining = 0;
        uint64_t range = 0;
        Place *places = nullptr;
        uint64_t ofDriver = 0;
        uint8_t hasOverflowed = 0;
    };
    struct Fetch {
        Target target;
        Samples *samples;
    };

    template <class Parameters>
    using F = Function<Cupti, Parameters *>;

    F<Target> enable{"cuptiPCSamplingEnable"}, disable{"cuptiPCSamplingDisable"};
    F<ReasonCount> countReasons{"cuptiPCSamplingGetNumStallReasons"};
    F<ReasonList> listReasons{"cuptiPCSamplingGetStallReasons"};
    F<Settings> configure{"cuptiPCSamplingSetConfigurationAttribute"};
    F<Fetch> fetch{"cuptiPCSamplingGetData"};
};

inline const Cupti &cupti() {
    return perProcess<Cupti>();
}

} // namespace nadir::nvidia
