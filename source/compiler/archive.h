// Structures as bytes: little-endian numbers, with a 64-bit count before each string and list.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/common.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace nadir::compiler {

template <class T>
std::string toBytes(const T &value) {
    std::ostringstream stream;
    cereal::BinaryOutputArchive{stream}(value);
    return std::move(stream).str();
}

/// For bytes that toBytes() wrote, and whose checksum has been found right.
template <class T>
T fromBytes(std::string_view bytes) {
    std::istringstream stream{std::string(bytes)};
    T value;
    cereal::BinaryInputArchive{stream}(value);
    return value;
}

} // namespace nadir::compiler
