#include "compiler/host_image.h"

#include "compiler/program_archive.h"

#include <cereal/types/optional.hpp>

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, HostRelocation &relocation) {
    archive(relocation.offset, relocation.addend, relocation.target, relocation.name, relocation.part);
}

template <class Archive>
void serialize(Archive &archive, HostLine &line) {
    archive(line.offset, line.file, line.line);
}

template <class Archive>
void serialize(Archive &archive, HostImage &image) {
    archive(image.contents, image.executableBytes, image.totalBytes, image.relocations, image.files,
            image.lines);
}

template <class Archive>
void serialize(Archive &archive, HostInteger &integer) {
    archive(integer.offset, integer.bytes, integer.value);
}

template <class Archive>
void serialize(Archive &archive, HostVariant &variant) {
    archive(variant.lanes, variant.isInterior, variant.avoidsGathers, variant.prefetches);
}

template <class Archive>
void serialize(Archive &archive, HostTuning &tuning) {
    archive(tuning.facts.integers, tuning.facts.groupCount, tuning.variant);
}

template <class Archive>
void serialize(Archive &archive, HostKernel &kernel) {
    archive(kernel.bitcode, kernel.fixedLanes, kernel.mayMerge, kernel.mergesAnySize, kernel.isSanitized,
            kernel.imageOffsets, kernel.mayBeTuned, kernel.integers);
}

template <class Archive>
void serialize(Archive &archive, HostModule &module) {
    archive(module.image, module.table, module.program, module.kernels, module.variables);
}

template <class Archive>
void serialize(Archive &archive, HostImageArgument &argument) {
    TexelLayout &layout = argument.layout;
    archive(argument.offset, argument.sampler, layout.bytes, layout.type, layout.isSrgb, layout.isCompact,
            layout.bits, layout.shifts, layout.reads, layout.writes, layout.isYuv, layout.halvesHeight);
}

template <class Archive>
void serialize(Archive &archive, HostKernelRequest &request) {
    archive(request.info, request.kernel, request.shape.kind, request.shape.groupSize, request.shape.images,
            request.shape.tuning, request.options.oneLane, request.options.optimize);
}

template <class Archive>
void serialize(Archive &archive, HostCode &code) {
    archive(code.image, code.entry, code.codeBytes, code.layout.kind, code.layout.lanes, code.frameBytes,
            code.framePerSubGroup, code.spillBytes, code.defersAdds, code.isSanitized, code.mayWait,
            code.suitsAnyThread, code.suggestions, code.interior.first, code.interior.end);
}

std::string encode(const HostModule &module) {
    return toBytes(module);
}

HostModule decodeHostModule(std::string_view bytes) {
    return fromBytes<HostModule>(bytes);
}

std::string encode(const HostKernelRequest &request) {
    return toBytes(request);
}

HostKernelRequest decodeHostKernelRequest(std::string_view bytes) {
    return fromBytes<HostKernelRequest>(bytes);
}

std::string encode(const HostCode &code) {
    return toBytes(code);
}

HostCode decodeHostCode(std::string_view bytes) {
    return fromBytes<HostCode>(bytes);
}

} // namespace nadir::compiler
