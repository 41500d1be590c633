// Between `nadir profile` and the library that it puts into a program. Both are of one build, so this may
// change freely.
#pragma once

#include <cstdint>

namespace nadir::profiler {

inline constexpr const char *libraryName = "libnadir_profiler.so";

/// The driver that the library stands in front of.
inline constexpr const char *driverVariable = "NADIR_PROFILE_DRIVER";
/// Each process writes a file of records here.
inline constexpr const char *folderVariable = "NADIR_PROFILE_FOLDER";
/// In nanoseconds; unset for no IP sampling.
inline constexpr const char *periodVariable = "NADIR_PROFILE_PERIOD";
/// A metric group's name, or `usualCounters`; unset for none.
inline constexpr const char *countersVariable = "NADIR_PROFILE_COUNTERS";
inline constexpr const char *usualCounters = "auto";

/// `textBytes` follow it: up to three strings, each ended by a null. Times are Level Zero's host nanoseconds.
struct Record {
    enum class Kind : uint8_t {
        /// `id` is the process's. The text is its name.
        Process,
        /// These give an `id` to a name, counting from 0 in each file. A track is a queue or an immediate
        /// list.
        Kernel,
        Transfer,
        Track,
        /// The kernel or transfer `id` has run on `track`.
        Run,
        /// It has run, or is still running, and its times cannot be had.
        Untimed,
        /// `value` samples at line `id`, or with no file at offset `start`. The text is the function, then
        /// the file.
        Samples,
        /// These give an `id` to a metric, of which values add up or do not. The text is its name, unit and
        /// device.
        SummedMetric,
        AveragedMetric,
        /// The metric `id` was `value` from `start` for `duration`.
        Count,
        /// Something that the user should know.
        Note,
        /// The process has exited, and nothing is missing.
        End,
    };

    Kind kind;
    uint32_t id = 0;
    uint32_t track = 0;
    uint32_t textBytes = 0;
    int64_t start = 0;
    int64_t duration = 0;
    double value = 0;
};

} // namespace nadir::profiler
