#include "system/open_file.h"

#include <fmt/format.h>

#include <dirent.h>
#include <poll.h>

#include <cstring>
#include <filesystem>

namespace nadir::emulator {
namespace {

/// Returns the program's end. The other end hangs up when that is closed for the last time.
Descriptor backWithPipe(OpenFile &file) {
    int ends[2];
    require(pipe2(ends, O_CLOEXEC | (file.flags & O_NONBLOCK)) == 0, ENFILE);
    Descriptor reader(ends[0]);
    Descriptor writer(ends[1]);
    // fdopen checks the access mode.
    if ((file.flags & O_ACCMODE) == O_RDONLY) {
        file.backing = std::move(writer);
        return reader;
    }
    file.backing = std::move(reader);
    if ((file.flags & O_ACCMODE) == O_RDWR)
        return reopen(writer, O_RDWR | (file.flags & O_NONBLOCK));
    return writer;
}

struct flock lockOnByte(off_t position) {
    return {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = position, .l_len = 1};
}

/// Returns the program's description. It holds a lock, which ends with its last descriptor and mapping.
Descriptor backWithMemory(const SharedMemory &memory, off_t position, int flags) {
    Descriptor theirs =
        reopen(memory.file(), ((flags & O_ACCMODE) == O_RDONLY ? O_RDONLY : O_RDWR) | (flags & O_NONBLOCK));
    const struct flock lock = lockOnByte(position);
    require(lseek(theirs.get(), position, SEEK_SET) == position &&
                fcntl(theirs.get(), F_OFD_SETLK, &lock) == 0,
            ENFILE);
    return theirs;
}

std::pair<dev_t, ino_t> inodeOf(const Descriptor &descriptor) {
    struct stat status{};
    fstat(descriptor.get(), &status);
    return {status.st_dev, status.st_ino};
}

class Attribute : public OpenFile {
public:
    explicit Attribute(Tree &tree) : tree_(tree) {}

    std::string read(const Caller &caller, std::uint64_t offset, size_t size) override {
        // A read that continues the last one is served from the same text, and does not reach the driver.
        if (offset == 0 || offset != next_ || node->binary) {
            reachDriver();
            text_ = node->contents(caller);
        }
        std::string part = text_.substr(std::min<size_t>(offset, text_.size()), size);
        next_ = offset + part.size();
        return part;
    }

    void write(const Caller &, std::string_view bytes) override {
        ++tree_.writes;
        reachDriver();
        require(node->store != nullptr, EIO);
        node->store(bytes);
    }

private:
    void reachDriver() const {
        require(!node->removed, ENODEV);
        require(node->accessError == 0, node->accessError);
        if (node->onAccess)
            node->onAccess();
    }

    Tree &tree_;
    std::string text_;
    std::uint64_t next_ = 0;
};

class Folder : public OpenFile {
public:
    std::string read(const Caller &, std::uint64_t, size_t) override { throw Errno{EISDIR}; }

    Reply list(const Caller &caller) override {
        require(!node->removed, ENOENT);
        if (position == 0)
            gather();
        std::string records;
        for (; position < entries_.size(); ++position) {
            const Entry &entry = entries_[position];
            const size_t size = (offsetof(dirent64, d_name) + entry.name.size() + 8) & ~size_t{7};
            if (records.size() + size > static_cast<unsigned>(caller.arguments[2])) {
                require(!records.empty());
                break;
            }
            dirent64 record{.d_ino = entry.inode,
                            .d_off = static_cast<off_t>(position + 1),
                            .d_reclen = static_cast<unsigned short>(size),
                            .d_type = static_cast<unsigned char>(IFTODT(entry.mode))};
            entry.name.copy(record.d_name, sizeof record.d_name - 1);
            records += bytesOf(record).substr(0, size);
        }
        caller.copyOut(caller.arguments[1], records);
        return static_cast<std::int64_t>(records.size());
    }

private:
    struct Entry {
        std::string name;
        ino_t inode;
        mode_t mode;
    };

    void gather() {
        entries_ = {{".", node->inode, S_IFDIR}, {"..", 1, S_IFDIR}};
        for (const auto &[name, child] : node->children)
            entries_.push_back({name, child->inode, child->mode});
        if (!node->overHost)
            return;
        const std::unique_ptr<DIR, int (*)(DIR *)> host(opendir(node->path.c_str()), closedir);
        while (const dirent *entry = host ? readdir(host.get()) : nullptr) {
            const std::string_view name = entry->d_name;
            if (name != "." && name != ".." && !node->children.contains(name))
                entries_.push_back({entry->d_name, entry->d_ino, static_cast<mode_t>(DTTOIF(entry->d_type))});
        }
    }

