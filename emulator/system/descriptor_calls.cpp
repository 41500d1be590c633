#include "system/file_calls.h"

#include <sys/syscall.h>
#include <sys/uio.h>

#include <climits>

namespace nadir::emulator {
namespace {

struct Buffer {
    std::uint64_t address;
    std::uint64_t size;
};

std::vector<Buffer> buffersOf(const Caller &caller) {
    if (caller.call != SYS_readv && caller.call != SYS_writev && caller.call != SYS_preadv)
        return {{caller.arguments[1], caller.arguments[2]}};
    require(caller.arguments[2] <= IOV_MAX);
    return caller.readArray<Buffer>(caller.arguments[1], caller.arguments[2]);
}

Reply read(const Caller &caller, OpenFile &file, std::uint64_t &position) try {
    require((file.flags & O_ACCMODE) != O_WRONLY && !(file.flags & O_PATH), EBADF);
    std::int64_t total = 0;
    for (const Buffer &buffer : buffersOf(caller)) {
        const std::string bytes = file.read(caller, position, buffer.size);
        caller.copyOut(buffer.address, bytes);
        position += bytes.size();
        total += static_cast<std::int64_t>(bytes.size());
        if (bytes.size() < buffer.size)
            break;
    }
    return total;
} catch (const NothingYet &) {
    return Reply::Kind::retry;
}

Reply write(const Caller &caller, OpenFile &file) {
    constexpr size_t largest = 1 << 16;
    require((file.flags & O_ACCMODE) != O_RDONLY, EBADF);
    std::string bytes;
    for (const Buffer &buffer : buffersOf(caller)) {
        const auto part =
            caller.readArray<char>(buffer.address, std::min(buffer.size, largest - bytes.size()));
        bytes.append(part.begin(), part.end());
    }
    if (!bytes.empty()) {
        file.position += caller.call == SYS_pwrite64 ? 0 : bytes.size();
        file.write(caller, bytes);
    }
    return static_cast<std::int64_t>(bytes.size());
}

} // namespace

std::span<const int> descriptorCalls() {
    static constexpr int calls[] = {
        SYS_read,     SYS_pread64, SYS_readv,      SYS_preadv,     SYS_write,       SYS_pwrite64,
        SYS_writev,   SYS_lseek,   SYS_getdents64, SYS_splice,     SYS_bind,        SYS_recvmsg,
        SYS_recvfrom, SYS_sendmsg, SYS_setsockopt, SYS_getsockopt, SYS_getsockname, SYS_sendto};
    return calls;
}

Reply serveDescriptorCall(const Caller &caller, OpenFiles &files) {
    const std::shared_ptr<OpenFile> file =
        files.find(caller.thread, caller.integer(caller.call == SYS_mmap ? 4 : 0));
    if (!file)
        return Reply::Kind::toHost;
    switch (caller.call) {
    case SYS_read:
    case SYS_readv:
        return read(caller, *file, file->position);
    case SYS_pread64:
    case SYS_preadv: {
        std::uint64_t position = caller.arguments[3];
        require(position <= INT64_MAX);
        require(file->node != nullptr, ESPIPE);
        return read(caller, *file, position);
    }
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
        return write(caller, *file);
    case SYS_lseek:
        return file->seek(caller);
    case SYS_mmap:
        return file->map(caller);
    case SYS_getdents64:
        return file->list(caller);
    case SYS_ioctl:
        return file->ioctl(caller);
    case SYS_splice:
        // It would wait on the empty pipe for ever. Programs fall back to read.
        return -EINVAL;
    default:
        return file->socketCall(caller);
    }
}

} // namespace nadir::emulator
