// Turns a command's named fields into words.
//
// A command is a structure whose members have the names of Intel's manuals. Its `describe(out, layout)` tells
// `out` where each lies. The driver passes a Packer, and a test passes a visitor that compares the names and
// the bits with Mesa's genxml. A field that a command does not list is 0.
#pragma once

#include "base/error.h"
#include "devices/intel/commands/batch.h"
#include "devices/intel/commands/layout.h"

#include <array>

namespace nadir::intel {

/// As the manuals give a field's place. `high` is over 31 for a field that goes on into the next word.
struct Bits {
    uint32_t word, high, low;
};

/// A value that does not fit would change its neighbours, and so the packer throws before any word is
/// written.
template <size_t mostWords>
class Packer {
public:
    /// `header` is the first word without its fields.
    [[gnu::always_inline]] void begin(const char *command, uint32_t header, uint32_t words) {
        command_ = command;
        words_[0] = header;
        count_ = words;
    }

    template <class Value>
    [[gnu::always_inline]] void field(const char *name, Bits bits, Value value) {
        const auto number = static_cast<uint64_t>(value);
        if (number > maskOf(bits) >> bits.low)
            failRange(command_, name, number);
        store(bits, number << bits.low);
    }

    /// For a field that only some generations have.
    template <class Value>
    [[gnu::always_inline]] void fieldIf(bool exists, const char *name, Bits bits, Value value) {
        if (exists)
            field(name, bits, value);
        else if (value != Value{})
            failRange(command_, name, static_cast<uint64_t>(value));
    }

    /// An address or an offset is not shifted: the bits below its field must be 0.
    [[gnu::always_inline]] void address(const char *name, Bits bits, uint64_t value) {
        if ((value & ~maskOf(bits)) != 0)
            failRange(command_, name, value);
        store(bits, value);
    }

    /// Words that have no fields.
    [[gnu::always_inline]] void data(uint32_t word, std::span<const uint32_t> values) {
        std::ranges::copy(values, &words_[word]);
    }

    const std::array<uint32_t, mostWords> &words() const { return words_; }
    size_t count() const { return count_; }

private:
    static constexpr uint64_t maskOf(Bits bits) {
        return UINT64_MAX >> (63 - bits.high) & UINT64_MAX << bits.low;
    }

    [[gnu::always_inline]] void store(Bits bits, uint64_t placed) {
        words_[bits.word] |= low(placed);
        if (bits.high > 31)
            words_[bits.word + 1] |= high(placed);
    }

    [[noreturn, gnu::cold, gnu::noinline]] static void failRange(const char *command, const char *name,
                                                                 uint64_t value) {
        fail(ZE_RESULT_ERROR_UNKNOWN, "the field {} of {} cannot hold {:#x} on this GPU", name, command,
             value);
    }

    std::array<uint32_t, mostWords> words_{};
    const char *command_ = nullptr;
    size_t count_ = 0;
};

/// For state, which has one length.
template <class State>
[[gnu::flatten]] std::array<uint32_t, State::mostWords> pack(const CommandLayout &layout,
                                                             const State &state) {
    Packer<State::mostWords> packer;
    state.describe(packer, layout);
    return packer.words();
}

template <class Command>
[[gnu::flatten]] void emit(Batch &batch, const CommandLayout &layout, const Command &command) {
    Packer<Command::mostWords> packer;
    command.describe(packer, layout);
    batch.emit(std::span(packer.words()).first(packer.count()));
}

// The first words of the three types of command. Each counts the words after the second.

constexpr uint32_t miHeader(uint32_t opcode, uint32_t words) {
    return opcode << 23 | (words > 1 ? words - 2 : 0);
}

constexpr uint32_t blitHeader(uint32_t opcode, uint32_t words) {
    return 2U << 29 | opcode << 22 | (words - 2);
}

constexpr uint32_t pipelineHeader(uint32_t subtype, uint32_t opcode, uint32_t subOpcode, uint32_t words) {
    return 3U << 29 | subtype << 27 | opcode << 24 | subOpcode << 16 | (words > 1 ? words - 2 : 0);
}

/// A field named MOCS has an index into the kernel driver's table of cache policies, above one bit for
/// encryption.
constexpr uint32_t mocsField(uint32_t index) {
    return index << 1;
}

/// What PIPE_CONTROL and MI_FLUSH_DW store when they are done.
enum class PostSync : uint8_t { None = 0, WriteImmediateData = 1, WriteTimestamp = 3 };

} // namespace nadir::intel
