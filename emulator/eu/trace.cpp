#include "eu/trace.h"

#include "eu/bits.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace nadir::emulator::eu {
namespace {

class JsonObject {
public:
    JsonObject &raw(std::string_view name, std::string_view value) {
        members_ += fmt::format("{}\"{}\":{}", members_.empty() ? "" : ",", name, value);
        return *this;
    }
    JsonObject &number(std::string_view name, std::uint64_t value) {
        return raw(name, std::to_string(value));
    }
    JsonObject &flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
    JsonObject &hex(std::string_view name, std::uint64_t value) {
        return text(name, fmt::format("{:#x}", value));
    }
    JsonObject &triple(std::string_view name, const Launch::Triple &value) {
        return raw(name, fmt::format("[{},{},{}]", value[0], value[1], value[2]));
    }
    JsonObject &text(std::string_view name, std::string_view value) {
        std::string quoted = "\"";
        for (const char letter : value)
            quoted += letter < ' ' || letter == '"' || letter == '\\'
                          ? fmt::format("\\u{:04x}", letter & 0xff)
                          : std::string(1, letter);
        return raw(name, quoted + '"');
    }
    JsonObject &bytes(std::string_view name, std::span<const std::byte> value) {
        std::string digits;
        for (const std::byte byte : value)
            digits += fmt::format("{:02x}", std::to_integer<unsigned>(byte));
        return text(name, digits);
    }
    JsonObject &object(std::string_view name, const JsonObject &value) {
        return raw(name, '{' + value.members_ + '}');
    }
    const std::string &members() const { return members_; }

private:
    std::string members_;
};

// The first three have what both kinds of walker share.

JsonObject describeGroups(const Launch &launch) {
    return JsonObject()
        .number("simd", launch.simd)
        .hex("executionMask", launch.executionMask)
        .flag("predicated", bit(launch.words[0], 8))
        .flag("indirect", bit(launch.words[0], 10))
        .triple("firstGroup", launch.firstGroup)
        .triple("endGroup", launch.endGroup)
        .hex("indirectStart", launch.indirectStart)
        .number("indirectLength", launch.indirectLength);
}

JsonObject describeThreads(const Launch &launch) {
    const auto &words = launch.descriptor;
    return JsonObject()
        .hex("kernelStart", launch.kernelStart)
        .number("threads", launch.threads)
        .number("registers", launch.registerCount)
        .number("localMemoryBytes", launch.localMemoryBytes)
        .number("barriers", launch.barriers)
        .number("roundingMode", launch.roundingMode)
        .flag("denormalsByKernel", bit(words[2], 19))
        .flag("preemptionBit", bit(words[2], 20))
        .number("exceptions", field(words[2], 13, 7))
        .hex("bindingTable", launch.bindingTable)
        .number("bindingTablePrefetch", field(words[4], 4, 0))
        .hex("samplers", words[3]);
}

JsonObject describeCommonState(const Pipeline &pipeline) {
    return JsonObject()
        .hex("computeMode", pipeline.computeMode)
        .number("maximumThreads", field(pipeline.frontEnd[3], 31, 16))
        .hex("frontEndControls", field(pipeline.frontEnd[3], 15, 0))
        .number("partition", pipeline.partition)
        .hex("generalStateBase", pipeline.generalStateBase)
        .hex("surfaceStateBase", pipeline.surfaceStateBase)
        .hex("dynamicStateBase", pipeline.dynamicStateBase)
        .hex("indirectObjectBase", pipeline.indirectObjectBase)
        .hex("instructionBase", pipeline.instructionBase)
        .hex("bindlessSurfaceBase", pipeline.bindlessSurfaceBase)
        .hex("bindingTableBase", pipeline.bindingTableBase);
}

JsonObject describeWalker(const Launch &launch) {
    const auto &words = launch.words;
    return describeGroups(launch)
        .number("messageSimd", 8U << field(words[4], 18, 17))
        .flag("systolic", bit(words[0], 14))
        .flag("partitioned", bit(words[0], 9))
        .number("partitionType", field(words[2], 31, 30))
        .number("partitionSize", words[14])
        .flag("generatesLocalIds", launch.generatesLocalIds)
        .number("emittedLocalIds", launch.emittedLocalIds)
        .triple("localSize", launch.localSize)
        .number("walkOrder", launch.walkOrder)
        .number("tileLayout", field(words[4], 21, 19))
        .number("dispatchWalkOrder", field(words[4], 6, 5))
        .flag("dispatchesAll", bit(words[4], 0))
        .flag("emitsInlineData", launch.emitsInlineData)
        .flag("noL3Prefetch", bit(words[2], 17));
}

JsonObject describeDescriptor(const Launch &launch) {
    const auto &words = launch.descriptor;
    return describeThreads(launch)
        .number("scheduling", field(words[2], 1, 0))
        .number("preferredLocalMemory",
                field(words[launch.pipeline.generation >= Generation::xe2 ? 7 : 6], 3, 0))
        .number("groupDispatchSize", field(words[5], 27, 26));
}

JsonObject describePipeline(const Pipeline &pipeline) {
    return describeCommonState(pipeline)
        .flag("largeRegisterFile", bit(pipeline.computeMode, 15))
        .hex("scratchSurface", field(pipeline.frontEnd[1], 31, 10) << 6);
}

JsonObject describeMediaLaunch(const Launch &launch) {
    const Pipeline &pipeline = launch.pipeline;
    return JsonObject()
        .object("walker", describeGroups(launch))
        .object("descriptor", describeThreads(launch)
                                  .number("crossThreadBytes", launch.crossThreadBytes)
                                  .number("perThreadBytes", launch.perThreadBytes))
        .object("pipeline", describeCommonState(pipeline)
                                .number("subSliceLimit", field(pipeline.frontEnd[4], 7, 0))
                                .hex("urbSizes", pipeline.frontEnd[5])
                                .hex("scratchStart", launch.scratchStart)
                                .number("scratchBytes", launch.scratchBytes));
}

JsonObject describeComputeLaunch(const Launch &launch) {
    return JsonObject()
        .object("walker", describeWalker(launch))
        .object("descriptor", describeDescriptor(launch))
        .object("pipeline", describePipeline(launch.pipeline))
        .bytes("inlineData", std::as_bytes(std::span(launch.inlineData)));
}

JsonObject describeSurface(const Surface &surface) {
    return JsonObject()
        .text("heap", surface.heap)
        .number("name", surface.name)
        .number("type", static_cast<unsigned>(surface.type))
        .hex("base", surface.base)
        .number("elements", surface.elements)
        .number("pitch", surface.pitch)
        .number("mocs", field(surface.state[1], 30, 24))
        .number("l1Policy", field(surface.state[5], 18, 16))
        .bytes("state", std::as_bytes(std::span(surface.state)));
}

/// FNV-1a over up to 48 instructions. Zeros pad the end of a kernel.
std::uint64_t hashOfKernel(const Launch &launch, const Code &code) {
    std::uint64_t hash = 0xcbf29ce484222325;
    std::uint32_t ip = launch.kernelStart;
    for (int count = 0; count < 48; ++count) {
        const Encoding encoding = code.encodingAt(ip);
        if (encoding[0] == 0)
            break;
        for (const std::byte byte : std::as_bytes(std::span(encoding)))
            hash = (hash ^ std::to_integer<unsigned>(byte)) * 0x100000001b3;
        ip += isCompacted(encoding[0]) ? 8 : 16;
    }
    return hash;
}

} // namespace

