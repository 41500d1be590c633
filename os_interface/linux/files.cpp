#include "os_interface/files.h"

#include "base/error.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/process.h"

#include <fcntl.h>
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

} // namespace

std::string readFile(const std::filesystem::path &path, size_t limit) {
    const Descriptor file(uninterrupted([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC); }));
    if (!file)
        failSystem(errno, "open", quote(path.native()));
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

void replaceFile(const std::filesystem::path &path, std::string_view contents) {
    std::string temporary = path.native() + ".XXXXXX";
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
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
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
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace nadir::os
