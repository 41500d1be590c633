// Runs kernels written in assembly on the execution units alone, without a driver.
#include "eu/iga.h"
#include "eu/walker.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

namespace nadir::emulator::eu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FlatMemory final : public Memory {
public:
    void read(std::uint64_t address, std::span<std::byte> bytes) const override {
        std::memcpy(bytes.data(), mapped(address, bytes.size()), bytes.size());
    }
    void write(std::uint64_t address, std::span<const std::byte> bytes) const override {
        std::memcpy(mapped(address, bytes.size()), bytes.data(), bytes.size());
    }
    std::byte *find(std::uint64_t address, std::size_t size) const override {
        return address + size <= bytes_.size() ? &bytes_[address] : nullptr;
    }

private:
    std::byte *mapped(std::uint64_t address, std::size_t size) const {
        if (std::byte *found = find(address, size))
            return found;
        throw std::runtime_error("not mapped");
    }

    mutable std::vector<std::byte> bytes_ = std::vector<std::byte>(1 << 20);
};

/// One group of one SIMD16 thread on Xe2. Its local ids are in r1, and r2 holds the address of the results.
class ExecutionUnits : public testing::Test {
protected:
    static constexpr std::uint32_t results = 0x8000, surfaces = 0x9000;
    // Words of the walker.
    static constexpr std::size_t controls = 4, mask = 5, localMaximum = 6, groups = 7, resources = 24;
    static constexpr std::uint32_t oneBarrier = 1 << 28, oneKibibyte = 1 << 16;

    static constexpr const char *barrier = "(W) mov (1) r9.2:ud 0x100:ud\n"
                                           "(W) mov (2) r9.10<1>:ub r0.11<0;1,0>:ub\n"
                                           "(W) send.gtwy (1) null r9 null:0 0x0 0x02000004\n"
                                           "(W) sync.bar 0x0\n";
    static constexpr const char *meetOtherGroups = "(W) send.ugm (1) null r2 null:0 0x0 0x02000588\n"
                                                   "poll:\n"
                                                   "(W) send.ugm (1) r3 r2 null:0 0x0 0x0210058A\n"
                                                   "(W) cmp (1) (lt)f0.0 null<1>:ud r3.0<0;1,0>:ud 256:uw\n"
                                                   "(W&f0.0) jmpi poll\n";
    /// The first four words of r10.
    static constexpr const char *storeResults = "(W) send.ugm (1) null r2 r10:1 0x0 0x0200B584\n";

    ExecutionUnits() {
        walker[0] = 0x72080026;
        walker[controls] = (1 << 30) | (1 << 29) | (1 << 26) | (1 << 25) | (1 << 17);
        walker[mask] = 0xffff;
        walker[localMaximum] = 15;
        walker[groups] = walker[groups + 1] = walker[groups + 2] = 1;
        walker[resources] = 1;
        walker[32] = results;
    }

