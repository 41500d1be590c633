// Every parser of the driver's, as a function of any bytes. It may throw a nadir::Error, and nothing else.
#pragma once

#include "base/error.h"
#include "os_interface/files.h"

#include <functional>

namespace nadir::fuzz {

struct Target {
    std::string_view name;
    void (*run)(std::string_view input);
    /// Sound inputs to start from.
    std::vector<std::string> (*seeds)();

    /// Returns whether the input was accepted.
    bool attempt(std::string_view input) const {
        try {
            run(input);
            return true;
        } catch (const Error &) {
            return false;
        }
    }
};

std::vector<Target> compilerTargets();
std::vector<Target> metricTargets();
std::vector<Target> systemTargets();
std::vector<Target> kernelReplyTargets();
std::vector<Target> ipcTargets();

inline std::vector<Target> allTargets() {
    std::vector<Target> all;
    for (const auto more : {compilerTargets, metricTargets, systemTargets, kernelReplyTargets, ipcTargets})
        for (const Target &target : more())
            all.push_back(target);
    return all;
}

/// Removes the first byte, by which an input chooses among `count` things.
inline size_t choose(std::string_view &input, size_t count) {
    const size_t choice = input.empty() ? 0 : static_cast<uint8_t>(input.front()) % count;
    input.remove_prefix(input.empty() ? 0 : 1);
    return choice;
}

inline std::string chosen(size_t choice, std::string_view rest) {
    return static_cast<char>(choice) + std::string(rest);
}

/// From the tests' folder.
inline std::string fixture(const char *path) {
    return os::readFile(std::filesystem::path(TESTS_FOLDER) / path);
}

/// For what must hold of a result.
inline void expect(bool condition, const char *claim) {
    if (!condition)
        throw std::logic_error(claim);
}

} // namespace nadir::fuzz
