// Structures as bytes: little-endian numbers, with a 64-bit count before each string and list.
#pragma once

#include "base/error.h"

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

/// Reads what cereal's binary archive writes. Its own reader allocates whatever a count claims.
class BytesArchive : public cereal::InputArchive<BytesArchive, cereal::AllowEmptyClassElision> {
public:
    explicit BytesArchive(std::string_view bytes) : InputArchive(this), rest_(bytes) {}

    void require(uint64_t bytes) const {
        if (bytes > rest_.size())
            fail(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, "the compiled code ends inside a field");
    }

    void read(void *to, uint64_t bytes) {
        require(bytes);
        rest_.remove_prefix(rest_.copy(static_cast<char *>(to), bytes));
    }

private:
    std::string_view rest_;
};

template <class Number>
    requires std::is_arithmetic_v<Number>
void load(BytesArchive &archive, Number &number) {
    std::conditional_t<std::is_same_v<Number, bool>, uint8_t, Number> stored{};
    archive.read(&stored, sizeof stored);
    number = static_cast<Number>(stored);
}

template <class T>
void load(BytesArchive &archive, cereal::BinaryData<T> &data) {
    archive.read(data.data, data.size);
}

template <class T>
void load(BytesArchive &archive, cereal::SizeTag<T> &tag) {
    archive(tag.size);
    archive.require(tag.size); // Each element has a byte at the least.
}

template <class T>
void load(BytesArchive &archive, cereal::NameValuePair<T> &pair) {
    archive(pair.value);
}

template <class T>
T fromBytes(std::string_view bytes) {
    T value;
    BytesArchive{bytes}(value);
    return value;
}

} // namespace nadir::compiler

template <>
struct cereal::traits::detail::get_output_from_input<nadir::compiler::BytesArchive> {
    using type = BinaryOutputArchive; // NOLINT(readability-identifier-naming)
};
