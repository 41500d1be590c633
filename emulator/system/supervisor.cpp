#include "system/supervisor.h"

#include "system/redirect.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace nadir::emulator {
namespace {

std::vector<sock_filter> buildFilter(const std::vector<int> &calls) {
    std::vector<sock_filter> program;
    const auto add = [&](std::uint16_t code, std::uint32_t value, std::uint8_t ifSo = 0,
                         std::uint8_t ifNot = 0) { program.push_back({code, ifSo, ifNot, value}); };
    constexpr std::uint16_t load = BPF_LD | BPF_W | BPF_ABS;
    constexpr std::uint16_t skipIfEqual = BPF_JMP | BPF_JEQ | BPF_K;
    constexpr std::uint16_t decide = BPF_RET | BPF_K;
    const auto interceptIf = [&](std::uint32_t value) {
        add(skipIfEqual, value, 0, 1);
        add(decide, SECCOMP_RET_USER_NOTIF);
    };
    const auto interceptByArgument = [&](int call, size_t index, std::uint32_t mask,
                                         std::initializer_list<std::uint32_t> values) {
        add(skipIfEqual, call, 0, 3 + 2 * values.size());
        add(load, offsetof(seccomp_data, args) + 8 * index);
        add(BPF_ALU | BPF_AND | BPF_K, mask);
        for (const std::uint32_t value : values)
            interceptIf(value);
        add(decide, SECCOMP_RET_ALLOW);
    };

    add(load, offsetof(seccomp_data, arch));
    add(skipIfEqual, AUDIT_ARCH_X86_64, 1, 0);
    add(decide, SECCOMP_RET_ALLOW);
    add(load, offsetof(seccomp_data, nr));
    for (const int call : calls)
        interceptIf(call);
    interceptByArgument(SYS_ioctl, 1, 0xff00, {'d' << 8, 'b' << 8, '$' << 8, 'i' << 8});
    interceptByArgument(SYS_socket, 0, ~0U, {AF_NETLINK});
    interceptByArgument(SYS_prctl, 0, ~0U, {PR_SET_PTRACER});
    add(skipIfEqual, SYS_mmap, 1, 0);
    add(decide, SECCOMP_RET_ALLOW);
    add(load, offsetof(seccomp_data, args) + 8 * size_t{4} + 4);
    add(skipIfEqual, redirectedMark, 0, 1);
    add(decide, SECCOMP_RET_ALLOW);
    add(load, offsetof(seccomp_data, args) + 8 * size_t{3});
    add(BPF_ALU | BPF_AND | BPF_K, MAP_SHARED | MAP_ANONYMOUS);
    interceptIf(MAP_SHARED);
    add(decide, SECCOMP_RET_ALLOW);
    return program;
}

struct Launch {
    char *const *command;
    sock_fprog filter;
    sigset_t signalMask;
    sighandler_t childHandler;
    int listener = -1;
    int error = 0;
};

/// Shares memory and descriptors with the emulator until exec. That is how the listener gets there: once
/// the filter is on, sending it would wait for an answer that needs it.
int execute(void *argument) {
    Launch &launch = *static_cast<Launch *>(argument);
    signal(SIGCHLD, launch.childHandler);
    sigprocmask(SIG_SETMASK, &launch.signalMask, nullptr);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    // A signal must not restart a call that is half served. Older kernels would also slow the program down
    // with mitigations that they tie to seccomp.
    constexpr unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
                               SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    launch.listener = static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &launch.filter));
    if (launch.listener >= 0)
        execvp(launch.command[0], launch.command);
    launch.error = errno;
    _exit(1);
}

/// The real kernel holds signals back while a call is with us, so a call that blocks must give way to them.
bool signalPending(pid_t thread) {
    const std::string status = readHostFile(fmt::format("/proc/{}/status", thread));
    const auto mask = [&](std::string_view label) {
        const size_t line = status.find(label);
        return line == std::string::npos ? 0 : std::strtoull(&status[line + label.size()], nullptr, 16);
    };
    return (mask("\nSigPnd:") | mask("\nShdPnd:")) & ~mask("\nSigBlk:");
}

