// The registers that a program's batch may use, and the arithmetic unit that works on them.
#pragma once

#include "engines/address_space.h"

namespace nadir::emulator {

/// What a batch may not do throws std::runtime_error.
class Registers {
public:
    /// Offsets from the engine's base.
    enum Offset : std::uint16_t {
        predicationMask = 0x1fc,
        partitionId = 0x21c,
        semaphorePollInterval = 0x24c,
        timestamp = 0x358,
        contextTimestamp = 0x3a8,
        partitionStride = 0x3b4,
        predicateResult2 = 0x3bc,
        predicateSource0 = 0x400,
        predicateSource1 = 0x408,
        predicateResult = 0x418,
        dispatchDimensions = 0x500,
        preemptionControl = 0x580,
        generalPurpose = 0x600,
    };

    Registers(const Card &card, const Engine &engine) : card_(card), engine_(engine) {}

    /// The offset that a command's address means. `relative` and `remapped` are the command's two options.
    std::uint32_t locate(std::uint32_t address, bool relative, bool remapped) const;
    std::uint32_t read(std::uint32_t offset) const;
    void write(std::uint32_t offset, std::uint32_t value);
    std::uint64_t readWide(std::uint32_t offset) const;
    std::uint64_t general(unsigned index) const { return readWide(generalPurpose + 8 * index); }
    void setGeneral(unsigned index, std::uint64_t value);

    /// The context's timestamp advances only while it runs.
    void setRunning(bool running);
    std::uint64_t contextTicks() const;

    /// One instruction of MI_MATH.
    void calculate(std::uint32_t instruction, const AddressSpace &memory);

private:
    std::uint64_t operand(std::uint32_t name) const;
    void setOperand(std::uint32_t name, std::uint64_t value);

    const Card &card_;
    Engine engine_;
    std::array<std::uint32_t, 0x800 / 4> values_{};
    std::uint64_t earlierTicks_ = 0;
    std::optional<std::uint64_t> runningSince_;
    std::uint64_t sourceA_ = 0, sourceB_ = 0, accumulator_ = 0;
    bool zero_ = false, carry_ = false;
};

} // namespace nadir::emulator
