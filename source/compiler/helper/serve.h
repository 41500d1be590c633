#pragma once

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <span>
#include <string_view>
#include <vector>

namespace nadir::compiler {

/// The main() of a helper program. Whatever ends `run` early leaves a sentence on the standard error.
inline int serve(void (*run)(std::span<const std::string_view> arguments), int count, char **values) {
    // Bad input may crash the translator or LLVM. That is a failed build, and not worth a core file.
    const rlimit none{};
    setrlimit(RLIMIT_CORE, &none);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    llvm::sys::AddSignalHandler(
        [](void *) { llvm::errs() << "error: the compiler crashed; the module may be invalid\n"; }, nullptr);
    const auto runOut = [](void *, const char *, bool) {
        llvm::errs() << "error: the compiler has run out of the memory that it may use\n";
        _exit(1);
    };
    llvm::install_bad_alloc_error_handler(runOut);
    llvm::install_out_of_memory_new_handler();
    try {
        run(std::vector<std::string_view>(values, values + count));
        llvm::outs().flush();
        _exit(0); // Taking LLVM down would cost a millisecond.
    } catch (const std::exception &error) {
        llvm::errs() << "error: " << error.what() << '\n';
        return 1;
    }
}

} // namespace nadir::compiler
