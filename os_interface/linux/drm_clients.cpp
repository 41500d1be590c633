#include "os_interface/linux/drm_clients.h"

#include "base/text.h"
#include "os_interface/linux/sysfs.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace nadir::os {
namespace {

/// Calls `visit(number, name, folder's descriptor)` for each entry whose name is a number, until it returns
/// false. A machine has a great many descriptors, so this makes no path for each.
template <class Visit>
void forEachNumbered(const std::string &path, Visit visit) {
    forEachEntry(path, [&](const char *name, int folder) {
        const auto number = parseNumber<uint32_t>(name);
        return !number || visit(*number, name, folder);
    });
}

} // namespace

std::vector<OpenFile> findOpenFiles(std::span<const std::string> devices) {
    std::vector<OpenFile> files;
    forEachNumbered("/proc", [&](uint32_t process, const char *, int) {
        forEachNumbered(text("/proc/{}/fd", process), [&](uint32_t descriptor, const char *name, int folder) {
            std::array<char, 64> link{};
            const ssize_t size = readlinkat(folder, name, link.data(), link.size());
            if (size < 0)
                return errno == ENOENT; // Any other failure is the whole process's.
            // Containers give nodes other names. Only those in /dev are looked at: another file system may
            // hang.
            if (struct stat status{};
                std::string_view(link.data(), static_cast<size_t>(size)).starts_with("/dev/dri/") &&
                fstatat(folder, name, &status, 0) == 0 && S_ISCHR(status.st_mode) &&
                std::ranges::count(devices, text("{}:{}", major(status.st_rdev), minor(status.st_rdev))) != 0)
                files.push_back({process, descriptor});
            return true;
        });
        return true;
    });
    std::ranges::sort(files);
    return files;
}

DrmClient parseDrmClient(std::string_view fdinfo) {
    DrmClient client;
    constexpr std::string_view prefix = "drm-";
    for (const std::string_view line : split(fdinfo, "\n")) {
        const size_t colon = line.find(':');
        if (!line.starts_with(prefix) || colon == std::string_view::npos)
            continue;
        const std::string_view key = line.substr(prefix.size(), colon - prefix.size());
        const auto words = split(line.substr(colon + 1), whitespace);
        if (words.empty())
            continue;
        const auto number = parseNumber<uint64_t>(words[0]);
        if (key == "pdev")
            client.pciAddress = words[0];
        else if (key == "client-id" && number)
            client.id = *number;
        else if (number)
            client.counters[std::string(key)] = *number << (words.back() == "KiB"   ? 10
                                                            : words.back() == "MiB" ? 20
                                                                                    : 0);
    }
    return client;
}

DrmClient readDrmClient(OpenFile file) {
    return parseDrmClient(probeText(text("/proc/{}/fdinfo/{}", file.process, file.descriptor)));
}

} // namespace nadir::os
