// Where Nadir's files are, and the environment that leads a loader to a driver.
#pragma once

#include <filesystem>
#include <string>

namespace nadir::cli {

inline constexpr const char *loaderName = "libze_loader.so.1";
inline constexpr const char *driverName = "libze_intel_gpu.so.1";
/// The loader then opens these drivers and no others.
inline constexpr const char *driversVariable = "ZE_ENABLE_ALT_DRIVERS";

/// lib/nadir, seen from the command. It holds the driver, or a link to it, and all its tools.
std::filesystem::path privateFolder();
std::filesystem::path ownDriver();
std::filesystem::path ownLoader();
std::filesystem::path ownOpenClLibrary();

/// The library that `option`, the value of --driver, stands for. With none it is the driver that the
/// environment names, or else Nadir. Empty for the loader's own choice.
std::string chooseDriver(const std::string &option);

/// Sets this process's environment so that a loader opens `driver`, which is a result of chooseDriver().
void selectDriver(const std::string &driver);

/// Sets what else a program needs: a loader that is new enough, and SYCL's leave to use any vendor's device.
void prepareForProgram();

/// Sets this process's environment so that an OpenCL loader opens Nadir's library, and no other.
void selectOpenClLibrary();

} // namespace nadir::cli
