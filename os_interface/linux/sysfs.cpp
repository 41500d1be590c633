#include "os_interface/linux/sysfs.h"

#include "base/error.h"
#include "os_interface/files.h"
#include "os_interface/linux/descriptor.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>

namespace nadir::os {

constexpr size_t longestProbe = size_t{16} << 20;

bool exists(const std::filesystem::path &path) {
    return !path.empty() && access(path.c_str(), F_OK) == 0;
}

std::filesystem::path resolve(const std::filesystem::path &path) {
    std::error_code error;
    std::filesystem::path found = std::filesystem::canonical(path, error);
    failIfExhausted(error.value(), path.native());
    return found;
}

std::string probeText(const std::filesystem::path &file) {
    if (file.empty())
        return {};
    const Descriptor opened(uninterrupted([&] { return open(file.c_str(), O_RDONLY | O_CLOEXEC); }));
    if (!opened)
        failIfExhausted(errno, file.native());
    std::string contents;
    // A short read is the end of a file of /sys. One of /proc may go on after any whole record.
    const bool inSysfs = file.native().starts_with("/sys/");
    for (std::array<char, 4096> page{}; opened;) {
        const ssize_t size = uninterrupted([&] { return read(opened.get(), page.data(), page.size()); });
        if (size < 0 || contents.size() > longestProbe)
            return {};
        contents.append(page.data(), static_cast<size_t>(size));
        if (size == 0 || (inSysfs && size < std::ssize(page)))
            break;
    }
    return std::string(trim(contents));
}

std::optional<uint64_t> probeNumber(const std::filesystem::path &file) {
    return parseNumber<uint64_t>(probeText(file));
}

std::optional<uint32_t> probeHex(const std::filesystem::path &file) {
    return parseHex<uint32_t>(probeText(file));
}

int64_t readNumber(const std::filesystem::path &file) {
    return requireNumber(readFile(file), file);
}

int64_t requireNumber(std::string_view contents, const std::filesystem::path &file) {
    const auto number = parseNumber<int64_t>(contents);
    if (!number)
        fail(ZE_RESULT_ERROR_UNKNOWN, "{} holds {}, which is not a number", quote(file.native()),
             quote(contents));
    return *number;
}

// Not std::filesystem's iterator, which terminates the process when an allocation fails.
void forEachEntry(const std::string &folder, const std::function<bool(const char *, int)> &visit) {
    const std::unique_ptr<DIR, int (*)(DIR *)> opened(opendir(folder.c_str()), closedir);
    if (!opened)
        failIfExhausted(errno, folder);
    while (const dirent *entry = opened ? readdir(opened.get()) : nullptr)
        if (const std::string_view name = entry->d_name;
            name != "." && name != ".." && !visit(entry->d_name, dirfd(opened.get())))
            return;
}

std::vector<std::filesystem::path> listDirectory(const std::filesystem::path &folder,
                                                 std::string_view prefix) {
    std::vector<std::filesystem::path> entries;
    forEachEntry(folder.native(), [&](const char *name, int) {
        if (std::string_view(name).starts_with(prefix))
            entries.push_back(folder / name);
        return true;
    });
    std::ranges::sort(entries);
    return entries;
}

std::string_view findField(std::string_view lines, std::string_view key) {
    for (std::string_view line : split(lines, "\n")) {
        if (!line.starts_with(key) || line.find_first_of(": \t", key.size()) != key.size())
            continue;
        line = trim(line.substr(key.size()));
        return trim(line.substr(line.starts_with(':') ? 1 : 0));
    }
    return {};
}

} // namespace nadir::os