class Supervisor {
public:
    Supervisor(char *const *command, const std::vector<int> &calls, const Kernel &kernel) : kernel_(kernel) {
        std::vector<sock_filter> filter = buildFilter(calls);
        Launch launch{command, {static_cast<unsigned short>(filter.size()), filter.data()}};
        sigset_t handled;
        sigemptyset(&handled);
        for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE})
            sigaddset(&handled, each);
        sigprocmask(SIG_BLOCK, &handled, &launch.signalMask);
        signals_ = Descriptor(signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
        launch.childHandler = signal(SIGCHLD, SIG_DFL);
        // Yama lets only an ancestor read a process's memory, so orphans must stay our descendants.
        prctl(PR_SET_CHILD_SUBREAPER, 1);

        std::vector<char> stack(size_t{1} << 20);
        child_ = clone(execute, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD,
                       &launch);
        listener_ = Descriptor(launch.listener);
        if (child_ < 0)
            throw std::runtime_error(fmt::format("cannot start a process: {}", std::strerror(errno)));
        if (!listener_)
            throw std::runtime_error(fmt::format(
                "cannot install a seccomp listener: {}. It takes Linux 5.19, and a process that is not "
                "already under one, as it is under nadir-emulate",
                std::strerror(launch.error)));
        if (launch.error)
            throw LaunchError(fmt::format("cannot run {}: {}", command[0], std::strerror(launch.error)),
                              launch.error == ENOENT ? 127 : 126);
        tune();
    }

    int run() {
        while (!status_ && serveOnce()) {
        }
        for (int status = 0; !status_ && waitpid(child_, &status, 0) == child_;)
            status_ = status;
        outliveCommand();
        return status_.value_or(0);
    }

