// A thread that waits in a system call, and the answer that it gets.
#pragma once

#include "os_interface/linux/descriptor.h"

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::emulator {

using os::Descriptor;

/// Thrown to make the system call fail.
struct Errno {
    int code;
};

inline void require(bool condition, int error = EINVAL) {
    if (!condition)
        throw Errno{error};
}

struct Reply {
    enum class Kind : std::uint8_t {
        result,
        /// Not ours: the real kernel carries the call out.
        toHost,
        /// The call blocks, and is tried again shortly.
        retry,
        /// The call returns `descriptor`, moved into the caller. `value` holds O_CLOEXEC or 0.
        newDescriptor,
        /// The real kernel carries an mmap out, but at the offset `value`.
        mapElsewhere,
    };

    /// A negative result is an errno.
    Reply(std::int64_t result = 0) : value(result) {}
    Reply(Kind what) : kind(what) {}

    Kind kind = Kind::result;
    std::int64_t value = 0;
    Descriptor descriptor;
};

/// What came of work that goes on between system calls. A later value outweighs an earlier.
enum class Progress : std::uint8_t {
    /// Nothing is left to do.
    idle,
    /// It waits for something that no system call announces, such as a store by the program.
    waiting,
    advanced,
};

enum class User : std::uint8_t { real, root, unprivileged };

struct Caller {
    pid_t thread = 0;
    int call = 0;
    std::array<std::uint64_t, 6> arguments{};
    User user = User::real;
    /// On CLOCK_MONOTONIC. It stays the same when the call is tried again.
    std::int64_t startNs = 0;
    /// Whether the call has blocked, and is being tried again.
    bool resumed = false;
    /// For a call that blocks to keep something from one try to the next.
    mutable std::shared_ptr<void> kept;
    /// The seccomp listener, and its name for the call.
    int listener = -1;
    std::uint64_t notification = 0;

    int integer(size_t index) const { return static_cast<int>(arguments[index]); }
    bool privileged() const;
    /// It outlives the thread, so it names the memory that is reached after the call.
    pid_t process() const;
    /// Gives the caller the descriptor of a Reply::Kind::newDescriptor, and returns its number there.
    int install(const Reply &opened) const;

    /// These throw EFAULT, as copy_from_user and copy_to_user would.
    void copyIn(void *to, std::uint64_t address, size_t size) const;
    void copyOut(std::uint64_t address, std::string_view bytes) const;
    /// Nothing if the memory cannot be read; the real kernel then finds the error.
    std::optional<std::string> readPath(std::uint64_t address) const;

    template <class T>
    T read(std::uint64_t address) const {
        T value;
        copyIn(&value, address, sizeof value);
        return value;
    }
    template <class T>
    std::vector<T> readArray(std::uint64_t address, size_t count) const {
        require(count <= (size_t{1} << 20), ENOMEM);
        std::vector<T> values(count);
        copyIn(values.data(), address, count * sizeof(T));
        return values;
    }
    template <class T>
    void write(std::uint64_t address, const T &value) const {
        copyOut(address, {reinterpret_cast<const char *>(&value), sizeof value});
    }
};

template <class T>
std::string bytesOf(const T &value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

/// Whether a reserved member, of any type, was left at zero.
template <class... T>
bool zero(const T &...values) {
    return ((bytesOf(values).find_first_not_of('\0') == std::string::npos) && ...);
}

std::int64_t nowNs(clockid_t clock = CLOCK_MONOTONIC);
/// Empty if the host has no such link or file.
std::string readHostLink(const std::string &path);
std::string readHostFile(const std::string &path);

} // namespace nadir::emulator
