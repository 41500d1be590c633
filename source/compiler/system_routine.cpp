#include "compiler/system_routine.h"

#include "base/error.h"
#include "base/log.h"
#include "os_interface/process.h"

#include <fmt/format.h>

#include <cstring>
#include <sstream>

namespace nadir::compiler {
namespace {

/// The version that gives the area's size. Earlier ones belong to routines for debuggers.
struct SaveAreaHeader {
    static constexpr uint8_t knownVersion = 4;

    std::array<char, 8> magic;
    uint64_t reserved;
    uint8_t majorVersion;
    uint64_t totalBytes;
};

struct RoutineReply {
    std::filesystem::path library;
    SystemRoutine routine;
};

/// Empty unless it is whole, and of a routine for preemption. system_routine/main.cpp has the format.
std::optional<RoutineReply> parseRoutineReply(const std::string &reply) {
    constexpr uint64_t mostSaveAreaBytes = uint64_t{1} << 30;
    std::istringstream stream(reply);
    std::string library;
    size_t headerBytes = 0, codeBytes = 0;
    if (!(std::getline(stream, library) >> headerBytes >> codeBytes) || stream.get() != '\n')
        return std::nullopt;
    const std::string_view rest = std::string_view(reply).substr(static_cast<size_t>(stream.tellg()));
    SaveAreaHeader header{};
    if (headerBytes != sizeof header || rest.size() <= headerBytes || rest.size() - headerBytes != codeBytes)
        return std::nullopt;
    std::memcpy(&header, rest.data(), sizeof header);
    if (header.magic != std::to_array("tssarea") || header.majorVersion != SaveAreaHeader::knownVersion ||
        header.totalBytes == 0 || header.totalBytes > mostSaveAreaBytes)
        return std::nullopt;
    return RoutineReply{library, {std::string(rest.substr(headerBytes)), header.totalBytes}};
}

} // namespace

SystemRoutine findSystemRoutine(const Settings &settings, const SystemRoutine::Target &target,
                                const std::filesystem::path &tools) {
    std::error_code ignored;
    const auto launcher = tools / "system-routine";
    std::vector<std::string> command{
        std::filesystem::exists(launcher, ignored) ? launcher : tools / "nadir-system-routine"};
    for (const uint32_t number : {target.productFamily, target.coreFamily, target.ipVersion, target.slices,
                                  target.subSlices, target.localKibPerSubSlice})
        command.push_back(std::to_string(number));

    // Only the helper knows which library it gets. So an entry is its reply, behind that library's identity.
    const Cache cache(settings.cacheDirectory, settings.cacheBytes);
    const Digest key = digestOf(text("{} {}", identifyProgram(command[0]), fmt::join(command, " ")));
    if (const std::optional<std::string> entry = cache.find(key)) {
        const size_t end = entry->find('\n');
        if (const auto cached = parseRoutineReply(entry->substr(end + 1));
            cached && std::filesystem::exists(cached->library, ignored) &&
            identifyProgram(cached->library) == entry->substr(0, end))
            return cached->routine;
    }

    constexpr size_t mostReplyBytes = 16 << 20;
    log(LogLevel::Debug, "asking Intel's compiler for its system routine");
    const os::ChildResult result = os::runChild(command, "", os::Clock::now() + settings.buildTimeout,
                                                mostReplyBytes, compilerMemoryFor(0));
    const auto reply = parseRoutineReply(result.output);
    if (!reply)
        fail(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, "Intel's compiler (libigc2) gives no system routine: {}",
             result.diagnostics.empty() ? "its answer is not one that Nadir knows"
                                        : printable(trim(result.diagnostics)));
    cache.store(key, identifyProgram(reply->library) + "\n" + result.output);
    return reply->routine;
}

} // namespace nadir::compiler
