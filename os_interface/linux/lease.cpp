// A lease is an empty file. Its users hold shared locks on it, and its owner ends it with an exclusive one.
#include "os_interface/lease.h"

#include "base/error.h"
#include "os_interface/linux/descriptor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace nadir::os {
namespace {

/// The inode tells a lease from a later file with the same descriptor.
uint64_t leaseName(const struct stat &status, uint32_t descriptor) {
    return (uint64_t{status.st_ino} << 32) | (descriptor + 1);
}

class LockedFile final : public Lease {
public:
    explicit LockedFile(Descriptor file) : file_(std::move(file)) {
        struct stat status{};
        if (fstat(file_.get(), &status) != 0)
            failSystem(errno, "examine", "the lease of shared memory");
        name_ = leaseName(status, static_cast<uint32_t>(file_.get()));
    }

    uint64_t name() const override { return name_; }
    int descriptor() const override { return file_.get(); }
    bool tryToEnd() noexcept override { return flock(file_.get(), LOCK_EX | LOCK_NB) == 0; }

private:
    Descriptor file_;
    uint64_t name_ = 0;
};

} // namespace

std::shared_ptr<Lease> Lease::create() {
    Descriptor file(memfd_create("nadir-lease", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file || fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SEAL) != 0)
        failSystem(errno, "create", "the lease of shared memory");
    return std::make_shared<LockedFile>(std::move(file));
}

std::shared_ptr<Lease> Lease::join(uint32_t process, uint64_t name) {
    const uint32_t descriptor = static_cast<uint32_t>(name) - 1;
    const std::string link = text("/proc/{}/fd/{}", process, descriptor);
    const auto isCurrent = [&] {
        struct stat status{};
        if (stat(link.c_str(), &status) == 0)
            return S_ISREG(status.st_mode) && status.st_size == 0 && leaseName(status, descriptor) == name;
        if (errno == EACCES || errno == EPERM)
            failForbidden(process);
        return false;
    };
    if (isCurrent()) {
        // A lock belongs to an open file description, so a duplicate of the owner's would not do.
        Descriptor file(::open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
        if (!file && errno != ENOENT)
            failSystem(errno, "open", "the lease of shared memory");
        // The owner may have ended the lease and closed it just before the lock was taken.
        if (file && flock(file.get(), LOCK_SH | LOCK_NB) == 0 && isCurrent())
            return std::make_shared<LockedFile>(std::move(file));
    }
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
         "process {} has freed what the handle stands for, has ended, or cannot be seen from here", process);
}

} // namespace nadir::os
