#pragma once

#include "backend/program.h"
#include "base/settings.h"
#include "compiler/cache.h"
#include "compiler/native_binary.h"
#include "compiler/request.h"
#include "compiler/source.h"

namespace nadir::compiler {

inline constexpr size_t maxOutputBytes = size_t{1} << 30;

/// A damaged module can make a compiler allocate for ever.
constexpr uint64_t compilerMemoryFor(size_t inputBytes) {
    return (uint64_t{4} << 30) + 4000 * inputBytes;
}

/// Changes whenever the program is rebuilt or replaced, and costs no process to learn.
std::string identifyProgram(const std::filesystem::path &program);

/// The tools quote the module's names, and a damaged module's may hold anything.
std::string printable(std::string_view log);

/// What `compile` makes of the source, or has made of it before. `frontEnd` identifies that. Throws an Error
/// whose sentence is the build log.
CompiledSource compileThroughCache(const Cache &cache, std::string_view frontEnd, const Source &source,
                                   const std::function<CompiledSource()> &compile);

struct Build {
    NativeBinary binary;
    Options options;
    /// Warnings.
    std::string log;
};

/// Compiles in the helper process, or finds the result in the cache. Any thread may use it.
///
/// LLVM and the translator stay out of the driver: they crash or hang on bad input, and clash with an
/// application's own LLVM. The helper reads a Request on its standard input, and writes a sealed result to
/// its standard output and a log to its standard error. Each side starts with its greeting (protocol.h).
class Client {
public:
    /// A thread of the driver may compile while the application waits for children of its own.
    enum class Caller : uint8_t { Application, Driver };

    /// `tools` is the folder of the helpers and the translator.
    Client(const Settings &settings, std::filesystem::path tools);

    const Settings &settings() const { return settings_; }

    /// Where the tools are, seen from the driver's library.
    static std::filesystem::path installedTools();

    /// These throw an Error whose sentence is the build log.
    Build build(std::string_view target, const backend::ProgramSource &source) const;
    /// From OpenCL C. The result has been through prepareSpirv().
    backend::Translation translate(const backend::ProgramInput &input,
                                   std::span<const backend::Header> headers) const;
    /// The helper's reply.
    std::string compile(std::string_view target, const Request &request) const;
    /// The same for an encoded request for one kernel's code.
    std::string compileKernel(std::string_view target, std::string_view request, Caller caller) const;
    /// Gives SPIR-V, and the warnings.
    CompiledSource compileSource(const Source &source) const;
    /// The files that it includes, as far as its errors let that be seen.
    std::vector<std::string> filesOf(const Source &source) const;

private:
    /// Where it is the same, the same SPIR-V gives the same code.
    std::string identify(std::string_view target, const Options &options) const;
    std::string findOrCompile(const std::vector<std::string> &arguments, std::string_view request,
                              Caller caller = Caller::Application) const;
    std::string runHelper(std::vector<std::string> arguments, std::string_view request) const;
    std::string run(const std::vector<std::string> &command, std::string_view request) const;

    const Settings &settings_;
    std::filesystem::path tools_;
    Cache cache_;
};

} // namespace nadir::compiler
