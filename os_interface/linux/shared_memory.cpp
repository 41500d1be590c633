#include "os_interface/shared_memory.h"

#include "base/error.h"
#include "base/lazy.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/protection.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstring>
#include <map>

namespace nadir::os {
namespace {

using Reference = SharedMemory::Reference;

bool matches(const struct stat &status, const Reference &reference) {
    return status.st_dev == reference.volume && status.st_ino == reference.file;
}

bool standsFor(int descriptor, const Reference &reference) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 && matches(status, reference);
}

Descriptor fetchFromOwner(const Reference &reference) {
    const std::string link = text("/proc/{}/fd/{}", reference.process, reference.descriptor);
    // Look before opening: by now the number may stand for a device or a pipe.
    struct stat status{};
    const int error = stat(link.c_str(), &status) == 0 ? 0 : errno;
    if (error == EACCES || error == EPERM)
        failForbidden(reference.process);
    if (error == 0 && matches(status, reference)) {
        Descriptor file(::open(link.c_str(), O_RDWR | O_CLOEXEC));
        // A dma-buf has no name that can be opened.
        if (!file && errno == ENXIO)
            file = copyFromProcess(reference.process, reference.descriptor);
        else if (!file && errno != ENOENT)
            failSystem(errno, "open", "the shared memory of another process");
        if (standsFor(file.get(), reference))
            return file;
    }
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
         "process {} has freed what the handle stands for, has ended, or cannot be seen from here",
         reference.process);
}

/// Until the result is closed, a thread that writes to the pages sleeps. Empty where that is not allowed.
Descriptor holdWriters(std::byte *pages, size_t size) {
    const auto request = [](int flags) {
        return Descriptor(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | flags)));
    };
    Descriptor faults = request(0);
    if (!faults)
        faults = request(UFFD_USER_MODE_ONLY);
    uffdio_api api{.api = UFFD_API};
    const uffdio_range range{reinterpret_cast<uintptr_t>(pages), size};
    uffdio_register registration{.range = range, .mode = UFFDIO_REGISTER_MODE_WP};
    uffdio_writeprotect protection{.range = range, .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    // Only a page that is present can be protected.
    const bool held = faults && ioctl(faults.get(), UFFDIO_API, &api) == 0 &&
                      madvise(pages, size, MADV_POPULATE_READ) == 0 &&
                      ioctl(faults.get(), UFFDIO_REGISTER, &registration) == 0 &&
                      ioctl(faults.get(), UFFDIO_WRITEPROTECT, &protection) == 0;
    return held ? std::move(faults) : Descriptor();
}

class MemoryFile final : public SharedMemory {
public:
    explicit MemoryFile(Descriptor file) : file_(std::move(file)) {
        std::tie(reference_, size_) = describe(file_.get());
    }

    size_t size() const override { return size_; }
    Reference reference() const override { return reference_; }
    int lend() override { return lent_.get(); }

    // Linux has this seal from 5.1 on.
    void refuseNewWriters() override { std::ignore = fcntl(file_.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE); }

    void mapAt(std::byte *address, size_t size, size_t offset, Access access) override {
        if (mmap(address, size, protectionFor(access), MAP_SHARED | MAP_FIXED, file_.get(),
                 static_cast<off_t>(offset)) == MAP_FAILED)
            failSystem(errno, "map", "shared memory");
    }

    void replace(std::byte *pages, const std::function<void()> &stopWriters) override {
        const Descriptor held = holdWriters(pages, size_);
        if (!held)
            stopWriters();
        // Piece by piece, so that little exists twice.
        constexpr size_t pieceBytes = size_t{16} << 20;
        for (size_t begin = 0; begin < size_; begin += pieceBytes) {
            const size_t end = std::min(size_, begin + pieceBytes);
            storeUsedPages(pages, begin, end);
            mapAt(pages + begin, end - begin, begin, Access::ReadWrite);
        }
    }

private:
    /// Pages of zeros are left out, so what was never touched still takes no memory.
    void storeUsedPages(const std::byte *pages, size_t at, size_t end) const {
        const size_t page = pageSize();
        const auto isZero = [&](size_t offset) {
            return pages[offset] == std::byte{} &&
                   std::memcmp(pages + offset, pages + offset + 1, page - 1) == 0;
        };
        for (; at < end; at += page) {
            size_t stop = at;
            while (stop < end && !isZero(stop))
                stop += page;
            while (at < stop) {
                const ssize_t written = uninterrupted(
                    [&] { return pwrite(file_.get(), pages + at, stop - at, static_cast<off_t>(at)); });
                if (written <= 0)
                    failSystem(errno, "fill", "shared memory");
                at += static_cast<size_t>(written);
            }
        }
    }

    Descriptor file_;
    Reference reference_{};
    size_t size_ = 0;
    LentDescriptor lent_{file_};
};

/// However often the same memory is opened, it costs this process one descriptor.
class OpenFiles {
public:
    template <class Open>
    std::shared_ptr<SharedMemory> get(const Reference &reference, Open open) {
        const std::lock_guard lock(mutex_);
        if (files_.size() >= sweepAt_) {
            std::erase_if(files_, [](const auto &entry) { return entry.second.expired(); });
            sweepAt_ = 2 * files_.size() + 16;
        }
        std::weak_ptr<SharedMemory> &known = files_[{reference.volume, reference.file}];
        std::shared_ptr<SharedMemory> file = known.lock();
        if (!file)
            known = file = std::make_shared<MemoryFile>(open());
        return file;
    }

private:
    std::mutex mutex_;
    std::map<std::pair<uint64_t, uint64_t>, std::weak_ptr<SharedMemory>> files_;
    size_t sweepAt_ = 0;
};

} // namespace

std::pair<Reference, size_t> SharedMemory::describe(int descriptor) {
    struct stat status{};
    if (fstat(descriptor, &status) != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is not an open descriptor", descriptor);
    if (status.st_size <= 0 || (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDWR)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "descriptor {} does not stand for memory that can be read and written", descriptor);
    return {{static_cast<uint32_t>(getpid()), descriptor, status.st_dev, status.st_ino},
            static_cast<size_t>(status.st_size)};
}

std::shared_ptr<SharedMemory> SharedMemory::create(size_t size) {
    if (!isWithinFileLimit(size))
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "{} bytes of shared memory are more than ulimit -f allows",
             size);
    Descriptor file(memfd_create("nadir", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    // Were an importer to shorten it, the owner's next access would be a bus error.
    if (!file || ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
        fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
        failSystem(errno, "create", "shared memory");
    return perProcess<OpenFiles>().get(describe(file.get()).first, [&] { return std::move(file); });
}

std::shared_ptr<SharedMemory> SharedMemory::import(int descriptor) {
    return open(describe(descriptor).first, descriptor);
}

std::shared_ptr<SharedMemory> SharedMemory::open(const Reference &reference, int passed) {
    return perProcess<OpenFiles>().get(reference, [&] {
        return standsFor(passed, reference) ? duplicate(passed) : fetchFromOwner(reference);
    });
}

} // namespace nadir::os
