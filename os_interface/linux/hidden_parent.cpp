// wait() and SIGCHLD pass over a child that was cloned with no exit signal. But exec gives a process the
// usual signal back. So the program is started by such a child that never execs, and that shares our memory
// and descriptors. It runs on the caller's thread-local storage while the caller is suspended, as after
// vfork.

#include "os_interface/linux/descriptor.h"
#include "os_interface/process.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

// The same as clone(), which ThreadSanitizer takes for a fork.
extern "C" int cloneUnseen(int (*body)(void *), void *stack, int flags, void *argument, ...) asm("__clone");

namespace nadir::os {
namespace {

struct HiddenCall {
    const std::function<void()> &body;
    pid_t process = getpid();
    bool hasEnded = false;
    std::exception_ptr failure;
};

int runHiddenCall(void *argument) {
    HiddenCall &call = *static_cast<HiddenCall *>(argument);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != call.process)
        return 0;
    try {
        call.body();
    } catch (...) {
        call.failure = std::current_exception();
    }
    call.hasEnded = true;
    return 0;
}

} // namespace

void withChildrenHidden(const std::function<void()> &body) {
    HiddenCall call{body};
    // A part of this thread's stack, which is where unwinders and sanitizers expect its frames.
    alignas(64) std::array<std::byte, 256 << 10> stack; // NOLINT(cppcoreguidelines-pro-type-member-init)
    const pid_t parent =
        cloneUnseen(runHiddenCall, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_FILES, &call);
    if (parent < 0)
        failSystem(errno, "start", "a parent for the compiler");
    uninterrupted([&] { return waitpid(parent, nullptr, __WCLONE); });
    if (call.failure)
        std::rethrow_exception(call.failure);
    if (!call.hasEnded)
        failSystem(ECHILD, "wait for", "the compiler's parent");
}

} // namespace nadir::os
