// File descriptors, and errno.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <string_view>
#include <utility>

namespace nadir::os {

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor &operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0)
            ::close(number_);
    }

    int get() const { return number_; }
    int release() { return std::exchange(number_, -1); }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_;
};

/// A duplicate of one of the driver's descriptors, for the application. Some applications close what they are
/// given, and others leave that to the driver. Any thread may use it.
class LentDescriptor {
public:
    /// `original` outlives this object.
    explicit LentDescriptor(const Descriptor &original) : original_(original) {}
    LentDescriptor(const LentDescriptor &) = delete;
    LentDescriptor &operator=(const LentDescriptor &) = delete;
    ~LentDescriptor();

    /// The same number, until the application closes it.
    int get();

private:
    bool isOpen() const;

    const Descriptor &original_;
    std::mutex mutex_;
    int number_ = -1;
};

Descriptor duplicate(int descriptor);

/// Whether ulimit -f allows a file of this size. Passing it would raise SIGXFSZ, which ends the application.
bool isWithinFileLimit(size_t size);

/// Repeats a system call that a signal handler interrupted.
template <class Call>
auto uninterrupted(Call call) {
    for (;;)
        if (const auto result = call(); result >= 0 || errno != EINTR)
            return result;
}

/// Throws "cannot <verb> <object>: <reason>", with the result code nearest to `error`.
[[noreturn]] void failSystem(int error, std::string_view verb, std::string_view object);

/// For discovery, where a file may be absent or forbidden. It must not seem so for want of descriptors or
/// memory.
void failIfExhausted(int error, std::string_view path);

/// Empty if the process or its descriptor is gone. It takes the right to trace that process.
Descriptor copyFromProcess(uint32_t process, int descriptor);
[[noreturn]] void failForbidden(uint32_t process);

} // namespace nadir::os
