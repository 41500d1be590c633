#include "compiler/spirv_words.h"

#include "compiler/spirv.h"

#include <cstring>

namespace nadir::compiler::spirv {
namespace {

/// The specification's universal limit.
constexpr uint32_t maxIdBound = 4'194'303;

} // namespace

std::vector<uint32_t> readWords(std::string_view module) {
    if (module.size() > maxSpirvBytes)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "the module has {} bytes; the limit is {}", module.size(),
             maxSpirvBytes);
    if (module.size() < headerWords * sizeof(uint32_t))
        reject("{} bytes are too few for the header", module.size());
    std::vector<uint32_t> words(module.size() / sizeof(uint32_t));
    std::memcpy(words.data(), module.data(), words.size() * sizeof(uint32_t));
    if (words[0] == __builtin_bswap32(spv::MagicNumber))
        for (uint32_t &word : words)
            word = __builtin_bswap32(word);
    if (words[0] != spv::MagicNumber)
        reject("it starts with {:#010x}, not with the magic number {:#010x}", words[0], spv::MagicNumber);
    if (module.size() % sizeof(uint32_t) != 0)
        reject("its {} bytes are not a whole number of words", module.size());
    if (words[1] >> 16 != 1)
        reject("its version word is {:#010x}, which is not SPIR-V 1", words[1]);
    if (words[3] > maxIdBound)
        reject("its id bound is {}; the limit is {}", words[3], maxIdBound);
    return words;
}

std::string bytesOf(std::span<const uint32_t> words) {
    return {reinterpret_cast<const char *>(words.data()), words.size_bytes()};
}

uint32_t newId(std::span<uint32_t> module) {
    if (module[3] >= maxIdBound)
        reject("its id bound is {}, which leaves no room to mend it", module[3]);
    module[3] = std::max(module[3], 1U);
    return module[3]++;
}

void emit(std::vector<uint32_t> &to, spv::Op opcode, std::initializer_list<uint32_t> operands,
          std::span<const uint32_t> more) {
    to.push_back(static_cast<uint32_t>(1 + operands.size() + more.size()) << spv::WordCountShift | opcode);
    to.insert(to.end(), operands);
    to.insert(to.end(), more.begin(), more.end());
}

} // namespace nadir::compiler::spirv
