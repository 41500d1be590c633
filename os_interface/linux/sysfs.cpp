#include "os_interface/linux/sysfs.h"

#include "base/error.h"
#include "os_interface/files.h"
#include "os_interface/linux/descriptor.h"

#include <fcntl.h>

#include <algorithm>

namespace nadir::os {

bool exists(const std::filesystem::path &path) {
    return !path.empty() && access(path.c_str(), F_OK) == 0;
}

std::string probeText(const std::filesystem::path &file) {
    // Most probes miss, and a miss need not cost an exception.
    if (faccessat(AT_FDCWD, file.c_str(), R_OK, AT_EACCESS) != 0)
        return {};
    try {
        return std::string(trim(readFile(file)));
    } catch (const Error &) {
        return {};
    }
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

std::vector<std::filesystem::path> listDirectory(const std::filesystem::path &folder,
                                                 std::string_view prefix) {
    std::vector<std::filesystem::path> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error))
        if (entry->path().filename().native().starts_with(prefix))
            entries.push_back(entry->path());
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
