#include "cli/installation.h"

#include "base/error.h"
#include "cli/linux/libraries.h"
#include "os_interface/process.h"
#include "profiler/records.h"

#include <CLI/CLI.hpp>

namespace nadir::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char *libraryPath = "LD_LIBRARY_PATH";

void prependToLibraryPath(const fs::path &folder) {
    if (folder.native().find_first_of(":;") != std::string::npos)
        fail(ZE_RESULT_ERROR_UNKNOWN, "{} cannot be on {}, which a colon or semicolon divides; move it",
             quote(folder.native()), libraryPath);
    const std::string before = os::environmentVariable(libraryPath);
    setenv(libraryPath, (folder.native() + (before.empty() ? "" : ":" + before)).c_str(), 1);
}

bool isElf(const fs::path &file) {
    std::array<char, 4> magic{};
    std::ifstream(file, std::ios::binary).read(magic.data(), magic.size());
    return std::string_view(magic.data(), magic.size()) == "\177ELF";
}

} // namespace

fs::path privateFolder() {
    return os::ownDirectory().parent_path() / "lib" / "nadir";
}

fs::path ownDriver() {
    return privateFolder() / driverName;
}

fs::path ownLoader() {
    return privateFolder() / "loader" / loaderName;
}

fs::path ownOpenClLibrary() {
    return privateFolder() / "libnadir_opencl.so";
}

std::string chooseDriver(const std::string &option) {
    std::error_code absent;
    if (const std::string word = lowercase(trim(option)); word == "system" || word == "nadir")
        return word == "system" ? "" : ownDriver();
    if (!option.empty()) {
        const fs::path file =
            fs::is_directory(option, absent) ? fs::path(option) / driverName : fs::path(option);
        if (!fs::is_regular_file(file, absent))
            throw CLI::ValidationError("--driver", text("there is no file {}", quote(file.native())));
        if (!isElf(file))
            throw CLI::ValidationError("--driver", text("{} is no library", quote(file.native())));
        return fs::absolute(file);
    }
    if (!trim(os::environmentVariable(driversVariable)).empty())
        return "";
    const std::string folders = os::environmentVariable(libraryPath);
    for (const fs::path folder : split(folders, ":;"))
        if (fs::exists(folder / driverName, absent))
            return fs::absolute(folder / driverName);
    return ownDriver();
}

void selectDriver(const std::string &driver) {
    if (driver.empty())
        return;
    // Under nadir profile, the profiler stays in front.
    if (!os::environmentVariable(profiler::folderVariable).empty()) {
        setenv(profiler::driverVariable, driver.c_str(), 1);
        return;
    }
    // The loader divides its list at commas.
    const bool hasComma = driver.find(',') != std::string::npos;
    if (hasComma) {
        prependToLibraryPath(fs::path(driver).parent_path());
        openLibrary(
            driver); // This process's linker has read its path already, but knows what is loaded by name.
    }
    setenv(driversVariable, (hasComma ? fs::path(driver).filename().native() : driver).c_str(), 1);
}

void prepareForProgram() {
    if (!isRecentLoader(loaderName))
        prependToLibraryPath(ownLoader().parent_path());
    setenv("SYCL_DEVICE_ALLOWLIST", "BackendName:level_zero", 0);
}

void selectOpenClLibrary() {
    // ocl-icd takes a library in place of the folder of vendors. Khronos's loader then finds no folder, and
    // takes the list of libraries.
    setenv("OCL_ICD_VENDORS", ownOpenClLibrary().c_str(), 1);
    setenv("OCL_ICD_FILENAMES", ownOpenClLibrary().c_str(), 1);
}

} // namespace nadir::cli
