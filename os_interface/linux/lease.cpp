// A lease is a byte of an empty file. Its users hold read locks on that byte, and its owner ends it with a
// write lock. Many leases share a file, so that most cost neither a descriptor nor, to create, a system call.
#include "os_interface/lease.h"

#include "base/error.h"
#include "base/lazy.h"
#include "os_interface/linux/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <map>

namespace nadir::os {
namespace {

/// The kernel searches a file's locks one by one, so a file has no more leases than this.
constexpr uint32_t leasesPerFile = 1024;

struct LeaseName {
    /// It tells the file from a later one with the same descriptor.
    uint32_t inode;
    uint32_t descriptor;
    uint32_t byte;

    static constexpr uint32_t mostDescriptors = UINT32_MAX / leasesPerFile;

    static LeaseName unpack(uint64_t name) {
        const auto place = static_cast<uint32_t>(name);
        return {static_cast<uint32_t>(name >> 32), place / leasesPerFile - 1, place % leasesPerFile};
    }
    uint64_t pack() const { return uint64_t{inode} << 32 | ((descriptor + 1) * leasesPerFile + byte); }
};

Descriptor createEmptyFile() {
    Descriptor file(memfd_create("nadir-lease", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!file || fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SEAL) != 0)
        failSystem(errno, "create", "the lease of shared memory");
    return file;
}

/// An open file description, to which locks belong. The owner has one, and each process with users another.
class LeaseFile {
public:
    explicit LeaseFile(Descriptor file) : file_(std::move(file)) {
        struct stat status{};
        if (fstat(file_.get(), &status) != 0)
            failSystem(errno, "examine", "the lease of shared memory");
        if (static_cast<uint32_t>(file_.get()) >= LeaseName::mostDescriptors)
            failSystem(EMFILE, "name", "the lease of shared memory");
        inode_ = static_cast<uint32_t>(status.st_ino);
    }

    LeaseName nameOf(uint32_t byte) const { return {inode_, static_cast<uint32_t>(file_.get()), byte}; }

    /// Another file, as whoever has this description can change the locks of all its leases.
    int standIn() {
        const std::lock_guard lock(mutex_);
        if (!standIn_)
            standIn_ = createEmptyFile();
        return standIn_.get();
    }

    bool tryToEnd(uint32_t byte) const noexcept { return setLock(byte, F_WRLCK); }

    bool tryToJoin(uint32_t byte) {
        const std::lock_guard lock(mutex_);
        size_t &users = users_[byte];
        if (users == 0 && !setLock(byte, F_RDLCK))
            return false;
        ++users;
        return true;
    }

    void leave(uint32_t byte) noexcept {
        // A forked child shares the description, and would take its parent's lock away.
        if (depth_ != forkDepth)
            return;
        const std::lock_guard lock(mutex_);
        if (--users_.find(byte)->second == 0)
            setLock(byte, F_UNLCK);
    }

private:
    bool setLock(uint32_t byte, short type) const noexcept {
        struct flock lock{.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
        return fcntl(file_.get(), F_OFD_SETLK, &lock) == 0;
    }

    const Descriptor file_;
    const unsigned depth_ = forkDepth;
    uint32_t inode_ = 0;
    std::mutex mutex_;
    Descriptor standIn_;
    /// Of this process, by byte.
    std::map<uint32_t, size_t> users_;
};

class LockedByte final : public Lease {
public:
    LockedByte(std::shared_ptr<LeaseFile> file, uint32_t byte) : file_(std::move(file)), byte_(byte) {}
    LockedByte(const LockedByte &) = delete;
    LockedByte &operator=(const LockedByte &) = delete;
    ~LockedByte() override {
        if (hasJoined_)
            file_->leave(byte_);
    }

    bool tryToJoin() { return hasJoined_ = file_->tryToJoin(byte_); }

    uint64_t name() const override { return file_->nameOf(byte_).pack(); }
    int descriptor() const override { return file_->standIn(); }
    bool tryToEnd() noexcept override { return file_->tryToEnd(byte_); }

private:
    const std::shared_ptr<LeaseFile> file_;
    const uint32_t byte_;
    bool hasJoined_ = false;
};

/// The files of this process. Each is closed with its last lease.
struct LeaseFiles {
    std::mutex mutex;
    /// Where the next lease goes. No byte is used twice.
    std::weak_ptr<LeaseFile> newest;
    uint32_t nextByte = 0;
    /// By inode.
    std::map<uint32_t, std::weak_ptr<LeaseFile>> joined;
};

/// Whether `link` is the file of that lease.
bool isLeaseFile(const std::string &link, uint32_t process, const LeaseName &name) {
    struct stat status{};
    if (stat(link.c_str(), &status) == 0)
        return S_ISREG(status.st_mode) && status.st_size == 0 &&
               static_cast<uint32_t>(status.st_ino) == name.inode;
    if (errno == EACCES || errno == EPERM)
        failForbidden(process);
    return false;
}

/// Null if the file has gone.
std::shared_ptr<LeaseFile> openLeaseFile(const std::string &link, uint32_t process, const LeaseName &name) {
    auto &files = perProcess<LeaseFiles>();
    const std::lock_guard lock(files.mutex);
    if (const auto known = files.joined.find(name.inode); known != files.joined.end())
        if (auto file = known->second.lock())
            return file;
    // Look before opening: by now the number may stand for a device or a pipe.
    if (!isLeaseFile(link, process, name))
        return nullptr;
    // A duplicate would share the owner's locks.
    Descriptor opened(::open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!opened && errno != ENOENT)
        failSystem(errno, "open", "the lease of shared memory");
    auto file = opened ? std::make_shared<LeaseFile>(std::move(opened)) : nullptr;
    if (!file || file->nameOf(0).inode != name.inode)
        return nullptr;
    std::erase_if(files.joined, [](const auto &entry) { return entry.second.expired(); });
    files.joined[name.inode] = file;
    return file;
}

} // namespace

std::shared_ptr<Lease> Lease::create() {
    auto &files = perProcess<LeaseFiles>();
    const std::lock_guard lock(files.mutex);
    std::shared_ptr<LeaseFile> file = files.newest.lock();
    if (!file || files.nextByte == leasesPerFile) {
        files.newest = file = std::make_shared<LeaseFile>(createEmptyFile());
        files.nextByte = 0;
    }
    return std::make_shared<LockedByte>(std::move(file), files.nextByte++);
}

std::shared_ptr<Lease> Lease::join(uint32_t process, uint64_t name) {
    const LeaseName place = LeaseName::unpack(name);
    const std::string link = text("/proc/{}/fd/{}", process, place.descriptor);
    if (auto file = openLeaseFile(link, process, place)) {
        auto lease = std::make_shared<LockedByte>(std::move(file), place.byte);
        // The owner may have ended the lease and closed the file just before the lock was taken.
        if (lease->tryToJoin() && isLeaseFile(link, process, place))
            return lease;
    }
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
         "process {} has freed what the handle stands for, has ended, or cannot be seen from here", process);
}

} // namespace nadir::os