    /// Returns what went wrong.
    std::string run(const std::string &kernel) {
        assemble(kernel);
        try {
            const auto running = Walker::start(walker, pipeline, memory);
            for (int milliseconds = 0; !running->advance(); ++milliseconds)
                if (milliseconds == 20'000)
                    return "no end";
        } catch (const std::runtime_error &error) {
            return error.what();
        }
        return "";
    }

    std::array<std::uint32_t, 4> written() const {
        std::array<std::uint32_t, 4> words{};
        memory.read(results, std::as_writable_bytes(std::span(words)));
        return words;
    }

    void setScratch(std::uint32_t type, std::uint32_t slots, std::uint32_t pitch) {
        std::array<std::uint32_t, 16> state{(type << 29) | (0x1ff << 18), 0,
                                            ((slots - 1) & 127) | ((slots - 1) >> 7 << 16), pitch - 1};
        state[8] = 0x10000;
        memory.write(surfaces + 128, std::as_bytes(std::span(state)));
        pipeline.frontEnd[1] = 2 << 10;
    }

    std::vector<std::uint32_t> walker = std::vector<std::uint32_t>(40);
    Pipeline pipeline{.generation = Generation::xe2,
                      .subSlices = 4,
                      .eusPerSubSlice = 8,
                      .surfaceStateBase = surfaces,
                      .frontEnd = {0x72000004, 0, 0, 256 << 16}};
    FlatMemory memory;

    void assemble(const std::string &kernel) {
        const std::string text = kernel + "(W) send.gtwy (1) null r0 null:0 0x0 0x02000010 {EOT}\n";
        const iga_context_options_t platform = IGA_CONTEXT_OPTIONS_INIT(igaPlatform(pipeline.generation));
        const iga_assemble_options_t options = IGA_ASSEMBLE_OPTIONS_INIT();
        iga_context_t context = nullptr;
        ASSERT_EQ(NADIR_IGA(iga_context_create)(&platform, &context), IGA_SUCCESS);
        void *code = nullptr;
        std::uint32_t size = 0;
        if (NADIR_IGA(iga_context_assemble)(context, &options, text.c_str(), &code, &size) == IGA_SUCCESS) {
            memory.write(pipeline.instructionBase, {static_cast<const std::byte *>(code), size});
        } else {
            const iga_diagnostic_t *errors = nullptr;
            NADIR_IGA(iga_context_get_errors)(context, &errors, &size);
            ADD_FAILURE() << "line " << errors->line << ": " << errors->message;
        }
        NADIR_IGA(iga_context_release)(context);
    }
};

TEST_F(ExecutionUnits, ChannelsLeaveALoopOneByOne) {
    EXPECT_EQ(run(std::string("mov (16) r10.0<1>:d 0:w\n"
                              "again:\n"
                              "add (16) r10.0<1>:d r10.0<1;1,0>:d 2:w\n"
                              "cmp (16) (le)f0.0 null<1>:d r10.0<1;1,0>:d r1.0<1;1,0>:uw\n"
                              "(f0.0) goto.b (16) done again\n"
                              "done:\n"
                              "join (16) end\n"
                              "end:\n"
                              "add (16) r10.0<1>:d r10.0<1;1,0>:d 100:w\n") +
                  storeResults),
              "");
    EXPECT_THAT(written(), ElementsAre(102, 102, 104, 104));
}

TEST_F(ExecutionUnits, StructuredBranchesNest) {
    EXPECT_EQ(run(std::string("mov (16) r10.0<1>:d 0:w\n"
                              "again:\n"
                              "cmp (16) (ge)f0.0 null<1>:d r10.0<1;1,0>:d r1.0<1;1,0>:uw\n"
                              "(f0.0) if (16) otherwise merge\n"
                              "add (16) r10.0<1>:d r10.0<1;1,0>:d 50:w\n"
                              "break (16) otherwise_next repeat\n"
                              "otherwise_next:\n"
                              "else (16) merge merge\n"
                              "otherwise:\n"
                              "add (16) r10.0<1>:d r10.0<1;1,0>:d 1:w\n"
                              "merge:\n"
                              "endif (16) repeat\n"
                              "repeat:\n"
                              "while (16) again\n"
                              "add (16) r10.0<1>:d r10.0<1;1,0>:d 100:w\n") +
                  storeResults),
              "");
    EXPECT_THAT(written(), ElementsAre(150, 151, 152, 153));
}

TEST_F(ExecutionUnits, TheControlRegisterSetsRoundingAndDenormals) {
    EXPECT_EQ(run(std::string("(W) mov (1) r3.0:ud 16777217:ud\n"
                              "(W) mov (1) r3.1:ud 1:ud\n"
                              "(W) mov (1) r10.0:f r3.0<0;1,0>:ud\n"
                              "(W) add (1) r10.1:f r3.1<0;1,0>:f r3.1<0;1,0>:f\n"
                              "(W) or (1) cr0.0:ud cr0.0<0;1,0>:ud 0x90:ud\n"
                              "(W) mov (1) r10.2:f r3.0<0;1,0>:ud\n"
                              "(W) add (1) r10.3:f r3.1<0;1,0>:f r3.1<0;1,0>:f\n") +
                  storeResults),
              "");
    EXPECT_THAT(written(), ElementsAre(0x4b800000, 0, 0x4b800001, 2));
}

TEST_F(ExecutionUnits, NewCodeAtAnOldAddressRuns) {
    for (const std::uint32_t value : {7, 8}) {
        EXPECT_EQ(run("mov (16) r10.0<1>:d " + std::to_string(value) + ":d\n" + storeResults), "");
        EXPECT_EQ(written()[0], value);
    }
}

TEST_F(ExecutionUnits, RegistersAndLocalMemoryStartAsJunk) {
    walker[resources] |= oneKibibyte;
    EXPECT_EQ(run(std::string("(W) mov (1) r3.0:ud 0:ud\n"
                              "(W) send.slm (1) r4 r3 null:0 0x0 0x02108500\n"
                              "(W) mov (1) r10.1:ud r4.0<0;1,0>:ud\n") +
                  storeResults),
              "");
    EXPECT_THAT(written(), testing::Each(testing::Ne(0U)));
}

TEST_F(ExecutionUnits, AsManyGroupsAsTheTileHoldsCanWaitForEachOther) {
    walker[groups] = 256;
    EXPECT_EQ(run(meetOtherGroups), "");
    EXPECT_EQ(written()[0], 256);
}

TEST_F(ExecutionUnits, WalkersThatRunTogetherHaveThreadsOfTheirOwn) {
    // The first walker waits for the second, and each adds the number of its thread.
    assemble("(W) mov (1) r3.0:ud sr0.0<0;1,0>:ud\n"
             "(W) send.ugm (1) null r2 r3:1 0x0 0x0200058C\n"
             "poll:\n"
             "(W) send.ugm (1) r4 r2 null:0 0x0 0x0210058A\n"
             "(W) cmp (1) (eq)f0.0 null<1>:ud r4.0<0;1,0>:ud r3.0<0;1,0>:ud\n"
             "(W&f0.0) jmpi poll\n");
    const auto first = Walker::start(walker, pipeline, memory),
               second = Walker::start(walker, pipeline, memory);
    while (written()[0] == 0)
        ASSERT_FALSE(first->advance());
    for (Walker *running : {second.get(), first.get()})
        while (!running->advance()) {
        }
    EXPECT_EQ(written()[0], 0x377 + 0x376);
}

TEST_F(ExecutionUnits, TwoWalkersThatEachNeedTheWholeTileTakeTurns) {
    walker[groups] = 256;
    assemble(meetOtherGroups);
    std::vector<std::unique_ptr<Walker>> running;
    running.push_back(Walker::start(walker, pipeline, memory));
    walker[32] = results + 4;
    running.push_back(Walker::start(walker, pipeline, memory));
    for (int round = 0; round < 20'000 && !running.empty(); ++round)
        std::erase_if(running, [](const auto &each) { return each->advance(); });
    EXPECT_THAT(written(), ElementsAre(256, 256, 0, 0));
}

TEST_F(ExecutionUnits, APartitionRunsItsShareOfTheGroups) {
    walker[0] |= 1 << 9;
    walker[2] = 1 << 30;
    walker[groups] = 7;
    walker[14] = 4;
    pipeline.partition = 1;
    EXPECT_EQ(run("(W) mov (1) r3.0:ud r0.1<0;1,0>:ud\n"
                  "(W) send.ugm (1) null r2 r3:1 0x0 0x0200058C\n"),
              "");
    EXPECT_EQ(written()[0], 4 + 5 + 6);
}

TEST_F(ExecutionUnits, LocalMemoryEndsAtTheProgrammedSize) {
    walker[resources] |= oneKibibyte;
    const std::string load = ":ud\n(W) send.slm (1) r4 r3 null:0 0x0 0x02108500\n";
    EXPECT_EQ(run("(W) mov (1) r3.0:ud 1020" + load), "");
    EXPECT_THAT(run("(W) mov (1) r3.0:ud 1024" + load),
                testing::AllOf(HasSubstr("send.slm (1|M0) r4 r3"),
                               HasSubstr("outside the 1024 bytes of shared local memory")));
}

TEST_F(ExecutionUnits, ABarrierMustBeAllocated) {
    EXPECT_THAT(run(barrier), HasSubstr("the interface descriptor allocates 0"));
    walker[resources] |= oneBarrier;
    EXPECT_EQ(run(barrier), "");
    EXPECT_THAT(run("(W) sync.bar 0x0\n"), HasSubstr("will never reach"));
}

TEST_F(ExecutionUnits, HighRegistersNeedTheLargeRegisterFile) {
    const std::string kernel = "mov (16) r128.0<1>:d 0:w\n";
    EXPECT_THAT(run(kernel), HasSubstr("it reaches r128"));
    pipeline.computeMode = 1 << 15;
    EXPECT_EQ(run(kernel), "");
}

TEST_F(ExecutionUnits, ScratchSpaceMustSuitEveryThread) {
    const std::string kernel = "(W) shr (1) a0.2:ud r0.5<0;1,0>:ud 4:ud\n"
                               "(W) mov (1) r3.0:ud 1024:ud\n"
                               "(W) send.ugm (1) null r3 r0:1 a0.2 0x4200D504\n";
    setScratch(6, 256, 2048);
    EXPECT_EQ(run(kernel), "");
    setScratch(6, 256, 1024);
    EXPECT_THAT(run(kernel), HasSubstr("that a thread has as scratch space"));
    setScratch(6, 128, 2048);
    EXPECT_THAT(run(kernel), HasSubstr("the surface has 128"));
    setScratch(1, 256, 2048);
    EXPECT_THAT(run(kernel), HasSubstr("neither a buffer nor scratch space"));
}

TEST_F(ExecutionUnits, ATypedReadFollowsTheTilesAndKnowsItsFormats) {
    constexpr std::uint32_t texels = 0x10000, tile4 = 3, uint32 = 0xd7, srgb = 0xc8;
    const auto setImage = [&](std::uint32_t format) {
        const std::array<std::uint32_t, 16> state{
            (1 << 29) | (format << 18) | (tile4 << 12), 0, 47, 255, 0, 0, 0, 4 << 25, texels};
        memory.write(surfaces, std::as_bytes(std::span(state)));
    };
    pipeline.bindingTableBase = surfaces + 64;
    for (const std::uint32_t offset : {0, 512, 4096, 4096 + 512})
        memory.write(texels + offset, std::as_bytes(std::span<const std::uint32_t>(std::array{offset + 1})));
    // Every 16th texel of a row of 48.
    const std::string kernel = std::string("shl (16) r3.0<1>:ud r1.0<1;1,0>:uw 4:uw\n"
                                           "send.tgm (16) r10 r3 null:0 0x0 0x62101502\n") +
                               storeResults;
    setImage(uint32);
    EXPECT_EQ(run(kernel), "");
    EXPECT_EQ(written(), (std::array<std::uint32_t, 4>{1, 513, 4097, 0}));
    setImage(srgb);
    EXPECT_THAT(run(kernel), HasSubstr("cannot read the format 0xc8"));
}

TEST_F(ExecutionUnits, ThreadsMustSuitTheLocalSize) {
    walker[localMaximum] = 31;
    EXPECT_THAT(run(""), HasSubstr("1 threads of SIMD16 do not suit a group of 32 items"));
    walker[localMaximum] = 7;
    EXPECT_THAT(run(""), HasSubstr("the execution mask 0xffff does not suit 8 items"));
    walker[localMaximum] = 11;
    EXPECT_THAT(run(""), HasSubstr("powers of two"));
}

TEST_F(ExecutionUnits, PointersMustBeAlignedAndMapped) {
    walker[32] = results + 2;
    EXPECT_THAT(run(storeResults), HasSubstr("0x8002 is not aligned"));
    walker[33] = 1;
    walker[32] = 0;
    EXPECT_THAT(run(storeResults), HasSubstr("not mapped"));
    walker[3] = 32;
    EXPECT_THAT(run(""), HasSubstr("the indirect data at 0x20 is not aligned"));
}

TEST_F(ExecutionUnits, WhatIsFetchedAheadOfAKernelMustBeMapped) {
    pipeline.instructionBase = (1 << 20) - 4096;
    EXPECT_EQ(run(""), "");
    std::string longer;
    for (int count = 0; count < 40; ++count)
        longer += "nop\n";
    EXPECT_THAT(run(longer), HasSubstr("instructions are fetched 3584 bytes ahead: not mapped"));
}

TEST_F(ExecutionUnits, Xe3GathersAPayloadFromTheRegistersThatS0Names) {
    pipeline.generation = Generation::xe3;
    const std::string store = "(W) mov (1) r41.0:ud 7:ud\n"
                              "(W) mov (1) r20.0:ud 8:ud\n"
                              "(W) mov (1) r33.0:ud 9:ud\n"
                              "(W) send.ugm (1) null r[s0.8] 0x0 0x0A002584\n";
    EXPECT_EQ(run("(W) mov (1) s0.1:uq 0x2114290302:uq\n" + store), "");
    EXPECT_THAT(written(), ElementsAre(7, 8, 9, 0));
    EXPECT_THAT(run("(W) mov (1) s0.1:uq 0x8014290302:uq\n" + store), HasSubstr("it reaches r128"));
}

TEST_F(ExecutionUnits, Xe3HoldsTenSmallThreadsInAnEu) {
    pipeline.generation = Generation::xe3;
    pipeline.computeMode = 1 << 10;
    pipeline.subSlices = 2;
    pipeline.eusPerSubSlice = 13;
    walker[groups] = 256;
    // 96 registers.
    walker[21] = 2 << 26;
    EXPECT_EQ(run(meetOtherGroups), "");
    EXPECT_EQ(run(std::string("(W) mov (1) r10.0:ud sr0.0<0;1,0>:ud\n") + storeResults), "");
    EXPECT_EQ(written()[0] & 15, 9);
    EXPECT_THAT(run("mov (16) r96.0<1>:d 0:w\n"), HasSubstr("it reaches r96"));
}

TEST_F(ExecutionUnits, DoublesNeedAGpuThatHasThem) {
    const std::string sum = "add (8) r10.0<1>:df r12.0<1;1,0>:df r14.0<1;1,0>:df\n";
    EXPECT_EQ(run(sum), "");
    pipeline.hasDoubles = false;
    EXPECT_THAT(run(sum), HasSubstr("no doubles"));
}

TEST_F(ExecutionUnits, AMatrixProductWritesOnlyTheEnabledColumns) {
    EXPECT_EQ(run(std::string("(W) mov (32) r20.0<1>:ud 0xE4E4E4E4:ud\n"
                              "(W) mov (16) r30.0<1>:ud 0:ud\n"
                              "(W) mov (4) r30.4<1>:ud 0x0000F000:ud\n"
                              "(W) mov (16) r10.0<1>:d 100:w\n"
                              "cmp (16) (ne)f0.0 null<1>:d r1.0<1;1,0>:uw 2:w\n"
                              "(W) mov (32) r22.0<1>:ud 0xE4E4E4E4:ud\n"
                              "(f0.0) goto (16) skip skip\n"
                              "dpas.8x1 (16) r10:d r10:d r20:u2 r30.0:s4\n"
                              "skip:\n"
                              "join (16) end\n"
                              "end:\n") +
                  storeResults),
              "");
    // Four times -1 times 3.
    EXPECT_THAT(written(), ElementsAre(100, 100, 88, 100));
}

TEST_F(ExecutionUnits, AMatrixProductNeedsItsUnitsAndRegisters) {
    EXPECT_THAT(run("dpas.8x8 (16) r121:f null:f r20:hf r30.0:hf\n"), HasSubstr("it reaches r128"));
    EXPECT_THAT(run("dpas.8x8 (16) r10:f null:f r20:bf r30.0:hf\n"), HasSubstr("combination of types"));
    pipeline.hasMatrixUnits = false;
    EXPECT_THAT(run("dpas.8x8 (16) r10:f null:f r20:hf r30.0:hf\n"), HasSubstr("no matrix units"));
}

TEST_F(ExecutionUnits, XeHpgMultipliesInSystolicModeAndSplitsOverFusedPairs) {
    pipeline.generation = Generation::xeHpg;
    walker.erase(walker.begin() + 18);
    const std::string product = "dpasw.8x8 (8) r10:f null:f r20:hf r30.0:hf\n";
    EXPECT_THAT(run(product), HasSubstr("has not switched the matrix units on"));
    pipeline.systolicMode = true;
    EXPECT_THAT(run(product), HasSubstr("it needs pairs of threads, and the group has 1"));
    walker[localMaximum] = 31;
    walker[resources - 1] = 2;
    EXPECT_EQ(run(product), "");
    EXPECT_THAT(run("(W) cmp (1) (eq)f0.0 null<1>:uw r1.0<0;1,0>:uw 0:uw\n(W&f0.0) jmpi skip\n" + product +
                    "skip:\n"),
                HasSubstr("the other thread of its pair will never reach it"));
    pipeline.frontEnd[3] |= 1 << 6;
    EXPECT_THAT(run(product), HasSubstr("switches fusion off"));
}

/// A surface of 4 rows of 16 dwords, 128 bytes apart. Each dword holds its index in memory.
class Blocks2d : public ExecutionUnits {
protected:
    static constexpr std::uint32_t surface = 0x10000;
    static constexpr const char *load = "r10 r3 null:0 0x0 0x02100403",
                                *store = "null r3 r0:1 0x0 0x02000407";

    struct Header {
        std::uint32_t base = surface, width = 64, height = 4, pitch = 128;
        std::int32_t x = 0, y = 0;
        std::uint32_t columns = 2, rows = 2, count = 1;
    };

    Blocks2d() {
        std::array<std::uint32_t, 256> words{};
        std::iota(words.begin(), words.end(), 0);
        memory.write(surface, std::as_bytes(std::span(words)));
    }

    std::string send(const std::string &operands, const Header &header) {
        std::string kernel;
        unsigned index = 0;
        for (const std::uint32_t word :
             {header.base, 0U, header.width - 1, header.height - 1, header.pitch - 1,
              static_cast<std::uint32_t>(header.x), static_cast<std::uint32_t>(header.y),
              (header.columns - 1) | (header.rows - 1) << 8 | (header.count - 1) << 16})
            kernel += "(W) mov (1) r3." + std::to_string(index++) + ":ud " + std::to_string(word) + ":ud\n";
        return run(kernel + "(W) send.ugm (1) " + operands + "\n" + storeResults);
    }
};

TEST_F(Blocks2d, ReadZerosOutsideTheSurfaceAndInPadding) {
    EXPECT_EQ(send(load, {.x = 15, .y = 2}), "");
    EXPECT_THAT(written(), ElementsAre(79, 0, 111, 0));
    EXPECT_EQ(send(load, {.x = -1, .y = 3}), "");
    EXPECT_THAT(written(), ElementsAre(0, 96, 0, 0));
    EXPECT_EQ(send(load, {.x = 1, .columns = 3}), "");
    EXPECT_THAT(written(), ElementsAre(1, 2, 3, 0));
}

TEST_F(Blocks2d, MoveByTheOffsetsOfTheExtendedDescriptor) {
    // Two columns to the left, and one row down.
    EXPECT_EQ(send("r10 r3 null:0 0x007FE000 0x02100403", {.x = 5}), "");
    EXPECT_THAT(written(), ElementsAre(35, 36, 67, 68));
}

TEST_F(Blocks2d, FaultOnUnmappedMemoryUnlessPrefetched) {
    EXPECT_THAT(send(load, {.base = 1 << 30}), HasSubstr("not mapped"));
    EXPECT_EQ(send("null r3 null:0 0x0 0x02000403", {.base = 1 << 30}), "");
}

TEST_F(Blocks2d, FaultWhereTheHardwareIsUndefined) {
    EXPECT_THAT(send(load, {.base = surface + 32}), HasSubstr("aligned to 64 bytes"));
    EXPECT_THAT(send(load, {.width = 66}), HasSubstr("whole dwords"));
    EXPECT_THAT(send(load, {.width = (1 << 24) + 16}), HasSubstr("2^24 bytes"));
    EXPECT_THAT(send(load, {.height = 0}), HasSubstr("2^24 rows"));
    EXPECT_THAT(send(load, {.pitch = 72}), HasSubstr("its pitch"));
    EXPECT_THAT(send(load, {.pitch = 48}), HasSubstr("its pitch"));
    EXPECT_THAT(send(load, {.columns = 16, .count = 2}), HasSubstr("64 bytes wide"));
    EXPECT_THAT(send(load, {.rows = 33}), HasSubstr("at most 32 rows"));
    EXPECT_THAT(send(load, {.count = 4}), HasSubstr("1 or 2 blocks of dwords"));
    EXPECT_THAT(send(load, {.rows = 16}), HasSubstr("needs 128 bytes of registers"));
    EXPECT_THAT(send(store, {.columns = 1, .rows = 9}), HasSubstr("at most 8 rows"));
    EXPECT_THAT(send("r10 r3 null:0 0x0 0x02100203", {.x = 1}), HasSubstr("not aligned to a dword"));
    EXPECT_THAT(send("r10 r3 null:0 0x0 0x02100003", {}), HasSubstr("a row must be whole dwords"));
    EXPECT_THAT(send("r10 r3 null:0 0x0 0x02100483", {}), HasSubstr("the VNNI transform"));
    EXPECT_THAT(send("r10 r3 null:0 0x0 0x02108203", {}), HasSubstr("a transposing load"));
}

TEST_F(ExecutionUnits, WhatIsUnknownFails) {
    EXPECT_THAT(run("illegal\n"), HasSubstr("this is no instruction"));
    EXPECT_THAT(run("send.btd (16) r4 r3 null:0 0x0 0x02420000\n"), HasSubstr("not emulated"));
}

} // namespace
} // namespace nadir::emulator::eu
