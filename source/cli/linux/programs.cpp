#include "cli/linux/programs.h"

#include "base/text.h"
#include "os_interface/files.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <thread>

namespace nadir::cli {
namespace {

std::vector<char *> pointersTo(const std::vector<std::string> &words) {
    std::vector<char *> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(),
                           [](const std::string &word) { return const_cast<char *>(word.c_str()); });
    return pointers;
}

struct Capture {
    Capture() {
        if (!file)
            os::failSystem(errno, "create", "a file in memory");
    }
    std::string contents() const { return os::readFile(text("/proc/self/fd/{}", file.get())); }

    os::Descriptor file{memfd_create("output", MFD_CLOEXEC)};
};

/// Empty if the time runs out.
std::optional<int> waitForChild(pid_t child, std::chrono::seconds limit) {
    const auto end = std::chrono::steady_clock::now() + limit;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() >= end)
            return std::nullopt;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return status;
}

} // namespace

CannotStart::CannotStart(const std::string &program, int error)
    : std::runtime_error(text("cannot run {}: {}{}", quote(program), std::strerror(error),
                              error == ENOENT && program.find('/') == std::string::npos && os::exists(program)
                                  ? "; put ./ before the name of a program in this folder"
                                  : "")),
      status(error == ENOENT ? 127 : 126) {}

void becomeProgram(const std::vector<std::string> &program) {
    execvp(program[0].c_str(), pointersTo(program).data());
    throw CannotStart(program[0], errno);
}

int superviseProgram(const std::vector<std::string> &program) {
    std::signal(SIGCHLD, SIG_DFL);
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM})
        sigaddset(&awaited, number);
    sigprocmask(SIG_BLOCK, &awaited, &before);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const auto spawn = [&](const std::vector<std::string> &words) {
        return posix_spawnp(&child, words[0].c_str(), nullptr, &attributes, pointersTo(words).data(),
                            environ);
    };
    int error = spawn(program);
    // As execvp does, for a script without #!.
    if (std::vector<std::string> shell{"/bin/sh", "-c", "exec \"$@\"", "sh"}; error == ENOEXEC) {
        shell.insert(shell.end(), program.begin(), program.end());
        error = spawn(shell);
    }
    posix_spawnattr_destroy(&attributes);
    if (error != 0)
        throw CannotStart(program[0], error);

    int status = 0;
    for (siginfo_t received{}; waitpid(child, &status, WNOHANG) == 0;) {
        const int number = sigwaitinfo(&awaited, &received);
        // What a terminal sends has reached the program too, but for the hang-up that tells a session's
        // leader.
        const bool hasArrived =
            received.si_code == SI_KERNEL &&
            (number == SIGINT || number == SIGQUIT || (number == SIGHUP && getsid(0) != getpid()));
        if (number > 0 && number != SIGCHLD && !hasArrived)
            kill(child, number);
    }
    // The Ctrl-C that has ended the program is not to cost its report.
    for (const timespec now{}; sigtimedwait(&awaited, nullptr, &now) > 0;) {
    }
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return status;
}

int endLike(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    const rlimit noCore{};
    setrlimit(RLIMIT_CORE, &noCore);
    std::signal(WTERMSIG(status), SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    std::raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

Isolated isolate(const std::function<void()> &body, std::chrono::seconds limit) {
    const Capture output;
    const Capture diagnostics;
    std::cout.flush();
    const pid_t child = fork();
    if (child < 0)
        os::failSystem(errno, "start", "a process");
    if (child == 0) {
        dup2(output.file.get(), STDOUT_FILENO);
        dup2(diagnostics.file.get(), STDERR_FILENO);
        // In a group of its own it misses the terminal's Ctrl-C, so it ends with its parent.
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int status = 0;
        try {
            body();
        } catch (const std::exception &error) {
            std::cerr << error.what() << '\n';
            status = 1;
        }
        std::cout.flush();
        _exit(status);
    }
    const std::optional<int> status = waitForChild(child, limit);
    const bool timedOut = !status;
    if (timedOut) {
        kill(-child, SIGKILL);
        waitForChild(child, std::chrono::seconds(1));
    }
    Isolated result{.output = output.contents(), .diagnostics = diagnostics.contents(), .timedOut = timedOut};
    if (!status)
        result.mishap = text("gave no answer for {} s", limit.count());
    else if (WIFSIGNALED(*status))
        result.mishap = text("crashed ({})", strsignal(WTERMSIG(*status)));
    else
        result.status = WEXITSTATUS(*status);
    return result;
}

std::string nameOfProcess(uint32_t id) {
    return os::probeText(text("/proc/{}/comm", id));
}

} // namespace nadir::cli
