#include "system/file_calls.h"

#include <fmt/format.h>

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <charconv>

namespace nadir::emulator {
namespace {

/// A path of the form /proc/PID/fd/N or /proc/PID/fdinfo/N.
struct ProcPath {
    pid_t thread = 0;
    int descriptor = 0;
    bool info = false;
    std::string_view rest;
};

bool skip(std::string_view &text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

bool skipNumber(std::string_view &text, int &value) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    text.remove_prefix(end - text.begin());
    return error == std::errc();
}

std::optional<ProcPath> parseProcPath(std::string_view path, pid_t self) {
    ProcPath parsed{.thread = self};
    if (!skip(path, "/dev/fd/")) {
        if (!skip(path, "/proc/") ||
            !(skip(path, "self") || skip(path, "thread-self") || skipNumber(path, parsed.thread)) ||
            (skip(path, "/task/") && !skipNumber(path, parsed.thread)))
            return std::nullopt;
        parsed.info = skip(path, "/fdinfo/");
        if (!parsed.info && !skip(path, "/fd/"))
            return std::nullopt;
    }
    if (!skipNumber(path, parsed.descriptor) || !(path.empty() || path.starts_with('/')))
        return std::nullopt;
    parsed.rest = path;
    return parsed;
}

struct statx extended(const struct stat &status) {
    const auto time = [](timespec from) {
        return statx_timestamp{from.tv_sec, static_cast<std::uint32_t>(from.tv_nsec)};
    };
    struct statx result{};
    result.stx_mask = STATX_BASIC_STATS | STATX_MNT_ID;
    result.stx_blksize = status.st_blksize;
    result.stx_nlink = status.st_nlink;
    result.stx_uid = status.st_uid;
    result.stx_gid = status.st_gid;
    result.stx_mode = status.st_mode;
    result.stx_ino = status.st_ino;
    result.stx_size = status.st_size;
    result.stx_attributes_mask = STATX_ATTR_MOUNT_ROOT;
    result.stx_atime = time(status.st_atim);
    result.stx_ctime = time(status.st_ctim);
    result.stx_mtime = time(status.st_mtim);
    result.stx_rdev_major = major(status.st_rdev);
    result.stx_rdev_minor = minor(status.st_rdev);
    result.stx_dev_major = major(status.st_dev);
    result.stx_dev_minor = minor(status.st_dev);
    return result;
}

/// One call: first `locate`, then the operation.
class PathCall {
public:
    PathCall(const Caller &caller, Tree &tree, OpenFiles &files)
        : caller_(caller), tree_(tree), files_(files) {}

    Reply open(int base, std::uint64_t path, int flags) {
        flags &= flags & O_PATH ? O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW : ~0;
        locate(base, path, flags & O_NOFOLLOW ? AT_SYMLINK_NOFOLLOW : 0);
        // Only the real kernel's descriptor is good for everything, so it is used where no listing is at
        // stake.
        const bool listed = node_ && node_->path.starts_with("/sys/") && !(flags & O_PATH);
        if (hostCanServe() && !listed)
            return Reply::Kind::toHost;
        if (error_)
            return error_ == ENOENT && (flags & O_CREAT) ? -EACCES : -error_;
        if (!node_)
            return openOnHost(flags);
        require(!(flags & O_DIRECTORY) || S_ISDIR(node_->mode), ENOTDIR);
        require(!(flags & O_CREAT) || !(flags & O_EXCL), EEXIST);
        const std::shared_ptr<OpenFile> file =
            flags & O_PATH ? std::make_shared<OpenFile>() : openNode(flags);
        file->node = node_;
        file->path = node_->path;
        return files_.add(file, flags);
    }

