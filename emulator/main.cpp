// nadir-emulate runs a program on a machine with emulated Intel GPUs. See docs/emulator.md.
#include "drivers/netlink.h"
#include "drivers/pmu.h"
#include "machine/script.h"
#include "system/file_calls.h"
#include "system/supervisor.h"

#include <fmt/format.h>

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

using namespace nadir::emulator;

namespace {

constexpr int ownFailure = 125;

constexpr const char *usage =
    R"(Usage: nadir-emulate [--machine NAME] [--sysfs DIR] [--user WHO] [--trace FILE] -- COMMAND [ARGUMENT...]

Runs COMMAND, and all that it starts, on a machine with emulated Intel GPUs.

  --machine NAME  a card: b580 (xe), dg1-i915, a380-i915, a380-xe, or max1550x2 (two of two tiles, xe);
                  cards on Intel's own i915: max1550x2-i915 or flex170-i915;
                  an integrated GPU: tgl-i915, tgl-xe, mtl-i915, mtl-xe, arl-i915, or on xe lnl, ptl or nvl
  --sysfs DIR     take the cards from a capture instead; DIR holds a copy of /sys/class/drm/cardN
  --user WHO      whose rights the emulated kernel grants: real (the default), root or unprivileged
  --trace FILE    write a line to FILE for each DRM ioctl, and for each command that an engine carries out
  --help          print this

The exit status is that of COMMAND, or 125 if the emulator fails, 126 if COMMAND cannot run, and 127 if it
is not found.
)";

struct Options {
    std::optional<std::string> machine;
    std::optional<std::string> capture;
    std::optional<std::string> user;
    std::optional<std::string> trace;
    bool help = false;
    char **command = nullptr;
};

Options parseOptions(char **next) {
    Options options;
    const std::map<std::string, std::optional<std::string> *> values{{"--machine", &options.machine},
                                                                     {"--sysfs", &options.capture},
                                                                     {"--user", &options.user},
                                                                     {"--trace", &options.trace}};
    while (*next && **next == '-') {
        const std::string word = *next++;
        if (word == "--")
            break;
        if (word == "--help" || word == "-h")
            return {.help = true};
        const size_t equals = word.find('=');
        const auto option = values.find(word.substr(0, equals));
        if (option == values.end())
            throw std::runtime_error(fmt::format("there is no option {}; try --help", word));
        if (equals == std::string::npos && (!*next || std::string_view(*next) == "--"))
            throw std::runtime_error(word + " needs a value");
        *option->second = equals == std::string::npos ? *next++ : word.substr(equals + 1);
    }
    if (!options.machine && !options.capture)
        throw std::runtime_error("give --machine or --sysfs; try --help");
    if (!*next)
        throw std::runtime_error("give a command after --");
    options.command = next;
    return options;
}

/// A program that asks whether it may use the PMU hears the same as when it tries.
Reply getCapabilities(const Caller &caller) {
    if (caller.user == User::real || !caller.arguments[1])
        return Reply::Kind::toHost;
    const auto header = caller.read<__user_cap_header_struct>(caller.arguments[0]);
    if (header.version != _LINUX_CAPABILITY_VERSION_3 || header.pid != 0)
        return Reply::Kind::toHost;
    const std::uint32_t low = caller.privileged() ? ~0U : 0;
    const std::uint32_t high = low & (2 * CAP_TO_MASK(CAP_LAST_CAP) - 1);
    caller.write(caller.arguments[1],
                 std::array<__user_cap_data_struct, 2>{{{low, low, 0}, {high, high, 0}}});
    return 0;
}

/// Distributions' kernels have Yama, and Intel's driver shares no memory by pidfd_getfd on one that refuses
/// this call. A host without Yama allows the tracer anyway.
Reply allowTracer() {
    return access("/proc/sys/kernel/yama", F_OK) == 0 ? Reply(Reply::Kind::toHost) : Reply(0);
}

Reply serve(Machine &machine, Caller &caller) {
    caller.user = machine.user;
    if (caller.call == SYS_perf_event_open)
        return openPerfEvent(machine, caller);
    if (caller.call == SYS_socket)
        return openNetlinkSocket(machine, caller);
    if (caller.call == SYS_capget)
        return getCapabilities(caller);
    if (caller.call == SYS_prctl)
        return allowTracer();
    if (std::ranges::count(pathCalls(), caller.call))
        return servePathCall(caller, machine.tree, machine.files);
    return serveDescriptorCall(caller, machine.files);
}

/// Ends as the command did, by the same signal if it was one.
int endLike(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    const rlimit noCore{};
    setrlimit(RLIMIT_CORE, &noCore);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    signal(WTERMSIG(status), SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int run(const Options &options) {
    std::vector<Description> cards;
    if (options.machine)
        cards = describeMachine(*options.machine);
    if (options.capture)
        cards = readCapture(*options.capture);
    Machine machine(cards);
    machine.user = parseUser(options.user.value_or("real"));
    addControlFile(machine);
    if (options.trace) {
        machine.trace = Descriptor(
            open(options.trace->c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666));
        if (!machine.trace)
            throw std::runtime_error(
                fmt::format("cannot write {}: {}", *options.trace, std::strerror(errno)));
    }

    std::vector<int> calls{SYS_perf_event_open, SYS_capget};
    calls.insert(calls.end(), pathCalls().begin(), pathCalls().end());
    calls.insert(calls.end(), descriptorCalls().begin(), descriptorCalls().end());
    const Kernel kernel{[&](Caller &caller) { return serve(machine, caller); },
                        [&] { return machine.work(); }};
    return endLike(supervise(options.command, calls, kernel));
}

} // namespace

int main(int, char **arguments) try {
    const Options options = parseOptions(arguments + 1);
    if (options.help)
        return std::fputs(usage, stdout) < 0 ? ownFailure : 0;
    return run(options);
} catch (const std::exception &error) {
    std::fprintf(stderr, "nadir-emulate: %s\n", error.what());
    const auto *launch = dynamic_cast<const LaunchError *>(&error);
    return launch ? launch->status : ownFailure;
}
