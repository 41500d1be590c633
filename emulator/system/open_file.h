// What stands behind the descriptors that the emulator hands out.
#pragma once

#include "system/shared_memory.h"
#include "system/tree.h"

#include <fcntl.h>

namespace nadir::emulator {

/// Thrown by a read that blocks, to be tried again.
struct NothingYet {};

/// One open file description. Duplicates and children share it, and it is destroyed some time after the
/// last of them closes. Each operation may throw Errno.
class OpenFile {
public:
    virtual ~OpenFile() = default;

    virtual std::string read(const Caller &, std::uint64_t /*offset*/, size_t /*size*/) {
        throw Errno{EINVAL};
    }
    virtual void write(const Caller &, std::string_view) { throw Errno{EINVAL}; }
    virtual Reply ioctl(const Caller &) { return -ENOTTY; }
    virtual Reply seek(const Caller &caller);
    /// A shared mapping. The real kernel makes it, of the shared memory.
    virtual Reply map(const Caller &) { return -ENODEV; }
    /// getdents64.
    virtual Reply list(const Caller &) { return -ENOTDIR; }
    /// bind, recvmsg and the rest; `Caller::call` tells which.
    virtual Reply socketCall(const Caller &) { return -ENOTSOCK; }
    /// The driver's lines of /proc/PID/fdinfo/N.
    virtual std::string fdinfo() { return {}; }
    /// Whether the descriptor is one of the shared memory, rather than a pipe.
    virtual bool mappable() const { return false; }

    /// Empty if the file is not in the tree.
    std::shared_ptr<Node> node;
    /// What /proc/PID/fd/N says.
    std::string path;
    int flags = O_RDWR;
    std::uint64_t position = 0;
    /// The emulator's end of the pipe that the program holds.
    Descriptor backing;
};

/// Recognizes the emulator's descriptors in any process, by the inode of their pipe, or by their position
/// in the shared memory, which no call moves. So dup, fork, exec, descriptor passing and close need no
/// interception.
class OpenFiles {
public:
    explicit OpenFiles(const SharedMemory &memory);

    /// The reply gives the caller a descriptor for the file.
    Reply add(const std::shared_ptr<OpenFile> &file, int flags);
    std::shared_ptr<OpenFile> find(pid_t thread, int descriptor) const;
    /// Destroys the files that no process holds any more.
    void reap();

private:
    using Inode = std::pair<dev_t, ino_t>;

    /// Null unless that fdinfo file describes one of the shared memory's descriptors.
    std::shared_ptr<OpenFile> findMappable(const Descriptor &info) const;

    const SharedMemory &memory_;
    /// Its lines in fdinfo that name the mount and the inode.
    std::string memoryIdentity_;
    /// The fdinfo files of recent threads and descriptors. Reading one again is all that an ioctl then takes.
    mutable std::map<std::pair<pid_t, int>, Descriptor> infos_;
    Inode memoryInode_;
    std::map<Inode, std::shared_ptr<OpenFile>> pipes_;
    std::map<off_t, std::shared_ptr<OpenFile>> mappable_;
    off_t lastPosition_ = 0;
    size_t reapAt_ = 0;
};

/// Opens the file behind one of the emulator's own descriptors once more, as a separate description.
Descriptor reopen(const Descriptor &descriptor, int flags);

/// A sysfs attribute, read and written as kernfs does it.
std::shared_ptr<OpenFile> openAttribute(Tree &tree);
std::shared_ptr<OpenFile> openFolder();

} // namespace nadir::emulator