    Reply stat(int base, std::uint64_t path, int flags, std::uint64_t result) {
        locate(base, path, flags);
        if (hostCanServe())
            return Reply::Kind::toHost;
        if (error_)
            return -error_;
        struct stat status{};
        if (node_ && !node_->overHost)
            status = node_->status();
        else if (fstatat(AT_FDCWD, hostPath_.c_str(), &status, follow_ ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
            return -errno;
        if (caller_.call == SYS_statx)
            caller_.write(result, extended(status));
        else
            caller_.write(result, status);
        return 0;
    }

    Reply statfs(int base, std::uint64_t path, int flags, std::uint64_t result) {
        locate(base, path, flags);
        if (hostCanServe())
            return Reply::Kind::toHost;
        if (error_)
            return -error_;
        const std::string &where = node_ ? node_->path : hostPath_;
        // libudev takes nothing for a device that is not on sysfs.
        struct statfs status{};
        status.f_type = where.starts_with("/sys/kernel/debug") ? DEBUGFS_MAGIC
                        : where.starts_with("/sys")            ? SYSFS_MAGIC
                                                               : TMPFS_MAGIC;
        status.f_bsize = status.f_frsize = 4096;
        status.f_namelen = 255;
        caller_.write(result, status);
        return 0;
    }

    Reply access(int base, std::uint64_t path, int flags, int wanted) {
        locate(base, path, flags);
        if (hostCanServe())
            return Reply::Kind::toHost;
        if (error_)
            return -error_;
        if (!node_)
            return ::access(hostPath_.c_str(), wanted) == 0 ? 0 : -errno;
        if (wanted != F_OK && node_->openError)
            return -node_->openError;
        // Root passes this check even for an attribute that then refuses to open.
        const bool executable = !(wanted & X_OK) || (node_->mode & S_IXUSR);
        return permits(wanted) || (executable && caller_.privileged()) ? 0 : -EACCES;
    }

    Reply readLink(int base, std::uint64_t path, std::uint64_t result, int size) {
        locate(base, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
        if (hostCanServe() && procLink_.empty())
            return Reply::Kind::toHost;
        if (error_)
            return -error_;
        if (size <= 0 || (node_ && !S_ISLNK(node_->mode)))
            return -EINVAL;
        std::string target = node_ ? node_->text : procLink_.empty() ? readHostLink(hostPath_) : procLink_;
        if (target.empty())
            return -errno;
        target.resize(std::min<size_t>(target.size(), size));
        caller_.copyOut(result, target);
        return static_cast<std::int64_t>(target.size());
    }

    Reply extendedAttribute(std::uint64_t path, int flags) {
        locate(AT_FDCWD, path, flags);
        return hostCanServe() ? Reply(Reply::Kind::toHost) : Reply(error_ ? -error_ : -ENOTSUP);
    }

private:
    bool hostCanServe() const { return !error_ && !diverted_; }

    bool permits(int wanted) const {
        const auto grants = [&](unsigned bits) { return (bits & wanted) == static_cast<unsigned>(wanted); };
        return grants(node_->mode) || (grants(node_->mode >> 6) && caller_.privileged());
    }

    void locate(int base, std::uint64_t address, int flags) {
        follow_ = !(flags & AT_SYMLINK_NOFOLLOW);
        std::optional<std::string> path = address ? caller_.readPath(address) : "";
        if (!path || (path->empty() && !(flags & AT_EMPTY_PATH)))
            return;
        if (!path->starts_with('/')) {
            if (const auto file = base == AT_FDCWD ? nullptr : files_.find(caller_.thread, base))
                return locateFrom(*file, *path);
            if (path->empty())
                return;
            const std::string folder =
                readHostLink(base == AT_FDCWD ? fmt::format("/proc/{}/cwd", caller_.thread)
                                              : fmt::format("/proc/{}/fd/{}", caller_.thread, base));
            if (!folder.starts_with('/'))
                return;
            path = folder + "/" + *path;
        }
        resolve(*path);
        if (const auto proc = node_ ? std::nullopt : parseProcPath(hostPath_, caller_.thread))
            locateInProc(*proc);
    }

    void resolve(const std::string &path) {
        Location location = tree_.resolve(path, follow_);
        node_ = location.node ? location.node->shared_from_this() : nullptr;
        hostPath_ = node_ ? node_->path + "/" : std::move(location.hostPath);
        error_ = location.error;
        diverted_ |= location.diverted;
    }

    void locateFrom(const OpenFile &file, const std::string &rest) {
        if (!file.path.starts_with('/'))
            return;
        diverted_ = true;
        if (!rest.empty())
            return resolve(file.path + "/" + rest);
        node_ = file.node;
        hostPath_ = file.path;
        follow_ = false;
    }

    void locateInProc(const ProcPath &proc) {
        const std::shared_ptr<OpenFile> file = files_.find(proc.thread, proc.descriptor);
        // The emulator holds a copy of each descriptor, but is no user of the machine.
        if (!file || proc.thread == getpid())
            return;
        if (proc.info && file->mappable() && proc.rest.empty()) {
            diverted_ = true;
            node_ = std::make_shared<Node>();
            node_->path = hostPath_;
            node_->mode = S_IFREG | 0444;
            node_->show = [&files = files_, thread = proc.thread,
                           descriptor = proc.descriptor](const Caller &) {
                const std::shared_ptr<OpenFile> current = files.find(thread, descriptor);
                require(current != nullptr, ENOENT);
                return readHostFile(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor)) +
                       current->fdinfo();
            };
        } else if (!proc.info && (follow_ || !proc.rest.empty())) {
            locateFrom(*file, std::string(proc.rest));
        } else if (!proc.info) {
            procLink_ = file->path + (file->node && file->node->removed ? " (deleted)" : "");
        }
    }

    std::shared_ptr<OpenFile> openNode(int flags) const {
        const int mode = flags & O_ACCMODE;
        require(!S_ISLNK(node_->mode), ELOOP);
        require(!S_ISDIR(node_->mode) || mode == O_RDONLY, EISDIR);
        require(node_->openError == 0, node_->openError);
        require(permits((mode == O_WRONLY ? 0 : R_OK) | (mode == O_RDONLY ? 0 : W_OK)), EACCES);
        return node_->open ? node_->open() : S_ISDIR(node_->mode) ? openFolder() : openAttribute(tree_);
    }

    /// For a host file that is reached by way of an emulated folder or link.
    Reply openOnHost(int flags) {
        // The emulator may have more rights than the caller.
        require((flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC)), EACCES);
        Reply reply(Reply::Kind::newDescriptor);
        reply.value = flags & O_CLOEXEC;
        reply.descriptor = Descriptor(::open(hostPath_.c_str(), flags | O_CLOEXEC | O_NONBLOCK));
        if (!reply.descriptor)
            return -errno;
        if (!(flags & O_PATH))
            return reply;
        // seccomp cannot hand over an O_PATH descriptor.
        const auto file = std::make_shared<OpenFile>();
        file->path = readHostLink(fmt::format("/proc/self/fd/{}", reply.descriptor.get()));
        return files_.add(file, flags);
    }

    const Caller &caller_;
    Tree &tree_;
    OpenFiles &files_;
    std::shared_ptr<Node> node_;
    std::string hostPath_;
    std::string procLink_;
    int error_ = 0;
    bool diverted_ = false;
    bool follow_ = true;
};

} // namespace

std::span<const int> pathCalls() {
    static constexpr int calls[] = {SYS_open,       SYS_openat,    SYS_openat2,    SYS_stat,
                                    SYS_lstat,      SYS_fstat,     SYS_newfstatat, SYS_statx,
                                    SYS_statfs,     SYS_fstatfs,   SYS_access,     SYS_faccessat,
                                    SYS_faccessat2, SYS_readlink,  SYS_readlinkat, SYS_getxattr,
                                    SYS_lgetxattr,  SYS_listxattr, SYS_llistxattr};
    return calls;
}

Reply servePathCall(const Caller &caller, Tree &tree, OpenFiles &files) {
    PathCall call(caller, tree, files);
    const auto &argument = caller.arguments;
    const int base = caller.integer(0);
    switch (caller.call) {
    case SYS_open:
        return call.open(AT_FDCWD, argument[0], caller.integer(1));
    case SYS_openat:
        return call.open(base, argument[1], caller.integer(2));
    case SYS_openat2:
        return call.open(base, argument[1], static_cast<int>(caller.read<open_how>(argument[2]).flags));
    case SYS_stat:
        return call.stat(AT_FDCWD, argument[0], 0, argument[1]);
    case SYS_lstat:
        return call.stat(AT_FDCWD, argument[0], AT_SYMLINK_NOFOLLOW, argument[1]);
    case SYS_fstat:
        return call.stat(base, 0, AT_EMPTY_PATH, argument[1]);
    case SYS_newfstatat:
        return call.stat(base, argument[1], caller.integer(3), argument[2]);
    case SYS_statx:
        return call.stat(base, argument[1], caller.integer(2), argument[4]);
    case SYS_statfs:
        return call.statfs(AT_FDCWD, argument[0], 0, argument[1]);
    case SYS_fstatfs:
        return call.statfs(base, 0, AT_EMPTY_PATH, argument[1]);
    case SYS_access:
        return call.access(AT_FDCWD, argument[0], 0, caller.integer(1));
    case SYS_faccessat:
        return call.access(base, argument[1], 0, caller.integer(2));
    case SYS_faccessat2:
        return call.access(base, argument[1], caller.integer(3), caller.integer(2));
    case SYS_readlink:
        return call.readLink(AT_FDCWD, argument[0], argument[1], caller.integer(2));
    case SYS_readlinkat:
        return call.readLink(base, argument[1], argument[2], caller.integer(3));
    case SYS_getxattr:
    case SYS_listxattr:
        return call.extendedAttribute(argument[0], 0);
    default:
        return call.extendedAttribute(argument[0], AT_SYMLINK_NOFOLLOW);
    }
}

} // namespace nadir::emulator
