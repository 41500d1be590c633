#include "compiler/helper/translation/khronos.h"

#include "compiler/helper/reject.h"
#include "compiler/helper/source_lines.h"
#include "compiler/spirv.h"
#include "os_interface/linux/descriptor.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

namespace nadir::compiler {

/// A file that a child can open by name, and that leaves nothing behind however we end.
struct MemoryFile {
    MemoryFile() {
        if (!descriptor)
            os::failSystem(errno, "create", "a file in memory");
    }

    std::string contents() const {
        const auto buffer = llvm::MemoryBuffer::getFile(path);
        if (!buffer)
            reject("cannot read the translator's output: {}", buffer.getError().message());
        return (*buffer)->getBuffer().str();
    }

    os::Descriptor descriptor{memfd_create("module", 0)};
    std::string path = text("/proc/self/fd/{}", descriptor.get());
};

namespace {

/// Without LLVM's request for a bug report, and its list of addresses.
std::string complaintIn(const MemoryFile &log) {
    constexpr size_t mostBytes = 1 << 14;
    const std::string said = log.contents();
    return llvm::StringRef(said).split("PLEASE submit").first.take_front(mostBytes).trim().str();
}

} // namespace

/// One run of the translator. Its arguments are a response file that is a pipe, so it loads and then waits.
class KhronosTranslator::Process {
public:
    explicit Process(const std::string &program) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0)
            os::failSystem(errno, "create", "a pipe");
        readEnd_ = os::Descriptor(ends[0]);
        writeEnd_ = os::Descriptor(ends[1]);
        const std::string responseFile = text("@/proc/self/fd/{}", readEnd_.get());
        id_ = fork();
        if (id_ < 0)
            os::failSystem(errno, "start", "the SPIR-V translator");
        if (id_ != 0)
            return;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fcntl(readEnd_.get(), F_SETFD, 0);
        dup2(log_.descriptor.get(), STDOUT_FILENO);
        dup2(log_.descriptor.get(), STDERR_FILENO);
        setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 1);
        execl(program.c_str(), "llvm-spirv", responseFile.c_str(), nullptr);
        perror(program.c_str());
        _exit(1);
    }
    Process(const Process &) = delete;
    Process &operator=(const Process &) = delete;

    ~Process() {
        if (!writeEnd_)
            return;
        kill(id_, SIGKILL);
        wait();
    }

    /// A damaged module can make the translator loop or allocate for ever. Sound ones need under a tenth of
    /// these limits, which count CPU time so that a busy machine does not fail a build.
    std::string run(llvm::StringRef arguments, llvm::StringRef input, const char *blame) {
        const rlim_t seconds = 5 + (20 * input.size() >> 20);
        lowerLimit(RLIMIT_CPU, seconds);
        lowerLimit(RLIMIT_AS, (rlim_t{2} << 30) + 500 * input.size());
        // Its log is a file in memory, which the limit above does not count.
        lowerLimit(RLIMIT_FSIZE, (rlim_t{64} << 20) + 100 * input.size());
        llvm::raw_fd_ostream(from_.descriptor.get(), false) << input;
        llvm::raw_fd_ostream(writeEnd_.get(), false) << arguments << ' ' << from_.path << " -o " << to_.path;
        writeEnd_ = os::Descriptor();

        const int status = wait();
        if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU)
            reject("the SPIR-V translator was stopped after {} s; {}", seconds, blame);
        if (WIFSIGNALED(status))
            reject("the SPIR-V translator crashed ({}); {}\n{}", strsignal(WTERMSIG(status)), blame,
                   complaintIn(log_));
        if (status != 0)
            reject("the SPIR-V translator refused the module\n{}", complaintIn(log_));
        return to_.contents();
    }

private:
    void lowerLimit(decltype(RLIMIT_AS) resource, rlim_t value) const {
        rlimit limit{};
        getrlimit(resource, &limit);
        limit.rlim_cur = std::min(limit.rlim_cur, value);
        prlimit(id_, resource, &limit, nullptr);
    }

    int wait() const {
        int status = 0;
        os::uninterrupted([&] { return waitpid(id_, &status, 0); });
        return status;
    }

    const MemoryFile from_;
    const MemoryFile to_;
    const MemoryFile log_;
    /// It stays open here, so that writing raises no SIGPIPE if the child has ended.
    os::Descriptor readEnd_;
    /// Open until the child is let go.
    os::Descriptor writeEnd_;
    pid_t id_ = 0;
};

KhronosTranslator::KhronosTranslator(std::string program)
    : program_(std::move(program)), waiting_(std::make_unique<Process>(program_)) {}

KhronosTranslator::~KhronosTranslator() = default;

std::string KhronosTranslator::run(llvm::StringRef arguments, llvm::StringRef input,
                                   const char *blame) const {
    const auto process = waiting_ ? std::move(waiting_) : std::make_unique<Process>(program_);
    return process->run(arguments, input, blame);
}

std::unique_ptr<llvm::Module> KhronosTranslator::read(llvm::StringRef spirv,
                                                      llvm::LLVMContext &context) const {
    // The translator's own way to make calls of built-in variables follows only a few kinds of pointer.
    const std::string bitcode = run("-r --spirv-target-env=SPV-IR --spirv-builtin-format=global",
                                    withBuiltinsImported(spirv), "the module is probably invalid");
    auto module = llvm::parseBitcodeFile({bitcode, "module"}, context);
    if (!module)
        reject("the module does not translate to valid code: {}", llvm::toString(module.takeError()));
    reduceToSourceLines(**module);
    std::string faults;
    if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(**module, &stream))
        reject("the module does not translate to valid code\n{}", faults);
    return std::move(*module);
}

std::string KhronosTranslator::write(const llvm::Module &module) const {
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(module, stream);
    // The translator uses each of these only for the code that needs it.
    return run("--spirv-ext=" NADIR_SPIRV_EXTENSIONS
               ",+SPV_EXT_shader_atomic_float16_add,+SPV_INTEL_subgroups,"
               "+SPV_INTEL_function_pointers,+SPV_INTEL_bfloat16_conversion,+SPV_INTEL_split_barrier,"
               "+SPV_KHR_bit_instructions,+SPV_KHR_integer_dot_product,+SPV_KHR_linkonce_odr,"
               "+SPV_KHR_shader_clock,+SPV_KHR_subgroup_rotate "
               // OpenCL programs ask for the names of their arguments' types.
               "--preserve-ocl-kernel-arg-type-metadata-through-string",
               bitcode, "the code has something that it cannot write as SPIR-V");
}

} // namespace nadir::compiler
