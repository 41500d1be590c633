#include "system/redirect.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdio>

namespace nadir::emulator {

std::optional<int> repeatMapping(pid_t thread, std::uint64_t offset, const std::function<void()> &refuse) {
    const bool traced = ptrace(PTRACE_SEIZE, thread, 0, PTRACE_O_TRACESYSGOOD) == 0 &&
                        ptrace(PTRACE_INTERRUPT, thread, 0, 0) == 0;
    refuse();
    if (!traced) {
        std::fputs("nadir-emulate: a program that is being traced cannot map a dma-buf\n", stderr);
        return std::nullopt;
    }
    int status = 0;
    const auto stops = [&] { return waitpid(thread, &status, __WALL) == thread && WIFSTOPPED(status); };
    if (!stops())
        return status;

    // A signal's handler would make calls that nobody answers.
    std::uint64_t ownMask = 0;
    const std::uint64_t allSignals = ~std::uint64_t{0};
    ptrace(PTRACE_GETSIGMASK, thread, sizeof ownMask, &ownMask);
    ptrace(PTRACE_SETSIGMASK, thread, sizeof allSignals, &allSignals);
    user_regs_struct own{};
    ptrace(PTRACE_GETREGS, thread, 0, &own);
    user_regs_struct call = own;
    constexpr unsigned syscallInstructionSize = 2;
    call.rip -= syscallInstructionSize;
    call.rax = SYS_mmap;
    call.r8 = static_cast<std::uint32_t>(own.r8) | std::uint64_t{redirectedMark} << 32;
    call.r9 = offset;
    ptrace(PTRACE_SETREGS, thread, 0, &call);
    // It stops as it enters the call, and as it leaves.
    for (int edges = 0; edges < 2; edges += WSTOPSIG(status) == (SIGTRAP | 0x80)) {
        ptrace(PTRACE_SYSCALL, thread, 0, 0);
        if (!stops())
            return status;
    }
    ptrace(PTRACE_GETREGS, thread, 0, &call);
    own.rax = call.rax;
    ptrace(PTRACE_SETREGS, thread, 0, &own);
    ptrace(PTRACE_SETSIGMASK, thread, sizeof ownMask, &ownMask);
    ptrace(PTRACE_DETACH, thread, 0, 0);
    return std::nullopt;
}

} // namespace nadir::emulator
