#include "compiler/client.h"

#include "base/error.h"
#include "compiler/seal.h"
#include "compiler/spirv.h"
#include "compiler/tools.h"
#include "os_interface/process.h"

#include <nadir/nadir.h>

namespace nadir::compiler {
namespace {

/// Whether the flags ask for one lane. Those meant for other compilers change nothing here.
bool wantsOneLane(const std::string &flags) {
    bool oneLane = false;
    const std::string lower = lowercase(flags);
    for (const std::string_view flag : split(lower, whitespace)) {
        if (flag == NADIR_BUILD_FLAG_ONE_LANE)
            oneLane = true;
        else if (flag.starts_with("-nadir") || flag.starts_with("--nadir"))
            fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "unknown build flag {}; Nadir's only one is {}",
                 quote(flag), NADIR_BUILD_FLAG_ONE_LANE);
    }
    return oneLane;
}

/// Changes whenever the program is rebuilt or replaced, and costs no process to learn.
std::string identify(const std::filesystem::path &program) {
    std::error_code error;
    const auto size = std::filesystem::file_size(program, error);
    if (error)
        fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the compiler is not installed: {}: {}",
             quote(program.native()), error.message());
    return text("{}@{}", size, std::filesystem::last_write_time(program, error).time_since_epoch().count());
}

/// The tools quote the module's names, and a damaged module's may hold anything.
std::string printable(std::string_view log) {
    std::string result(trim(log));
    for (char &c : result)
        if ((c < ' ' && c != '\n') || c > '~')
            c = '?';
    return result;
}

} // namespace

Client::Client(const Settings &settings, std::filesystem::path tools)
    : settings_(settings), tools_(std::move(tools)), cache_(settings.cacheDirectory) {}

std::filesystem::path Client::installedTools() {
    return os::ownDirectory() / "nadir";
}

std::string Client::compile(std::string_view target, const backend::ProgramSource &source) const {
    const bool oneLane = wantsOneLane(text("{} {}", source.flags, settings_.buildFlags));
    const std::string spirv = prepareSpirv(source.spirv, source.constants);
    const std::vector<std::string> command{tools_ / helperName, std::string(target),
                                           oneLane ? "one-lane" : "simd"};

    const Digest key =
        digestOf(text("{} {} {} {} {}", identify(command[0]), identify(tools_ / translatorName), command[1],
                      command[2], asBytes(digestOf(spirv))));
    if (auto cached = cache_.find(key))
        return std::move(*cached);
    std::string result = runHelper(command, spirv);
    cache_.store(key, result);
    return result;
}

std::string Client::runHelper(const std::vector<std::string> &command, std::string_view spirv) const {
    log(LogLevel::Debug, text("compiling {} bytes of SPIR-V for {}", spirv.size(), command[1]));
    constexpr auto failure = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    os::ChildResult reply;
    try {
        reply = os::runChild(command, spirv, os::Clock::now() + settings_.buildTimeout, maxOutputBytes);
    } catch (const Error &error) {
        throw Error(error.code() == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ? error.code() : failure,
                    error.what());
    }
    if (reply.end == os::ChildResult::End::TimedOut)
        fail(failure, "the compiler was stopped after {} s; NADIR_BUILD_TIMEOUT sets that limit",
             settings_.buildTimeout.count());
    if (reply.end == os::ChildResult::End::SaidTooMuch)
        fail(failure, "the compiled module has more than {} bytes", maxOutputBytes);
    if (const auto payload = unseal(reply.output))
        return std::string(*payload);
    const std::string log = printable(reply.diagnostics);
    fail(failure, "{}", log.empty() ? "the compiler ended without a result" : log);
}

} // namespace nadir::compiler