    std::vector<Entry> entries_;
};

} // namespace

Descriptor reopen(const Descriptor &descriptor, int flags) {
    Descriptor again(open(fmt::format("/proc/self/fd/{}", descriptor.get()).c_str(), flags | O_CLOEXEC));
    require(static_cast<bool>(again), ENFILE);
    return again;
}

Reply OpenFile::seek(const Caller &caller) {
    require(node != nullptr, ESPIPE);
    const int whence = caller.integer(2);
    require(whence == SEEK_SET || whence == SEEK_CUR || whence == SEEK_END);
    const std::uint64_t from = whence == SEEK_SET   ? 0
                               : whence == SEEK_CUR ? position
                                                    : node->status().st_size;
    const auto reached = static_cast<std::int64_t>(from + caller.arguments[1]);
    require(reached >= 0);
    position = reached;
    return reached;
}

OpenFiles::OpenFiles(const SharedMemory &memory) : memory_(memory), memoryInode_(inodeOf(memory.file())) {
    const std::string info = readHostFile(fmt::format("/proc/self/fdinfo/{}", memory.file().get()));
    memoryIdentity_ = info.substr(info.find("mnt_id:"));
}

Reply OpenFiles::add(const std::shared_ptr<OpenFile> &file, int flags) {
    if (pipes_.size() + mappable_.size() >= reapAt_)
        reap();
    file->flags = flags;
    Reply reply(Reply::Kind::newDescriptor);
    reply.value = flags & O_CLOEXEC;
    if (file->mappable()) {
        reply.descriptor = backWithMemory(memory_, ++lastPosition_, flags);
        mappable_[lastPosition_] = file;
    } else {
        reply.descriptor = backWithPipe(*file);
        pipes_[inodeOf(file->backing)] = file;
    }
    return reply;
}

std::shared_ptr<OpenFile> OpenFiles::findMappable(const Descriptor &info) const {
    constexpr std::string_view label = "pos:";
    std::array<char, 128> start{};
    if (pread(info.get(), start.data(), start.size() - 1, 0) <= 0 ||
        !std::strstr(start.data(), memoryIdentity_.c_str()))
        return nullptr;
    const auto found = mappable_.find(std::strtoll(&start[label.size()], nullptr, 10));
    return found == mappable_.end() ? nullptr : found->second;
}

std::shared_ptr<OpenFile> OpenFiles::find(pid_t thread, int descriptor) const {
    constexpr size_t infosKept = 64;
    if (const auto known = infos_.find({thread, descriptor}); known != infos_.end()) {
        if (std::shared_ptr<OpenFile> file = findMappable(known->second))
            return file;
        infos_.erase(known);
    }
    struct stat status{};
    if ((pipes_.empty() && mappable_.empty()) ||
        stat(fmt::format("/proc/{}/fd/{}", thread, descriptor).c_str(), &status) != 0)
        return nullptr;
    if (const Inode inode{status.st_dev, status.st_ino}; inode != memoryInode_) {
        const auto found = pipes_.find(inode);
        return found == pipes_.end() ? nullptr : found->second;
    }
    if (infos_.size() == infosKept)
        infos_.clear();
    const std::string info = fmt::format("/proc/{}/fdinfo/{}", thread, descriptor);
    return findMappable(infos_[{thread, descriptor}] = Descriptor(open(info.c_str(), O_RDONLY | O_CLOEXEC)));
}

void OpenFiles::reap() {
    std::erase_if(pipes_, [](const auto &entry) {
        pollfd end{.fd = entry.second->backing.get()};
        return poll(&end, 1, 0) > 0;
    });
    std::erase_if(mappable_, [&](const auto &entry) {
        struct flock lock = lockOnByte(entry.first);
        lock.l_type = F_WRLCK;
        return fcntl(memory_.file().get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
    });
    reapAt_ = 2 * (pipes_.size() + mappable_.size()) + 16;
}

std::shared_ptr<OpenFile> openAttribute(Tree &tree) {
    return std::make_shared<Attribute>(tree);
}
std::shared_ptr<OpenFile> openFolder() {
    return std::make_shared<Folder>();
}

} // namespace nadir::emulator
