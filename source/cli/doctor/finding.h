#pragma once

#include "cli/level_zero.h"
#include "os_interface/clock.h"

#include <algorithm>
#include <functional>

namespace nadir::cli {

struct Finding {
    /// A note is a limit that a user may well live with. A problem keeps a device from running kernels.
    enum class Level : uint8_t { Ok, Note, Problem };

    Level level;
    std::string subject;
    std::string sentence;
    /// What mends it, as a command where there is one.
    std::string remedy;
};
using Report = std::function<void(const Finding &)>;

/// Each GPU on the PCI bus: its kernel driver, and whether this user can reach it.
void examineCards(const Report &report);
/// The loader and the driver that a program gets when it is started plainly.
void examineLibraries(const Report &report);
/// Runs a kernel on the device, and tries its metrics and sensors.
void examineDevice(const Device &device, const Report &report);
/// Whether an OpenCL program that is started plainly finds Nadir. Returns whether the system has a loader.
bool examineOpenClLoader(os::Deadline end, const Report &report);
/// Builds and runs a kernel through OpenCL on the device with this number, in a process of its own.
void examineOpenCl(const std::string &number, os::Deadline end, const Report &report);
/// Runs the installed programs on the device with this number, each in a process of its own.
void examineWithPrograms(const std::string &number, os::Deadline end, const Report &report);

/// How long one test may take, if all must be over at `end`.
inline std::chrono::seconds limitOfTest(os::Deadline end) {
    using std::chrono::seconds;
    return std::clamp(std::chrono::ceil<seconds>(end - os::Clock::now()), seconds(1), seconds(60));
}

} // namespace nadir::cli
