#include "system/caller.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <climits>
#include <cstring>
#include <sstream>

namespace nadir::emulator {
namespace {

iovec remote(std::uint64_t address, size_t size) {
    return {reinterpret_cast<void *>(address), size}; // NOLINT(performance-no-int-to-ptr)
}

/// On x86 the kernel can read a mapping that is only writable, which process_vm_readv refuses.
bool readWriteOnly(pid_t thread, void *to, std::uint64_t address, size_t size) {
    std::istringstream maps(readHostFile(fmt::format("/proc/{}/maps", thread)));
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    char dash = 0;
    for (std::string rest; maps >> std::hex >> start >> dash >> end && std::getline(maps, rest);)
        if (start <= address && address < end && size <= end - address && rest.starts_with(" -w")) {
            const Descriptor memory(open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDONLY | O_CLOEXEC));
            return pread(memory.get(), to, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
        }
    return false;
}

} // namespace

bool Caller::privileged() const {
    if (user != User::real)
        return user == User::root;
    const std::string status = readHostFile(fmt::format("/proc/{}/status", thread));
    std::istringstream ids(status.substr(status.find("\nUid:") + 1));
    std::string label;
    uid_t real = 0;
    uid_t effective = 0;
    return ids >> label >> real >> effective && effective == 0;
}

pid_t Caller::process() const {
    constexpr std::string_view label = "\nTgid:";
    const std::string status = readHostFile(fmt::format("/proc/{}/status", thread));
    const size_t line = status.find(label);
    require(line != std::string::npos, ESRCH);
    return static_cast<pid_t>(std::strtol(&status[line + label.size()], nullptr, 10));
}

int Caller::install(const Reply &opened) const {
    const seccomp_notif_addfd transfer{.id = notification,
                                       .srcfd = static_cast<std::uint32_t>(opened.descriptor.get()),
                                       .newfd_flags = static_cast<std::uint32_t>(opened.value)};
    const int number = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &transfer);
    require(number >= 0, errno);
    return number;
}

void Caller::copyIn(void *to, std::uint64_t address, size_t size) const {
    const iovec local{to, size};
    const iovec from = remote(address, size);
    require(size == 0 || process_vm_readv(thread, &local, 1, &from, 1, 0) == static_cast<ssize_t>(size) ||
                readWriteOnly(thread, to, address, size),
            EFAULT);
}

void Caller::copyOut(std::uint64_t address, std::string_view bytes) const {
    if (bytes.empty())
        return;
    const iovec local{const_cast<char *>(bytes.data()), bytes.size()};
    const iovec to = remote(address, bytes.size());
    require(process_vm_writev(thread, &local, 1, &to, 1, 0) == static_cast<ssize_t>(bytes.size()), EFAULT);
}

std::optional<std::string> Caller::readPath(std::uint64_t address) const {
    std::string path;
    char block[512];
    while (path.size() < PATH_MAX) {
        // An aligned block never reaches into the next page, which may be unmapped.
        const size_t size = sizeof block - (address + path.size()) % sizeof block;
        const iovec local{block, size};
        const iovec from = remote(address + path.size(), size);
        if (process_vm_readv(thread, &local, 1, &from, 1, 0) < 0)
            break;
        const size_t length = strnlen(block, size);
        path.append(block, length);
        if (length < size)
            return path;
    }
    return std::nullopt;
}

std::int64_t nowNs(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

std::string readHostLink(const std::string &path) {
    char target[PATH_MAX];
    const ssize_t size = readlink(path.c_str(), target, sizeof target);
    return {target, size < 0 ? 0 : static_cast<size_t>(size)};
}

std::string readHostFile(const std::string &path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string bytes;
    char block[4096];
    for (ssize_t size = 0; (size = read(file.get(), block, sizeof block)) > 0;)
        bytes.append(block, static_cast<size_t>(size));
    return bytes;
}

} // namespace nadir::emulator
