// The commands that every engine's command streamer knows.
#pragma once

#include "devices/intel/commands/packer.h"

namespace nadir::intel {

struct MiUserInterrupt {
    static constexpr uint32_t mostWords = 1;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_USER_INTERRUPT", miHeader(0x02, mostWords), mostWords);
    }
};

/// A point at which the context may be preempted.
struct MiArbCheck {
    static constexpr uint32_t mostWords = 1;
    bool preParserDisable = false;
    /// Without this, the pre-parser stays as it is.
    bool preParserDisableMask = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_ARB_CHECK", miHeader(0x05, mostWords), mostWords);
        out.field("Pre-Parser Disable", {0, 0, 0}, preParserDisable);
        out.field("Pre-Parser Disable Mask", {0, 8, 8}, preParserDisableMask);
    }
};

struct MiBatchBufferEnd {
    static constexpr uint32_t mostWords = 1;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_BATCH_BUFFER_END", miHeader(0x0A, mostWords), mostWords);
    }
};

/// It also discards the commands that have been fetched ahead.
struct MiBatchBufferStart {
    static constexpr uint32_t mostWords = 3;
    uint64_t batchBufferStartAddress = 0;
    /// The engine then comes back at that batch's MI_BATCH_BUFFER_END.
    bool secondLevelBatchBuffer = false;

    void describe(auto &out, const CommandLayout &) const {
        constexpr uint32_t ppgtt = 1;
        out.begin("MI_BATCH_BUFFER_START", miHeader(0x31, mostWords), mostWords);
        out.field("Address Space Indicator", {0, 8, 8}, ppgtt);
        out.field("Second Level Batch Buffer", {0, 22, 22}, secondLevelBatchBuffer);
        out.address("Batch Buffer Start Address", {1, 63, 2}, batchBufferStartAddress);
    }
};

/// Polls 32 bits of memory until they compare with the data as the operation says.
struct MiSemaphoreWait {
    static constexpr uint32_t mostWords = 5;
    enum class Compare : uint8_t { GreaterOrEqual = 1, NotEqual = 5 };
    uint64_t semaphoreAddress = 0;
    Compare compareOperation = Compare::GreaterOrEqual;
    uint32_t semaphoreDataDword = 0;

    void describe(auto &out, const CommandLayout &) const {
        constexpr uint32_t polling = 1;
        out.begin("MI_SEMAPHORE_WAIT", miHeader(0x1C, mostWords), mostWords);
        out.field("Compare Operation", {0, 14, 12}, compareOperation);
        out.field("Wait Mode", {0, 15, 15}, polling);
        out.field("Semaphore Data Dword", {1, 31, 0}, semaphoreDataDword);
        out.address("Semaphore Address", {2, 63, 2}, semaphoreAddress);
    }
};

/// The hardware ignores a write to a register that the kernel has not opened to batches.
struct MiLoadRegisterImm {
    static constexpr uint32_t mostWords = 3;
    uint32_t registerOffset = 0;
    uint32_t dataDword = 0;
    /// The offset is then the render engine's, which the hardware turns into this engine's.
    bool mmioRemapEnable = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_LOAD_REGISTER_IMM", miHeader(0x22, mostWords), mostWords);
        out.field("MMIO Remap Enable", {0, 17, 17}, mmioRemapEnable);
        out.address("Register Offset", {1, 22, 2}, registerOffset);
        out.field("Data DWord", {2, 31, 0}, dataDword);
    }
};

struct MiLoadRegisterMem {
    static constexpr uint32_t mostWords = 4;
    uint32_t registerAddress = 0;
    uint64_t memoryAddress = 0;
    /// As for MI_LOAD_REGISTER_IMM.
    bool mmioRemapEnable = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_LOAD_REGISTER_MEM", miHeader(0x29, mostWords), mostWords);
        out.field("MMIO Remap Enable", {0, 17, 17}, mmioRemapEnable);
        out.address("Register Address", {1, 22, 2}, registerAddress);
        out.address("Memory Address", {2, 63, 2}, memoryAddress);
    }
};

