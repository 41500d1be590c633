#include "engines/commands.h"

#include <algorithm>
#include <bit>

namespace nadir::emulator {
namespace {

constexpr std::uint32_t engineWindow = 0x800;
constexpr std::uint32_t renderBase = 0x2000;
constexpr unsigned generalRegisters = 16;

/// Where the registers of each instance of a class begin.
std::vector<std::uint32_t> basesOf(EngineClass type) {
    switch (type) {
    case render:
        return {renderBase};
    case compute:
        return {0x1a000, 0x1c000, 0x1e000, 0x26000};
    case copy:
        return {0x22000, 0x3e0000, 0x3e2000, 0x3e4000, 0x3e6000, 0x3e8000, 0x3ea000, 0x3ec000, 0x3ee000};
    case video:
        return {0x1c0000, 0x1d0000};
    default:
        return {0x1c8000, 0x1d8000};
    }
}

bool isTimestamp(std::uint32_t offset) {
    return (offset & ~4U) == Registers::timestamp || (offset & ~4U) == Registers::contextTimestamp;
}

bool isStorage(std::uint32_t offset) {
    constexpr std::pair<std::uint32_t, std::uint32_t> ranges[] = {
        {Registers::predicationMask, 4},
        {Registers::partitionId, 4},
        {Registers::semaphorePollInterval, 4},
        {Registers::partitionStride, 4},
        {Registers::predicateResult2, 4},
        {Registers::predicateSource0, 0x20},
        {Registers::dispatchDimensions, 12},
        {Registers::preemptionControl, 4},
        {Registers::generalPurpose, 8 * generalRegisters}};
    return std::ranges::any_of(ranges,
                               [&](const auto &range) { return offset - range.first < range.second; });
}

enum AluOperand : std::uint8_t { aluSourceA = 0x20, aluSourceB, aluAccumulator = 0x31, aluZero, aluCarry };

} // namespace

std::uint32_t Registers::locate(std::uint32_t address, bool relative, bool remapped) const {
    const std::uint32_t offset = address % engineWindow;
    const std::uint32_t base = address - offset;
    const std::vector<std::uint32_t> bases = basesOf(engine_.type);
    // Remapping takes the registers of any engine of the class for one's own. Render and compute are one
    // class.
    const bool ofClass = std::ranges::count(bases, base) || (engine_.type == compute && base == renderBase);
    const bool own = relative ? base == 0 : base == bases.at(engine_.instance) || (remapped && ofClass);
    expect(own, "register {:#x} is not one of this engine's", address);
    expect(isTimestamp(offset) || isStorage(offset), "register {:#x} is privileged, or not emulated",
           address);
    return offset;
}

std::uint32_t Registers::read(std::uint32_t offset) const {
    if (!isTimestamp(offset))
        return values_.at(offset / 4);
    const std::uint64_t ticks = (offset & ~4U) == timestamp ? card_.timestamp() : contextTicks();
    return static_cast<std::uint32_t>(offset & 4 ? ticks >> 32 : ticks);
}

void Registers::write(std::uint32_t offset, std::uint32_t value) {
    expect(!isTimestamp(offset), "a timestamp cannot be written");
    values_.at(offset / 4) = value;
}

std::uint64_t Registers::readWide(std::uint32_t offset) const {
    return read(offset) | std::uint64_t{read(offset + 4)} << 32;
}

void Registers::setGeneral(unsigned index, std::uint64_t value) {
    write(generalPurpose + 8 * index, static_cast<std::uint32_t>(value));
    write(generalPurpose + 8 * index + 4, value >> 32);
}

void Registers::setRunning(bool running) {
    earlierTicks_ = contextTicks();
    runningSince_ = running ? std::optional(card_.timestamp()) : std::nullopt;
}

std::uint64_t Registers::contextTicks() const {
    const std::uint64_t ticks = earlierTicks_ + (runningSince_ ? card_.timestamp() - *runningSince_ : 0);
    return card_.gpu().version >= 2000 ? ticks : static_cast<std::uint32_t>(ticks);
}

std::uint64_t Registers::operand(std::uint32_t name) const {
    if (name == aluAccumulator)
        return accumulator_;
    if (name == aluZero || name == aluCarry)
        return (name == aluZero ? zero_ : carry_) ? ~std::uint64_t{0} : 0;
    expect(name < generalRegisters, "operand {:#x} cannot be read", name);
    return general(name);
}

void Registers::setOperand(std::uint32_t name, std::uint64_t value) {
    expect(name == aluSourceA || name == aluSourceB, "operand {:#x} cannot be loaded", name);
    (name == aluSourceA ? sourceA_ : sourceB_) = value;
}

void Registers::calculate(std::uint32_t instruction, const AddressSpace &memory) {
    enum Operation : std::uint16_t {
        nothing = 0x000,
        fenceReads = 0x001,
        fenceWrites = 0x002,
        load = 0x080,
        loadZero = 0x081,
        loadIndirect = 0x082,
        add = 0x100,
        subtract = 0x101,
        bitAnd = 0x102,
        bitOr = 0x103,
        bitXor = 0x104,
        shiftLeft = 0x105,
        shiftRight = 0x106,
        shiftRightSigned = 0x107,
        store = 0x180,
        storeIndirect = 0x181,
        loadInverted = 0x480,
        loadOnes = 0x481,
        storeInverted = 0x580,
    };
    const std::uint32_t first = instruction >> 10 & 0x3ff;
    const std::uint32_t second = instruction & 0x3ff;
    const auto result = [&](std::uint64_t value, bool carry = false) {
        accumulator_ = value;
        zero_ = value == 0;
        carry_ = carry;
    };
    const auto keep = [&](std::uint64_t value) {
        expect(first < generalRegisters, "operand {:#x} cannot be stored to", first);
        setGeneral(first, value);
    };
    const auto distance = [&] {
        expect(sourceB_ <= 32 && std::popcount(sourceB_) <= 1,
               "it shifts only by a power of two up to 32, not {}", sourceB_);
        return sourceB_;
    };
    switch (instruction >> 20) {
    case nothing:
    case fenceReads:
    case fenceWrites:
        return;
    case load:
        return setOperand(first, operand(second));
    case loadInverted:
        return setOperand(first, ~operand(second));
    case loadZero:
        return setOperand(first, 0);
    case loadOnes:
        return setOperand(first, ~std::uint64_t{0});
    case loadIndirect:
        return keep(memory.load<std::uint64_t>(operand(second)));
    case add:
        return result(sourceA_ + sourceB_, sourceA_ + sourceB_ < sourceA_);
    case subtract:
        return result(sourceA_ - sourceB_, sourceA_ < sourceB_);
    case bitAnd:
        return result(sourceA_ & sourceB_);
    case bitOr:
        return result(sourceA_ | sourceB_);
    case bitXor:
        return result(sourceA_ ^ sourceB_);
    case shiftLeft:
        return result(sourceA_ << distance());
    case shiftRight:
        return result(sourceA_ >> distance());
    case shiftRightSigned:
        return result(static_cast<std::int64_t>(sourceA_) >> distance());
    case store:
        return keep(operand(second));
    case storeInverted:
        return keep(~operand(second));
    case storeIndirect:
        return memory.store(operand(first), operand(second));
    default:
        expect(false, "{:#010x} is no arithmetic instruction", instruction);
    }
}

} // namespace nadir::emulator
