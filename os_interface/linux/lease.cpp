// A lease is a file that holds only its label. Its users hold shared locks on it, and its owner ends it with
// an exclusive one.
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

/// The label is final. A client that takes the file for memory then fails to map it.
constexpr int labelledSeals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;

bool isLabelled(int descriptor) {
    const int seals = fcntl(descriptor, F_GET_SEALS);
    return seals >= 0 && (seals & labelledSeals) == labelledSeals;
}

bool canBeLease(const struct stat &status) {
    return S_ISREG(status.st_mode) && std::cmp_less_equal(status.st_size, Lease::mostLabelBytes);
}

class LockedFile final : public Lease {
public:
    LockedFile(Descriptor file, const struct stat &status)
        : file_(std::move(file)), name_(leaseName(status, static_cast<uint32_t>(file_.get()))) {}

    uint64_t name() const override { return name_; }

    int lend(std::string_view label) override {
        const std::lock_guard lock(mutex_);
        if (!hasLabel_ && !isLabelled(file_.get())) {
            // Without its label, it still serves the handles that arrive whole.
            const size_t size = isWithinFileLimit(label.size()) ? label.size() : 0;
            if (std::cmp_not_equal(pwrite(file_.get(), label.data(), size, 0), size) ||
                fcntl(file_.get(), F_ADD_SEALS, labelledSeals) != 0)
                failSystem(errno, "label", "the lease of shared memory");
        }
        hasLabel_ = true;
        return lent_.get();
    }

    bool tryToEnd() noexcept override { return flock(file_.get(), LOCK_EX | LOCK_NB) == 0; }

private:
    Descriptor file_;
    LentDescriptor lent_{file_};
    const uint64_t name_;
    std::mutex mutex_;
    bool hasLabel_ = false;
};

} // namespace

std::shared_ptr<Lease> Lease::create() {
    Descriptor file(memfd_create("nadir-lease", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0)
        failSystem(errno, "create", "the lease of shared memory");
    return std::make_shared<LockedFile>(std::move(file), status);
}

std::shared_ptr<Lease> Lease::join(uint32_t process, uint64_t name) {
    const uint32_t descriptor = static_cast<uint32_t>(name) - 1;
    const std::string link = text("/proc/{}/fd/{}", process, descriptor);
    struct stat status{};
    const auto isCurrent = [&] {
        if (stat(link.c_str(), &status) == 0)
            return canBeLease(status) && leaseName(status, descriptor) == name;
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
            return std::make_shared<LockedFile>(std::move(file), status);
    }
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
         "process {} has freed what the handle stands for, has ended, or cannot be seen from here", process);
}

std::string Lease::labelOf(int descriptor) {
    struct stat status{};
    if (fstat(descriptor, &status) != 0 || !canBeLease(status) || !isLabelled(descriptor))
        return {};
    std::string label(static_cast<size_t>(status.st_size), 0);
    if (pread(descriptor, label.data(), label.size(), 0) != status.st_size)
        failSystem(errno, "read", "the lease of shared memory");
    return label;
}

} // namespace nadir::os
