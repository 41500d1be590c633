#include "os_interface/files.h"

#include "base/error.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/process.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>

namespace nadir::os {
namespace {

int writeAll(const Descriptor &file, std::string_view contents) {
    // A write past the limit would raise SIGXFSZ, which ends the application.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur)
        return EFBIG;
    while (!contents.empty()) {
        const ssize_t size =
            uninterrupted([&] { return write(file.get(), contents.data(), contents.size()); });
        if (size < 0)
            return errno;
        contents.remove_prefix(static_cast<size_t>(size));
    }
    return 0;
}

constexpr std::string_view unfinishedSuffix = ".XXXXXX";

Descriptor openToRead(const std::filesystem::path &path, int flags = 0) {
    Descriptor file(uninterrupted([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | flags); }));
    if (const int error = errno; !file)
        failSystem(error, "open", quote(path.native()));
    return file;
}

bool isOnlyOursToWrite(const struct stat &status) {
    return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string readAll(const Descriptor &file, const std::filesystem::path &path, size_t limit) {
    std::string contents;
    std::array<char, 16384> buffer; // read() fills what is used.
    while (const ssize_t size =
               uninterrupted([&] { return read(file.get(), buffer.data(), buffer.size()); })) {
        if (size < 0 || contents.size() + static_cast<size_t>(size) > limit)
            failSystem(size < 0 ? errno : EFBIG, "read", quote(path.native()));
        contents.append(buffer.data(), static_cast<size_t>(size));
    }
    return contents;
}

} // namespace

std::string readFile(const std::filesystem::path &path, size_t limit) {
    return readAll(openToRead(path), path, limit);
}

std::string usePrivateFile(const std::filesystem::path &path, size_t limit) {
    // The open file is judged, as whoever can write to a folder above may swap the path.
    const Descriptor file = openToRead(path, O_NOFOLLOW | O_NONBLOCK);
    struct stat status{};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || !isOnlyOursToWrite(status))
        fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "{} is not a file that only this user can write to",
             quote(path.native()));
    futimens(file.get(), nullptr); // On a read-only disk, it stays as it is.
    return readAll(file, path, limit);
}

bool isUnfinishedSuffix(std::string_view suffix) {
    return suffix.size() == unfinishedSuffix.size() && suffix.starts_with('.');
}

std::vector<FileFacts> listFiles(const std::filesystem::path &folder) {
    std::vector<FileFacts> files;
    for (const std::filesystem::path &path : listDirectory(folder, ""))
        if (struct stat status{}; lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
            files.push_back({path.filename(), static_cast<uint64_t>(status.st_size),
                             std::chrono::system_clock::from_time_t(status.st_mtim.tv_sec) +
                                 std::chrono::nanoseconds(status.st_mtim.tv_nsec)});
    return files;
}

void replaceFile(const std::filesystem::path &path, std::string_view contents) {
    std::string temporary = path.native() + std::string(unfinishedSuffix);
    const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
    if (!file)
        failSystem(errno, "create", quote(path.native()));
    int error = writeAll(file, contents);
    if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0)
        error = errno;
    if (error != 0) {
        unlink(temporary.c_str());
        failSystem(error, "write", quote(path.native()));
    }
}

void requirePrivateDirectory(const std::filesystem::path &path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
        const std::filesystem::path folder = path.has_filename() ? path : path.parent_path();
        std::error_code ignored; // mkdir() reports the consequence.
        std::filesystem::create_directories(folder.parent_path(), ignored);
        if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || stat(folder.c_str(), &status) != 0)
            failSystem(errno, "create", quote(path.native()));
    }
    if (!S_ISDIR(status.st_mode) || !isOnlyOursToWrite(status))
        fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "{} is not a folder that only this user can write to",
             quote(path.native()));
}

WorkFolder::WorkFolder() {
    const std::string chosen = environmentVariable("TMPDIR");
    std::string pattern = (chosen.starts_with('/') ? chosen : "/tmp") + "/nadir-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
        failSystem(errno, "create", quote(pattern));
    path_ = pattern;
}

WorkFolder::~WorkFolder() {
    // std::filesystem::remove_all terminates the process when an allocation fails.
    const auto removeOne = [](const char *path, const struct stat *, int, FTW *) {
        return std::remove(path);
    };
    nftw(path_.c_str(), removeOne, 4, FTW_DEPTH | FTW_PHYS);
}

} // namespace nadir::os