Trace::Trace(const Launch &launch, const Code &code, const Memory &memory)
    : path_(std::getenv("NADIR_EMULATE_TRACE")) {
    if (path_ == nullptr || *path_ == '\0')
        return;
    JsonObject line = launch.isMedia() ? describeMediaLaunch(launch) : describeComputeLaunch(launch);
    try {
        line.hex("kernelHash", hashOfKernel(launch, code));
        std::vector<std::byte> payload(launch.indirectLength);
        if (!payload.empty())
            memory.read(launch.payloadAddress(), payload);
        line.bytes("indirectData", payload);
    } catch (const std::runtime_error &error) {
        line.text("unreadable", error.what());
    }
    fields_ = line.members();
}

void Trace::write(const DataPort &port, std::uint64_t steps, std::string_view error) const {
    if (fields_.empty())
        return;
    std::string surfaces;
    for (const auto &[address, surface] : port.usedSurfaces())
        surfaces += (surfaces.empty() ? "{" : ",{") + describeSurface(surface).members() + '}';
    JsonObject end;
    end.raw("surfaces", '[' + surfaces + ']').number("steps", steps);
    if (!error.empty())
        end.text("error", error);
    const std::string line = fmt::format("{{{},{}}}\n", fields_, end.members());
    const std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path_, "ae"), std::fclose);
    if (!file || std::fputs(line.c_str(), file.get()) < 0)
        refuse("cannot write the trace {}: {}", path_, std::strerror(errno));
}

} // namespace nadir::emulator::eu
