#include "drivers/command_streamer.h"

#include <fmt/format.h>

#include <stdexcept>

namespace nadir::emulator {
namespace {

/// Whole header words, as an option bit changes what a command means.
enum Header : std::uint32_t {
    noOperation = 0,
    arbitrationCheck = 0x05 << 23,
    batchEnd = 0x0a << 23,
    storeDword = 0x20 << 23 | 2,
    /// In the context's address space, at the same level.
    batchStart = 0x31 << 23 | 1 << 8 | 1,
    /// Goes on only while the word in memory is greater than the operand.
    conditionalBatchEnd = 0x36 << 23 | 1 << 21 | 2,
};

} // namespace

bool runCommands(const AddressSpace &memory, std::uint64_t &next) {
    constexpr int commandsAtOnce = 64;
    const auto fetch = [&] { return memory.load(std::exchange(next, next + 4)); };
    const auto fetchAddress = [&] {
        const std::uint64_t low = fetch() & ~3U;
        return low | std::uint64_t{fetch()} << 32;
    };
    for (int count = 0; count < commandsAtOnce; ++count)
        switch (const std::uint32_t header = fetch()) {
        case noOperation:
        case arbitrationCheck:
            break;
        case batchEnd:
            return true;
        case storeDword: {
            const std::uint64_t address = fetchAddress();
            memory.store(address, fetch());
            break;
        }
        case batchStart:
            next = fetchAddress();
            return false;
        case conditionalBatchEnd: {
            const std::uint32_t operand = fetch();
            if (memory.load(fetchAddress()) <= operand)
                return true;
            break;
        }
        default:
            throw std::runtime_error(
                fmt::format("command {:#010x} at {:#x} is not emulated", header, next - 4));
        }
    return false;
}

} // namespace nadir::emulator
