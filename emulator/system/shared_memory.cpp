#include "system/shared_memory.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace nadir::emulator {
namespace {

struct ProcessMapping {
    std::uint64_t start, end, offset;
    bool readable, writable, ofSharedMemory;
};

std::vector<ProcessMapping> mappingsOf(pid_t thread) {
    std::vector<ProcessMapping> mappings;
    std::istringstream lines(readHostFile(fmt::format("/proc/{}/maps", thread)));
    for (std::string line; std::getline(lines, line);) {
        // START-END rwxp OFFSET DEVICE INODE NAME
        char *at = nullptr;
        const std::uint64_t start = std::strtoull(line.c_str(), &at, 16);
        const std::uint64_t end = std::strtoull(at + 1, &at, 16);
        mappings.push_back({start, end, std::strtoull(at + 6, nullptr, 16), at[1] == 'r', at[2] == 'w',
                            line.find("/memfd:nadir-emulate") != std::string::npos});
    }
    return mappings;
}

void collectDescendants(pid_t process, std::vector<pid_t> &found) {
    std::error_code gone;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", process), gone), last;
         task != last; task.increment(gone)) {
        std::istringstream children(readHostFile(task->path() / "children"));
        for (pid_t child = 0; children >> child;) {
            found.push_back(child);
            collectDescendants(child, found);
        }
    }
}

} // namespace

SharedMemory::SharedMemory() : file_(memfd_create("nadir-emulate", MFD_CLOEXEC)) {
    if (!file_ || ftruncate(file_.get(), end) != 0)
        throw std::runtime_error("cannot create the file for the GPUs' memory");
}

std::uint64_t SharedMemory::allocate(std::uint64_t size) {
    require(size <= end - next_, ENOSPC);
    return std::exchange(next_, next_ + size);
}

void SharedMemory::release(std::uint64_t offset, std::uint64_t size, bool wasMapped) {
    constexpr std::uint64_t worthSweeping = std::uint64_t{256} << 20;
    if (!wasMapped)
        return discard(offset, size);
    released_.emplace(offset, size);
    releasedSinceSweep_ += size;
    if (releasedSinceSweep_ >= worthSweeping)
        discardUnmapped();
}

void SharedMemory::discard(std::uint64_t offset, std::uint64_t size) const {
    fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
}

void SharedMemory::discardUnmapped() {
    releasedSinceSweep_ = 0;
    std::vector<pid_t> programs;
    collectDescendants(getpid(), programs);
    // Not every kernel lists children.
    if (programs.empty())
        return;
    std::map<std::uint64_t, std::uint64_t> unmapped = std::exchange(released_, {});
    for (const pid_t program : programs)
        for (const ProcessMapping &mapping : mappingsOf(program)) {
            const auto next = unmapped.upper_bound(mapping.offset);
            if (!mapping.ofSharedMemory || next == unmapped.begin())
                continue;
            if (const auto range = std::prev(next); mapping.offset - range->first < range->second)
                released_.insert(unmapped.extract(range));
        }
    for (const auto &[offset, size] : unmapped)
        discard(offset, size);
}

bool SharedMemory::canPin(pid_t thread, std::uint64_t address, std::uint64_t size, bool forWriting) {
    std::uint64_t reached = address;
    for (const ProcessMapping &mapping : mappingsOf(thread))
        if (mapping.start <= reached && reached < mapping.end && !mapping.ofSharedMemory &&
            (forWriting ? mapping.writable : mapping.readable))
            reached = mapping.end;
    return reached - address >= size;
}

} // namespace nadir::emulator
