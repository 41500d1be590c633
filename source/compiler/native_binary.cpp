#include "compiler/native_binary.h"

#include "base/error.h"
#include "compiler/client.h"
#include "compiler/seal.h"

#include <cstring>

namespace nadir::compiler {
namespace {

constexpr std::string_view magic = "NADIRBIN";
constexpr auto invalid = ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
constexpr size_t maxBytes = 2 * maxOutputBytes;

void putNumber(std::string &bytes, uint64_t number) {
    bytes.append(reinterpret_cast<const char *>(&number), sizeof number);
}

void putText(std::string &bytes, std::string_view field) {
    putNumber(bytes, field.size());
    bytes += field;
}

/// Not the archive of the helper's messages, whose layout may change with its library.
class Reader {
public:
    explicit Reader(std::string_view bytes) : rest_(bytes) {}

    uint64_t number() {
        uint64_t value = 0;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    std::string field() { return std::string(take(number())); }

private:
    std::string_view take(uint64_t size) {
        if (size > rest_.size())
            fail(invalid, "the native binary ends inside a field");
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    std::string_view rest_;
};

} // namespace

std::string encode(const NativeBinary &binary) {
    std::string bytes(magic);
    putNumber(bytes, nativeBinaryVersion);
    putNumber(bytes, binary.modules.size());
    for (const NativeBinary::Module &module : binary.modules) {
        putText(bytes, module.spirv);
        putText(bytes, module.flags);
    }
    putText(bytes, binary.compiler);
    putText(bytes, binary.code);
    return seal(std::move(bytes));
}

NativeBinary decodeNativeBinary(std::string_view bytes) {
    if (bytes.size() > maxBytes)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the native binary has {} bytes; the limit is {}", bytes.size(),
             maxBytes);
    if (!bytes.starts_with(magic))
        fail(invalid, "this is not a native binary of this device: it does not start with {}", magic);
    if (const uint64_t version = Reader(bytes.substr(magic.size())).number();
        version == 0 || version > nativeBinaryVersion)
        fail(invalid, "the native binary has format version {}; this release reads 1 to {}", version,
             nativeBinaryVersion);
    const auto payload = unseal(bytes);
    if (!payload)
        fail(invalid, "the native binary is cut short or damaged: its checksum is wrong");

    Reader reader(*payload);
    reader.number(); // The magic.
    reader.number(); // The version.
    NativeBinary binary;
    for (uint64_t left = reader.number(); left != 0; --left)
        binary.modules.push_back({reader.field(), reader.field()});
    if (binary.modules.empty())
        fail(invalid, "the native binary holds no module");
    binary.compiler = reader.field();
    binary.code = reader.field();
    return binary;
}

} // namespace nadir::compiler