struct MiLoadRegisterReg {
    static constexpr uint32_t mostWords = 3;
    uint32_t sourceRegisterAddress = 0;
    uint32_t destinationRegisterAddress = 0;
    /// As for MI_LOAD_REGISTER_IMM, for both.
    bool mmioRemapEnable = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_LOAD_REGISTER_REG", miHeader(0x2A, mostWords), mostWords);
        out.field("MMIO Remap Enable Source", {0, 16, 16}, mmioRemapEnable);
        out.field("MMIO Remap Enable Destination", {0, 17, 17}, mmioRemapEnable);
        out.address("Source Register Address", {1, 22, 2}, sourceRegisterAddress);
        out.address("Destination Register Address", {2, 22, 2}, destinationRegisterAddress);
    }
};

struct MiStoreRegisterMem {
    static constexpr uint32_t mostWords = 4;
    uint32_t registerAddress = 0;
    uint64_t memoryAddress = 0;
    /// As for MI_LOAD_REGISTER_IMM.
    bool mmioRemapEnable = false;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_STORE_REGISTER_MEM", miHeader(0x24, mostWords), mostWords);
        out.field("MMIO Remap Enable", {0, 17, 17}, mmioRemapEnable);
        out.address("Register Address", {1, 22, 2}, registerAddress);
        out.address("Memory Address", {2, 63, 2}, memoryAddress);
    }
};

/// One operation on the engine's 16 general registers, which have 64 bits.
struct MiMath {
    static constexpr uint32_t mostWords = 5;
    /// Shifts exist from Xe-HPG on, by a power of two.
    enum class Operation : uint16_t { Add = 0x100, Subtract, And, Or, ShiftRight = 0x106 };
    /// The carry is 0 or all ones.
    enum class Output : uint8_t { Accumulator = 0x31, Carry = 0x33 };
    uint32_t destination = 0;
    Operation operation = Operation::Add;
    uint32_t sourceA = 0, sourceB = 0;
    Output output = Output::Accumulator;

    void describe(auto &out, const CommandLayout &) const {
        constexpr uint32_t load = 0x080, store = 0x180, aluA = 0x20, aluB = 0x21;
        const auto instruction = [](uint32_t opcode, uint32_t first, uint32_t second) {
            return opcode << 20 | first << 10 | second;
        };
        out.begin("MI_MATH", miHeader(0x1A, mostWords), mostWords);
        out.data(1, std::array{instruction(load, aluA, sourceA), instruction(load, aluB, sourceB),
                               instruction(static_cast<uint32_t>(operation), 0, 0),
                               instruction(store, destination, static_cast<uint32_t>(output))});
    }
};

/// Copies 32 bits.
struct MiCopyMemMem {
    static constexpr uint32_t mostWords = 5;
    uint64_t destinationMemoryAddress = 0;
    uint64_t sourceMemoryAddress = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_COPY_MEM_MEM", miHeader(0x2E, mostWords), mostWords);
        out.address("Destination Memory Address", {1, 63, 2}, destinationMemoryAddress);
        out.address("Source Memory Address", {3, 63, 2}, sourceMemoryAddress);
    }
};

/// From Xe-HPC on. The context needs STATE_SYSTEM_MEM_FENCE_ADDRESS first.
struct MiMemFence {
    static constexpr uint32_t mostWords = 1;
    enum class Type : uint8_t { Release, Acquire };
    Type fenceType = Type::Release;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("MI_MEM_FENCE", miHeader(0x09, mostWords), mostWords);
        out.field("Fence Type", {0, 1, 0}, fenceType);
    }
};

/// Names a page of system memory, through which the hardware orders its accesses for a fence.
struct StateSystemMemFenceAddress {
    static constexpr uint32_t mostWords = 3;
    uint64_t systemMemoryFenceAddress = 0;

    void describe(auto &out, const CommandLayout &) const {
        out.begin("STATE_SYSTEM_MEM_FENCE_ADDRESS", pipelineHeader(0, 1, 9, mostWords), mostWords);
        out.address("System Memory Fence Address", {1, 63, 12}, systemMemoryFenceAddress);
    }
};

} // namespace nadir::intel
