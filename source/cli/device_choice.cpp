#include "cli/device_choice.h"

#include "base/error.h"
#include "cli/json.h"
#include "cli/level_zero.h"
#include "cli/linux/programs.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace nadir::cli {
namespace {

struct Candidate {
    std::string number;
    std::string name;
    std::string backend;
    /// For ZE_AFFINITY_MASK, which counts within each back end.
    std::string mask;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidate, number, name, backend, mask)

void addCandidates(const std::vector<Device> &devices, const std::string &prefix,
                   std::vector<Candidate> &all) {
    for (size_t index = 0; index < devices.size(); ++index) {
        const Device &device = devices[index];
        const std::string mask = text("{}{}", prefix, index);
        all.push_back({device.number, device.properties.name, backendOf(device), mask});
        addCandidates(device.parts, mask + ".", all);
    }
}

/// In a child, as the driver reads the environment only once.
std::vector<Candidate> findCandidates() {
    const Isolated found = isolate(
        [] {
            std::vector<Candidate> all;
            for (const Driver &driver : findDrivers())
                addCandidates(driver.devices, "", all);
            std::cout << dump(nlohmann::json(all));
        },
        std::chrono::minutes(1));
    if (!found.mishap.empty())
        fail(ZE_RESULT_ERROR_UNKNOWN, "the driver {}", found.mishap);
    if (found.output.empty())
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "{}", trim(found.diagnostics));
    return nlohmann::json::parse(found.output);
}

} // namespace

void selectDevice(const std::string &typed) {
    std::string wanted = lowercase(trim(typed));
    if (wanted.empty())
        return;
    if (wanted == "cpu")
        wanted = "host";
    unsetenv("ZE_AFFINITY_MASK");
    // By default the host is listed only where there is no GPU.
    if (wanted == "host" || wanted.starts_with("host:"))
        setenv("NADIR_BACKENDS", "host", 1);
    else if (wanted.starts_with("intel") || wanted.starts_with("nvidia"))
        unsetenv("NADIR_BACKENDS");

    const std::vector<Candidate> all = findCandidates();
    if (std::ranges::count(all, wanted, &Candidate::backend) != 0) {
        setenv("NADIR_BACKENDS", wanted.c_str(), 1);
        return;
    }
    const bool isNumber = wanted.size() < 3 || wanted.find('.') != std::string::npos;
    std::vector<const Candidate *> matches;
    std::vector<std::string> known;
    for (const Candidate &device : all) {
        const bool isRoot = device.mask.find('.') == std::string::npos;
        if (device.number == wanted || device.backend + ":" + device.mask == wanted ||
            (isRoot && !isNumber && lowercase(device.name).find(wanted) != std::string::npos))
            matches.push_back(&device);
        if (isRoot)
            known.push_back(text("{} ({})", device.number, device.name));
    }
    if (matches.size() != 1)
        throw CLI::ValidationError("--device", text("{} fits {}; there are {}", quote(typed),
                                                    matches.empty() ? "no device" : "several devices",
                                                    fmt::join(known, ", ")));
    setenv("NADIR_BACKENDS", matches[0]->backend.c_str(), 1);
    setenv("ZE_AFFINITY_MASK", matches[0]->mask.c_str(), 1);
}

} // namespace nadir::cli
