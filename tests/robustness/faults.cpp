#include "robustness/faults.h"

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace faults {
namespace {

std::atomic<Kind> planned;
/// Negative while none is planned.
std::atomic<long> left{-1};
std::atomic<bool> happened;
std::atomic<long> blocks;
/// The latest. It stays this process's child until the driver has stopped polling it.
pid_t helper = 0;
thread_local bool isHarness = false;

bool strikes(Kind kind, int error = 0) {
    if (isHarness || planned != kind || left < 0)
        return false;
    if (left-- != 0)
        return false;
    happened = true;
    errno = error;
    return true;
}

void *counted(void *block) {
    blocks += block != nullptr ? 1 : 0;
    return block;
}

template <class Result, class... Arguments>
Result callReal(const char *name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

} // namespace

void plan(Kind kind, long passing) {
    isHarness = true;
    planned = kind;
    left = passing;
}

void cancel() {
    left = -1;
}

bool hasHappened() {
    return happened;
}

InDriver::InDriver() {
    isHarness = false;
}

InDriver::~InDriver() {
    isHarness = true;
}

long liveBlocks() {
    return blocks;
}

} // namespace faults

using faults::callReal, faults::helper, faults::strikes;
using enum faults::Kind;

// The headers declare some of these with `...`, so these have other names in C++.
#define IN_PLACE_OF(name, Result, ...)                                                                       \
    [[gnu::visibility("default")]] Result instead_##name(__VA_ARGS__) asm(#name);                            \
    Result instead_##name(__VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
}

IN_PLACE_OF(malloc, void *, size_t size) {
    return strikes(Allocation, ENOMEM) ? nullptr : faults::counted(__libc_malloc(size));
}

IN_PLACE_OF(calloc, void *, size_t count, size_t size) {
    return strikes(Allocation, ENOMEM) ? nullptr : faults::counted(__libc_calloc(count, size));
}

IN_PLACE_OF(aligned_alloc, void *, size_t alignment, size_t size) {
    return strikes(Allocation, ENOMEM) ? nullptr : faults::counted(__libc_memalign(alignment, size));
}

IN_PLACE_OF(realloc, void *, void *block, size_t size) {
    if (block == nullptr)
        return instead_malloc(size);
    return strikes(Allocation, ENOMEM) ? nullptr : __libc_realloc(block, size);
}

IN_PLACE_OF(free, void, void *block) {
    faults::blocks -= block != nullptr ? 1 : 0;
    __libc_free(block);
}

IN_PLACE_OF(open, int, const char *path, int flags, int mode) {
    return strikes(Open, EMFILE) ? -1 : callReal<int>("open", path, flags, mode);
}

IN_PLACE_OF(openat, int, int folder, const char *path, int flags, int mode) {
    return strikes(Open, EMFILE) ? -1 : callReal<int>("openat", folder, path, flags, mode);
}

IN_PLACE_OF(opendir, DIR *, const char *path) {
    return strikes(Open, EMFILE) ? nullptr : callReal<DIR *>("opendir", path);
}

IN_PLACE_OF(mkostemp, int, char *pattern, int flags) {
    return strikes(Open, EROFS) ? -1 : callReal<int>("mkostemp", pattern, flags);
}

IN_PLACE_OF(memfd_create, int, const char *name, unsigned flags) {
    return strikes(Open, EMFILE) ? -1 : callReal<int>("memfd_create", name, flags);
}

IN_PLACE_OF(socketpair, int, int domain, int type, int protocol, int *ends) {
    return strikes(Open, EMFILE) ? -1 : callReal<int>("socketpair", domain, type, protocol, ends);
}

IN_PLACE_OF(ioctl, int, int file, unsigned long request, void *argument) {
    return strikes(Ioctl, ENOMEM) ? -1 : callReal<int>("ioctl", file, request, argument);
}

IN_PLACE_OF(mmap, void *, void *wish, size_t size, int protection, int flags, int file, off_t offset) {
    return strikes(Mapping, ENOMEM) ? MAP_FAILED
                                    : callReal<void *>("mmap", wish, size, protection, flags, file, offset);
}

IN_PLACE_OF(mprotect, int, void *start, size_t size, int protection) {
    return strikes(Mapping, ENOMEM) ? -1 : callReal<int>("mprotect", start, size, protection);
}

IN_PLACE_OF(pthread_create, int, void *thread, const void *attributes, void *function, void *argument) {
    return strikes(Thread) ? EAGAIN : callReal<int>("pthread_create", thread, attributes, function, argument);
}

IN_PLACE_OF(posix_spawn, int, pid_t *child, const char *path, const void *actions, const void *attributes,
            char **arguments, char **environment) {
    if (strikes(Spawn))
        return EAGAIN;
    const int error = callReal<int>("posix_spawn", child, path, actions, attributes, arguments, environment);
    helper = error == 0 ? *child : 0;
    return error;
}

// The driver polls the helper whenever that has read or written something.
IN_PLACE_OF(poll, int, void *streams, unsigned long count, int milliseconds) {
    if (helper != 0 && strikes(HelperDeath))
        kill(helper, SIGKILL);
    return callReal<int>("poll", streams, count, milliseconds);
}

IN_PLACE_OF(write, ssize_t, int file, const void *bytes, size_t size) {
    if (strikes(Death)) {
        callReal<ssize_t>("write", file, bytes, size / 2);
        raise(SIGKILL);
    }
    return strikes(Write, ENOSPC) ? -1 : callReal<ssize_t>("write", file, bytes, size);
}

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
