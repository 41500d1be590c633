#include "base/text.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace nadir::os {
namespace {

constexpr size_t diagnosticsLimit = size_t{64} << 10;

/// Sockets, not pipes: send() can be told to raise no SIGPIPE.
struct Channel {
    Channel() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
            failSystem(errno, "create", "a socket pair");
        ours = Descriptor(ends[0]);
        // An application that closed its standard streams is handed their numbers, which the child's
        // redirections would overwrite.
        const Descriptor low(ends[1]);
        theirs = Descriptor(fcntl(low.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
        if (!theirs)
            failSystem(errno, "duplicate", "a socket");
    }

    /// Appends what has arrived, up to `limit` in all. Returns false at the end of the stream.
    bool receive(std::string &into, size_t limit) const {
        std::array<char, 16384> buffer{};
        const ssize_t size = recv(ours.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
        if (size > 0)
            into.append(buffer.data(), std::min(static_cast<size_t>(size), limit - into.size()));
        return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
    }

    /// Sends some of `data` and drops that part. Returns false once nothing more can or need be sent.
    bool send(std::string_view &data) const {
        const ssize_t size = ::send(ours.get(), data.data(), data.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size > 0)
            data.remove_prefix(static_cast<size_t>(size));
        const bool more = !data.empty() && (size >= 0 || errno == EAGAIN || errno == EINTR);
        if (!more)
            shutdown(ours.get(), SHUT_WR);
        return more;
    }

    Descriptor ours;
    Descriptor theirs;
};

using Channels = std::array<Channel, 3>;

class Child {
public:
    Child(const std::vector<std::string> &command, const Channels &channels,
          const std::filesystem::path &folder) {
        std::vector<char *> arguments;
        arguments.reserve(command.size() + 1);
        for (const std::string &argument : command)
            arguments.push_back(const_cast<char *>(argument.c_str()));
        arguments.push_back(nullptr);
        std::array<char *, 1> environment{};

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        int error = 0;
        for (int stream = 0; stream < 3 && error == 0; ++stream)
            error = posix_spawn_file_actions_adddup2(&actions, channels[stream].theirs.get(), stream);
        if (error == 0)
            error = posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
        if (error == 0 && !folder.empty())
            error = posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

        // Its own process group keeps a terminal's signals away, and lets one kill() reach its children.
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        sigset_t signals;
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        posix_spawnattr_setflags(&attributes,
                                 POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

        if (error == 0)
            error =
                posix_spawn(&id_, arguments[0], &actions, &attributes, arguments.data(), environment.data());
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0)
            failSystem(error, "start", quote(command[0]));
    }
    Child(const Child &) = delete;
    Child &operator=(const Child &) = delete;

    void lowerLimit(decltype(RLIMIT_AS) resource, rlim_t value) const {
        rlimit limit{};
        if (prlimit(id_, resource, nullptr, &limit) != 0)
            return;
        limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, value);
        prlimit(id_, resource, &limit, nullptr);
    }

    /// It becomes readable when the child has ended. Empty before Linux 5.3.
    Descriptor watch() const { return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0))); }

    /// The child's id may be someone else's after this, if the application reaps children itself.
    void noteFinished() { finished_ = true; }

    ~Child() {
        if (!finished_)
            kill(-id_, SIGKILL);
        uninterrupted([&] { return waitpid(id_, nullptr, 0); });
    }

private:
    pid_t id_ = 0;
    bool finished_ = false;
};

int millisecondsUntil(Deadline deadline) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
}

} // namespace

ChildResult runChild(const std::vector<std::string> &command, std::string_view input, Deadline deadline,
                     size_t outputLimit, std::optional<uint64_t> memoryLimit,
                     const std::filesystem::path &folder) {
    Channels channels;
    Child child(command, channels, folder);
    if (memoryLimit) {
        child.lowerLimit(RLIMIT_AS, *memoryLimit);
        child.lowerLimit(RLIMIT_CORE, 0);
        child.lowerLimit(RLIMIT_CPU, static_cast<rlim_t>(millisecondsUntil(deadline)) / 1000 + 2);
    }
    for (Channel &channel : channels)
        channel.theirs = Descriptor();

    const Descriptor process = child.watch();

    std::array<pollfd, 4> streams{{{channels[0].ours.get(), POLLOUT, 0},
                                   {channels[1].ours.get(), POLLIN, 0},
                                   {channels[2].ours.get(), POLLIN, 0},
                                   {process.get(), POLLIN, 0}}};
    auto &[in, out, errors, end] = streams;
    ChildResult result;
    while (out.fd >= 0 || errors.fd >= 0) {
        if (uninterrupted([&] { return poll(streams.data(), streams.size(), millisecondsUntil(deadline)); }) <
            0)
            failSystem(errno, "wait for", quote(command[0]));
        // A process that the application has forked meanwhile keeps the child's ends open.
        if (end.revents != 0) {
            for (const Channel &channel : channels)
                shutdown(channel.ours.get(), SHUT_RD);
            end.fd = -1;
        }
        if (in.revents != 0 && !channels[0].send(input))
            in.fd = -1;
        if (out.revents != 0 && !channels[1].receive(result.output, outputLimit + 1))
            out.fd = -1;
        if (errors.revents != 0 && !channels[2].receive(result.diagnostics, diagnosticsLimit))
            errors.fd = -1;
        if (result.output.size() > outputLimit || Clock::now() >= deadline) {
            result.end = result.output.size() > outputLimit ? ChildResult::End::SaidTooMuch
                                                            : ChildResult::End::TimedOut;
            return result;
        }
    }
    child.noteFinished();
    return result;
}

} // namespace nadir::os
