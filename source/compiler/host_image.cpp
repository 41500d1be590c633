#include "compiler/host_image.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace nadir::backend {

template <class Archive>
void serialize(Archive &archive, Parameter &parameter) {
    archive(parameter.kind, parameter.offset, parameter.size);
}

template <class Archive>
void serialize(Archive &archive, KernelInfo &kernel) {
    archive(kernel.name, kernel.parameters, kernel.argumentBytes, kernel.localBytes, kernel.privateBytes,
            kernel.requiredGroupSize, kernel.requiredSubGroupSize, kernel.subGroupSize);
}

} // namespace nadir::backend

namespace nadir::compiler {

template <class Archive>
void serialize(Archive &archive, HostVariant &variant) {
    archive(variant.entry, variant.lanes, variant.wholeRows, variant.frameBytes, variant.framePerSubGroup);
}

template <class Archive>
void serialize(Archive &archive, HostKernel &kernel) {
    archive(kernel.info, kernel.variants);
}

template <class Archive>
void serialize(Archive &archive, HostRelocation &relocation) {
    archive(relocation.offset, relocation.import);
}

template <class Archive>
void serialize(Archive &archive, HostImage &image) {
    archive(image.contents, image.executableBytes, image.totalBytes, image.relocations, image.kernels);
}

std::string encode(const HostImage &image) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive{stream}(image);
    return std::move(stream).str();
}

HostImage decodeHostImage(std::string_view bytes) {
    std::istringstream stream{std::string(bytes)};
    HostImage image;
    cereal::BinaryInputArchive{stream}(image);
    return image;
}

} // namespace nadir::compiler
