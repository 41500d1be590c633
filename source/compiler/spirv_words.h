// Reads and writes the instructions of a SPIR-V module.
#pragma once

#include "base/error.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/OpenCL.std.h>
#include <spirv/unified1/spirv.hpp>

#include <span>
#include <vector>

namespace nadir::compiler::spirv {

inline constexpr size_t headerWords = 5;
/// The name under which a module imports OpenCL's built-in functions.
inline constexpr std::string_view libraryName = "OpenCL.std";
/// SPIR-V's integer types have no sign. So a module from source has an OpString of this and the kernel's name
/// for each kernel whose vec_type_hint is unsigned.
inline constexpr std::string_view unsignedHintPrefix = "unsigned_vec_type_hint.";

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> pattern, Arguments &&...arguments) {
    fail(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "invalid SPIR-V: {}",
         text(pattern, std::forward<Arguments>(arguments)...));
}

/// In the host's byte order. It checks the header.
std::vector<uint32_t> readWords(std::string_view module);
std::string bytesOf(std::span<const uint32_t> words);

class Instruction {
public:
    Instruction(std::span<uint32_t> words, size_t position) : position_(position) {
        const size_t length = words[position] >> spv::WordCountShift;
        if (length == 0 || length > words.size() - position)
            reject("the instruction at word {} has {} words, and {} remain", position, length,
                   words.size() - position);
        words_ = words.subspan(position, length);
    }

    size_t position() const { return position_; }
    size_t length() const { return words_.size(); }
    uint32_t opcode() const { return words_[0] & spv::OpCodeMask; }
    void setOpcode(spv::Op opcode) const { words_[0] = (words_[0] & ~spv::OpCodeMask) | opcode; }

    /// Numbered from 1.
    uint32_t &operand(size_t number) const {
        if (number >= words_.size())
            reject("the instruction at word {} (opcode {}) lacks operand {}", position_, opcode(), number);
        return words_[number];
    }

    std::span<const uint32_t> words() const { return words_; }

    /// The string that starts at an operand.
    std::string_view literal(size_t number) const {
        const std::string_view rest(reinterpret_cast<const char *>(&operand(number)),
                                    (words_.size() - number) * sizeof(uint32_t));
        return rest.substr(0, rest.find('\0'));
    }

private:
    std::span<uint32_t> words_;
    size_t position_;
};

template <class Visitor>
void forEachInstruction(std::span<uint32_t> words, Visitor visit) {
    for (size_t position = headerWords; position < words.size();) {
        const Instruction instruction(words, position);
        position += instruction.length();
        visit(instruction);
    }
}

/// Raises the id bound in the module's header.
uint32_t newId(std::span<uint32_t> module);

void emit(std::vector<uint32_t> &to, spv::Op opcode, std::initializer_list<uint32_t> operands,
          std::span<const uint32_t> more = {});

} // namespace nadir::compiler::spirv
