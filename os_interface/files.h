#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::os {

/// A whole file, of at most `limit` bytes. Throws an Error whose code says why it cannot be read:
/// INSUFFICIENT_PERMISSIONS, NOT_AVAILABLE and so on.
std::string readFile(const std::filesystem::path &path, size_t limit = size_t{16} << 20);

/// The same for a file that is to be trusted: it throws unless only this user can have written it. The file
/// then counts as changed.
std::string usePrivateFile(const std::filesystem::path &path, size_t limit);

/// Readers see the old file or the new one, never a part. The file is private to this user.
void replaceFile(const std::filesystem::path &path, std::string_view contents);

/// Whether replaceFile() leaves a file whose name goes on like this, if it is killed.
bool isUnfinishedSuffix(std::string_view suffix);

struct FileFacts {
    std::string name;
    uint64_t bytes;
    std::chrono::system_clock::time_point changed;
};

/// The plain files of a folder. None if it cannot be read.
std::vector<FileFacts> listFiles(const std::filesystem::path &folder);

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
