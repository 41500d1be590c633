#include "compiler/helper/translator.h"

#include "compiler/helper/reject.h"
#include "compiler/helper/source_lines.h"
#include "os_interface/linux/descriptor.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace nadir::compiler {
namespace {

/// A file that a child can open by name, and that leaves nothing behind however we end.
struct MemoryFile {
    MemoryFile() {
        if (!descriptor)
            os::failSystem(errno, "create", "a file in memory");
    }
    os::Descriptor descriptor{memfd_create("module", 0)};
    std::string path = text("/proc/self/fd/{}", descriptor.get());
};

void lowerLimit(int resource, rlim_t value) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = std::min(limit.rlim_cur, value);
    setrlimit(resource, &limit);
}

/// A damaged module can make the translator loop or allocate for ever. Sound ones need under a tenth of
/// these limits, which count CPU time so that a busy machine does not fail a build.
void runTranslator(const std::string &program, const MemoryFile &input, size_t inputBytes,
                   const MemoryFile &output) {
    const rlim_t seconds = 5 + (20 * inputBytes >> 20);
    const pid_t child = fork();
    if (child < 0)
        os::failSystem(errno, "start", "the SPIR-V translator");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        lowerLimit(RLIMIT_CPU, seconds);
        lowerLimit(RLIMIT_AS, (rlim_t{2} << 30) + 500 * inputBytes);
        dup2(STDERR_FILENO, STDOUT_FILENO); // Standard output is for our reply.
        setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 1);
        execl(program.c_str(), "llvm-spirv", "-r", "--spirv-target-env=SPV-IR", input.path.c_str(), "-o",
              output.path.c_str(), nullptr);
        perror(program.c_str());
        _exit(1);
    }
    int status = 0;
    os::uninterrupted([&] { return waitpid(child, &status, 0); });
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
        reject("the SPIR-V translator was stopped after {} s; the module is probably invalid", seconds);
    if (WIFSIGNALED(status))
        reject("the SPIR-V translator crashed ({}); the module is probably invalid",
               strsignal(WTERMSIG(status)));
    if (status != 0)
        reject("the SPIR-V translator refused the module");
}

} // namespace

std::unique_ptr<llvm::Module> translate(llvm::StringRef spirv, const std::string &program,
                                        llvm::LLVMContext &context) {
    const MemoryFile input;
    const MemoryFile output;
    llvm::raw_fd_ostream(input.descriptor.get(), false) << spirv;
    runTranslator(program, input, spirv.size(), output);

    const auto bitcode = llvm::MemoryBuffer::getFile(output.path);
    if (!bitcode)
        reject("cannot read the translator's output: {}", bitcode.getError().message());
    auto module = llvm::parseBitcodeFile(**bitcode, context);
    if (!module)
        reject("the module does not translate to valid code: {}", llvm::toString(module.takeError()));
    reduceToSourceLines(**module);
    if (llvm::verifyModule(**module, &llvm::errs()))
        reject("the module does not translate to valid code");
    return std::move(*module);
}

} // namespace nadir::compiler
