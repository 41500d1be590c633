#include "os_interface/linux/descriptor.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <system_error>

namespace nadir::os {
namespace {

ze_result_t resultFor(int error) {
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case ENODATA:
    case EBUSY:
        return ZE_RESULT_ERROR_NOT_AVAILABLE;
    case EINVAL:
    case ERANGE:
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    case EOPNOTSUPP:
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    case ENOMEM:
    case EAGAIN:
    case EMFILE:
    case ENFILE:
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    default:
        return ZE_RESULT_ERROR_UNKNOWN;
    }
}

} // namespace

void failSystem(int error, std::string_view verb, std::string_view object) {
    fail(resultFor(error), "cannot {} {}: {}", verb, object, std::generic_category().message(error));
}

void failIfExhausted(int error, std::string_view path) {
    if (error == EMFILE || error == ENFILE || error == ENOMEM)
        failSystem(error, "open", quote(path));
}

Descriptor copyFromProcess(uint32_t process, int descriptor) {
    const Descriptor owner(static_cast<int>(syscall(SYS_pidfd_open, process, 0)));
    Descriptor file(owner ? static_cast<int>(syscall(SYS_pidfd_getfd, owner.get(), descriptor, 0)) : -1);
    if (!file && (errno == EPERM || errno == ENOSYS))
        failForbidden(process);
    return file;
}

void failForbidden(uint32_t process) {
    fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
         "process {} does not let this one open its descriptors; pass the descriptor over a socket", process);
}

Descriptor duplicate(int descriptor) {
    Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    if (!copy)
        failSystem(errno, "duplicate", "a descriptor");
    return copy;
}

bool isWithinFileLimit(size_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

LentDescriptor::~LentDescriptor() {
    if (isOpen())
        ::close(number_);
}

int LentDescriptor::get() {
    const std::lock_guard lock(mutex_);
    if (!isOpen())
        number_ = duplicate(original_.get()).release();
    return number_;
}

// Once the application has closed it, the number may stand for any other file, or for this one opened anew.
bool LentDescriptor::isOpen() const {
    if (number_ < 0)
        return false;
    // F_DUPFD_QUERY says so exactly, from Linux 6.10 on.
    constexpr int isDuplicateOf = 1027;
    if (const int answer = fcntl(original_.get(), isDuplicateOf, number_); answer >= 0)
        return answer == 1;
    struct stat lent{};
    struct stat original{};
    return fstat(number_, &lent) == 0 && fstat(original_.get(), &original) == 0 &&
           lent.st_dev == original.st_dev && lent.st_ino == original.st_ino &&
           fcntl(number_, F_GETFL) == fcntl(original_.get(), F_GETFL);
}

} // namespace nadir::os
