#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace nadir::os {

/// A whole file, of at most `limit` bytes. Throws an Error whose code says why it cannot be read:
/// INSUFFICIENT_PERMISSIONS, NOT_AVAILABLE and so on.
std::string readFile(const std::filesystem::path &path, size_t limit = size_t{16} << 20);

/// Readers see the old file or the new one, never a part. The file is private to this user.
void replaceFile(const std::filesystem::path &path, std::string_view contents);

/// Creates the folder if it is missing. Throws an Error unless it is this user's, and only theirs to write.
void requirePrivateDirectory(const std::filesystem::path &path);

/// A new folder that is private to this user. It is removed with this object, and so is all that it holds.
class WorkFolder {
public:
    WorkFolder();
    WorkFolder(const WorkFolder &) = delete;
    WorkFolder &operator=(const WorkFolder &) = delete;
    ~WorkFolder();

    const std::filesystem::path &path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace nadir::os
