// The small text files of /sys and /proc.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::os {

/// False for an empty path.
bool exists(const std::filesystem::path &path);

/// With its links followed; empty if it is missing.
std::filesystem::path resolve(const std::filesystem::path &path);

/// A file's text, trimmed; empty if it is missing or unreadable. For discovery, where absence is normal.
std::string probeText(const std::filesystem::path &file);
std::optional<uint64_t> probeNumber(const std::filesystem::path &file);
std::optional<uint32_t> probeHex(const std::filesystem::path &file);

/// A file that holds one integer. Throws an Error if it is unreadable or garbled.
int64_t readNumber(const std::filesystem::path &file);
/// The same for contents that have been read already.
int64_t requireNumber(std::string_view contents, const std::filesystem::path &file);

/// Calls `visit(name, folder's descriptor)` for each entry of a folder that may be missing, until it returns
/// false.
void forEachEntry(const std::string &folder, const std::function<bool(const char *, int)> &visit);

/// The entries of a folder whose names start with `prefix`, sorted. None if the folder is missing.
std::vector<std::filesystem::path> listDirectory(const std::filesystem::path &folder,
                                                 std::string_view prefix);

/// The rest of the first line that starts with `key` and then a colon or white space; empty if none does.
std::string_view findField(std::string_view lines, std::string_view key);

} // namespace nadir::os