private:
    struct Request {
        Caller caller;
        std::int64_t signalsCheckedNs;
    };

    static constexpr std::int64_t retryNs = 1'000'000;

    void tune() const {
        // Since Linux 6.6 the caller and the emulator can hand one CPU back and forth.
        constexpr unsigned long setFlags = SECCOMP_IOW(4, std::uint64_t);
        constexpr unsigned long synchronousWakeUp = 1;
        ioctl(listener_.get(), setFlags, synchronousWakeUp);
        // Else no sleep is shorter than 50 microseconds.
        prctl(PR_SET_TIMERSLACK, 1);
        // Each open file of every process takes a descriptor here.
        rlimit limit{};
        getrlimit(RLIMIT_NOFILE, &limit);
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }

    /// Processes that the command left behind cannot even write without us, so a copy serves them to their
    /// end.
    void outliveCommand() {
        pollfd users{.fd = listener_.get()};
        if (poll(&users, 1, 0) != 0 || fork() != 0)
            return;
        const Descriptor null(open("/dev/null", O_RDWR));
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
            dup2(null.get(), stream);
        while (serveOnce()) {
        }
        _exit(0);
    }

    /// How long to wait for a call. Work that waits is looked at less often the longer it has waited.
    std::optional<timespec> patience() const {
        constexpr std::int64_t shortestNs = 20'000;
        constexpr std::int64_t longestNs = 10'000'000;
        if (progress_ == Progress::advanced)
            return timespec{};
        if (progress_ == Progress::idle)
            return blocked_.empty() ? std::nullopt : std::optional(timespec{0, retryNs});
        return timespec{
            0, std::clamp((nowNs() - advancedNs_) / 32, shortestNs, blocked_.empty() ? longestNs : retryNs)};
    }

    /// False once no process is left under the filter.
    bool serveOnce() {
        pollfd sources[] = {{listener_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}};
        const std::optional<timespec> timeout = patience();
        ppoll(sources, std::size(sources), timeout ? &*timeout : nullptr, nullptr);
        if (sources[1].revents)
            handleSignals();
        const bool called = sources[0].revents & POLLIN;
        if (called)
            receive();
        // Else a thread that makes many calls would get one answer for each slice of a long kernel.
        const std::int64_t start = nowNs();
        if (called && sliceNs_ > retryNs / 2 && start - advancedNs_ < retryNs / 2)
            return true;
        progress_ = kernel_.work();
        const std::int64_t now = nowNs();
        sliceNs_ = progress_ == Progress::advanced ? now - start : 0;
        if (progress_ == Progress::advanced)
            advancedNs_ = now;
        if (called || progress_ != Progress::waiting || now - retriedNs_ >= retryNs) {
            retriedNs_ = now;
            std::erase_if(blocked_, [&](Request &request) {
                return ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &request.caller.notification) !=
                           0 ||
                       answer(request);
            });
        }
        return !(sources[0].revents & POLLHUP);
    }

    void handleSignals() {
        for (signalfd_siginfo received{}; read(signals_.get(), &received, sizeof received) > 0;) {
            const int number = static_cast<int>(received.ssi_signo);
            // What the terminal sends has reached the command too. SIGPIPE comes from our own pipes.
            if (number != SIGCHLD && number != SIGPIPE && received.ssi_code != SI_KERNEL && !status_)
                kill(child_, number);
        }
        int status = 0;
        for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child_)
                status_ = status;
    }

    void receive() {
        seccomp_notif notification{};
        if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) != 0)
            return;
        const std::int64_t now = nowNs();
        Request request{{.thread = static_cast<pid_t>(notification.pid),
                         .call = notification.data.nr,
                         .startNs = now,
                         .listener = listener_.get(),
                         .notification = notification.id},
                        now};
        std::ranges::copy(notification.data.args, request.caller.arguments.begin());
        if (!answer(request))
            blocked_.push_back(request);
    }

    bool answer(Request &request) {
        const std::uint64_t id = request.caller.notification;
        Reply reply;
        try {
            reply = kernel_.serve(request.caller);
        } catch (const Errno &error) {
            reply = -error.code;
        }
        if (reply.kind == Reply::Kind::retry) {
            request.caller.resumed = true;
            if (nowNs() - request.signalsCheckedNs < retryNs)
                return false;
            request.signalsCheckedNs = nowNs();
            if (!signalPending(request.caller.thread))
                return false;
            reply = -EINTR;
        }
        if (reply.kind == Reply::Kind::mapElsewhere) {
            const pid_t thread = request.caller.thread;
            const std::optional<int> death =
                repeatMapping(thread, reply.value, [&] { respond(id, -ENODEV); });
            if (death && thread == child_)
                status_ = death;
            return true;
        }
        if (reply.kind == Reply::Kind::newDescriptor) {
            const seccomp_notif_addfd transfer{.id = id,
                                               .flags = SECCOMP_ADDFD_FLAG_SEND,
                                               .srcfd = static_cast<std::uint32_t>(reply.descriptor.get()),
                                               .newfd_flags = static_cast<std::uint32_t>(reply.value)};
            if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &transfer) >= 0)
                return true;
            reply = -errno;
        }
        respond(id, reply);
        return true;
    }

    void respond(std::uint64_t id, const Reply &reply) const {
        seccomp_notif_resp response{.id = id};
        if (reply.kind == Reply::Kind::toHost)
            response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        else if (reply.value < 0)
            response.error = static_cast<std::int32_t>(reply.value);
        else
            response.val = reply.value;
        // This fails only if the caller has died.
        ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
    }

    const Kernel &kernel_;
    Descriptor signals_;
    Descriptor listener_;
    pid_t child_ = 0;
    Progress progress_ = Progress::idle;
    std::int64_t advancedNs_ = 0;
    std::int64_t sliceNs_ = 0;
    std::int64_t retriedNs_ = 0;
    std::optional<int> status_;
    std::vector<Request> blocked_;
};

} // namespace

int supervise(char *const *command, const std::vector<int> &calls, const Kernel &kernel) {
    return Supervisor(command, calls, kernel).run();
}

} // namespace nadir::emulator
