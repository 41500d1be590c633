// The commands of Intel GPUs, held to Mesa's descriptions of them.

#include "devices/intel/abilities.h"
#include "devices/intel/commands/blits.h"
#include "devices/intel/commands/compute_walker.h"
#include "devices/intel/commands/image_state.h"
#include "devices/intel/commands/media.h"
#include "devices/intel/commands/pipeline.h"
#include "devices/intel/commands/streamer.h"
#include "devices/intel/commands/surface_state.h"
#include "devices/intel/generation.h"
#include "devices/intel/kernels/wide_moves.h"

#include <gmock/gmock.h>
#include <pugixml.hpp>

#include <filesystem>
#include <list>
#include <map>
#include <set>

namespace nadir::intel {
namespace {

/// A command's header, its length, and the first and last bit of each field.
struct CommandShape {
    std::string name;
    uint32_t header = 0;
    uint32_t words = 0;
    std::map<std::string, std::pair<uint32_t, uint32_t>> fields;

    // A command describes itself through these.
    void begin(const char *command, uint32_t firstWord, uint32_t length) {
        *this = {command, firstWord, length};
    }
    void field(const char *field, Bits bits, auto) {
        fields[field] = {32 * bits.word + bits.low, 32 * bits.word + bits.high};
    }
    void fieldIf(bool exists, const char *which, Bits bits, auto value) {
        if (exists)
            field(which, bits, value);
    }
    void address(const char *which, Bits bits, uint64_t value) { field(which, bits, value); }
    void data(uint32_t, std::span<const uint32_t>) {}
};

/// All that the driver writes for the generation.
std::vector<CommandShape> shapesFor(const Generation &generation) {
    std::vector<CommandShape> shapes;
    const CommandLayout &layout = generation.commands;
    const auto add = [&](const auto &...commands) {
        (commands.describe(shapes.emplace_back(), layout), ...);
    };
    add(MiUserInterrupt{}, MiArbCheck{}, MiBatchBufferEnd{}, MiBatchBufferStart{}, MiSemaphoreWait{},
        MiLoadRegisterImm{}, MiLoadRegisterMem{}, MiLoadRegisterReg{}, MiStoreRegisterMem{}, MiCopyMemMem{},
        MiFlushDw{});
    add(PipeControl{}, StateBaseAddress{}, StateComputeMode{}, RenderSurfaceState{});
    if (generation.core.hasSampler)
        add(ImageSurfaceState{}, SamplerState{});
    if (layout.hasMediaPipeline)
        add(MediaVfeState{}, MediaInterfaceDescriptor{}, MediaInterfaceDescriptorLoad{}, MediaStateFlush{},
            GpgpuWalker{});
    else
        add(BindingTablePoolAlloc{}, CfeState{}, ComputeWalker{});
    if (layout.hasThreadPreemption)
        add(StateSip{});
    if (layout.hasPipelineSelect)
        add(PipelineSelect{});
    if (generation.memory.has(Quirk::FenceAfterDoorbell))
        add(MiMemFence{}, StateSystemMemFenceAddress{});
    if (layout.hasLinearBlits())
        add(MemCopy{}, MemSet{});
    else
        add(XyFastColorBlt{}, XyBlockCopyBlt{});
    return shapes;
}

class Genxml {
public:
    explicit Genxml(const std::string &file) { load(file); }

    std::optional<CommandShape> find(const std::string &name) const {
        const auto found = elements_.find(name);
        if (found == elements_.end())
            return std::nullopt;
        CommandShape shape{.name = name, .words = found->second.attribute("length").as_uint()};
        addFields(shape, found->second, 0);
        return shape;
    }

private:
    void load(const std::string &file) {
        pugi::xml_document &document = documents_.emplace_back();
        EXPECT_TRUE(document.load_file((std::filesystem::path(GENXML) / file).c_str())) << file;
        for (const pugi::xml_node node : document.child("genxml").children()) {
            const std::string name = node.attribute("name").value();
            if (node.name() == std::string_view("import")) {
                load(name);
                for (const pugi::xml_node excluded : node.children("exclude"))
                    elements_.erase(excluded.attribute("name").value());
            } else if (node.name() != std::string_view("enum")) {
                elements_[name] = node;
            }
        }
    }

    void addFields(CommandShape &shape, pugi::xml_node element, uint32_t firstWord) const {
        for (const pugi::xml_node field : element.children("field")) {
            const std::string bits = field.attribute("bits").value();
            const Bits place{firstWord + field.attribute("dword").as_uint(),
                             static_cast<uint32_t>(std::stoul(bits)),
                             static_cast<uint32_t>(std::stoul(bits.substr(bits.find(':') + 1)))};
            shape.field(field.attribute("name").value(), place, 0);
            if (place.word == 0 && element.name() == std::string_view("instruction"))
                shape.header |= field.attribute("default").as_uint() << place.low;
            if (const auto inner = elements_.find(field.attribute("type").value()); inner != elements_.end())
                addFields(shape, inner->second, place.word);
        }
    }

    std::list<pugi::xml_document> documents_;
    std::map<std::string, pugi::xml_node> elements_;
};

using Differences = std::set<std::string>;

Differences differencesFrom(const char *file, const Generation &generation) {
    const Genxml genxml(file);
    Differences differences;
    for (const CommandShape &ours : shapesFor(generation)) {
        const auto theirs = genxml.find(ours.name);
        if (!theirs) {
            differences.insert(ours.name + " is absent");
            continue;
        }
        // The header counts the words too.
        if (ours.header - ours.words != theirs->header - theirs->words)
            differences.insert(ours.name + " has another header");
        if (ours.words != theirs->words)
            differences.insert(text("{} has {} words", ours.name, theirs->words));
        for (const auto &[name, bits] : ours.fields) {
            if (const auto found = theirs->fields.find(name); found == theirs->fields.end())
                differences.insert(text("{} lacks {}", ours.name, name));
            else if (found->second != bits)
                differences.insert(text("{} has {} elsewhere", ours.name, name));
        }
    }
    return differences;
}

class IntelCommandsBesideGenxml : public testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::is_directory(GENXML))
            GTEST_SKIP() << GENXML << " is not there";
    }

    /// Wherever genxml differs, Nadir follows the hw_cmds_generated files of Intel's compute runtime.
    static void expectOnly(const char *file, const Generation &generation, Differences expected) {
        expected.insert({"MI_LOAD_REGISTER_IMM lacks MMIO Remap Enable",
                         "MI_LOAD_REGISTER_MEM lacks MMIO Remap Enable",
                         "MI_LOAD_REGISTER_REG lacks MMIO Remap Enable Source",
                         "MI_LOAD_REGISTER_REG lacks MMIO Remap Enable Destination",
                         "MI_STORE_REGISTER_MEM lacks MMIO Remap Enable"});
        if (!generation.commands.hasMediaPipeline)
            expected.insert("CFE_STATE lacks Compute Overdispatch Disable");
        EXPECT_EQ(differencesFrom(file, generation), expected);
    }
};

TEST_F(IntelCommandsBesideGenxml, OfXeLp) {
    expectOnly("gen120.xml", xeLp, {"MI_SEMAPHORE_WAIT has 4 words", "STATE_COMPUTE_MODE is absent"});
}

TEST_F(IntelCommandsBesideGenxml, OfXeHpg) {
    expectOnly("gen125.xml", xeHpg, {"MI_SEMAPHORE_WAIT has 4 words"});
}

TEST_F(IntelCommandsBesideGenxml, OfXeLpg) {
    expectOnly("gen125.xml", xeLpg, {"MI_SEMAPHORE_WAIT has 4 words"});
}

// Mesa does not drive it, so the nearest description is that of Xe-HPG.
TEST_F(IntelCommandsBesideGenxml, OfXeHpc) {
    expectOnly("gen125.xml", xeHpc,
               {"MI_SEMAPHORE_WAIT has 4 words", "MI_MEM_FENCE is absent",
                "STATE_SYSTEM_MEM_FENCE_ADDRESS is absent", "MEM_COPY is absent", "MEM_SET is absent",
                "CFE_STATE lacks Compute Dispatch All walker Enable",
                "STATE_COMPUTE_MODE lacks EU Thread Scheduling Mode Override",
                "STATE_COMPUTE_MODE lacks EU Thread Scheduling Mode Override Mask"});
}

// genxml has that bit of PIPE_CONTROL as "Force Device Coherency".
TEST_F(IntelCommandsBesideGenxml, OfXe2) {
    expectOnly("xe2.xml", xe2,
               {"MEM_COPY is absent", "MEM_SET is absent", "PIPE_CONTROL lacks DC Flush Enable"});
}

TEST_F(IntelCommandsBesideGenxml, OfXe3) {
    expectOnly("xe3.xml", xe3,
               {"MEM_COPY is absent", "MEM_SET is absent", "PIPE_CONTROL lacks DC Flush Enable",
                "COMPUTE_WALKER lacks EU Thread Scheduling Mode Override",
                "STATE_COMPUTE_MODE lacks Enable Pipelined EU Thread Arbitration",
                "STATE_COMPUTE_MODE lacks Enable Pipelined EU Thread Arbitration Mask"});
}

TEST(IntelCommands, HaveNoFieldsThatOverlapOrLieOutside) {
    for (const Generation *generation : {&xeLp, &xeHpg, &xeLpg, &xeHpc, &xe2, &xe3}) {
        for (const CommandShape &shape : shapesFor(*generation)) {
            std::set<uint32_t> taken;
            for (const auto &[name, bits] : shape.fields) {
                EXPECT_LT(bits.second, 32 * shape.words) << generation->name << ": " << name;
                for (uint32_t bit = bits.first; bit <= bits.second; ++bit)
                    EXPECT_TRUE(taken.insert(bit).second && (bit > 31 || (shape.header >> bit & 1) == 0))
                        << generation->name << ": " << name;
            }
        }
    }
}

TEST(IntelCommands, AreNotWrittenWithAValueThatDoesNotFit) {
    std::array<uint32_t, Batch::mostWords> words{};
    Batch batch(words.data(), nullptr, 0);
    const auto expectRefused = [&](const auto &command, const char *field) {
        EXPECT_THAT([&] { emit(batch, xe2.commands, command); },
                    testing::ThrowsMessage<Error>(testing::HasSubstr(field)));
    };
    expectRefused(ComputeWalker{.localMaximum = {0, 1024, 0}}, "Local Y Maximum of COMPUTE_WALKER");
    expectRefused(ComputeWalker{.systolicModeEnable = true}, "Systolic Mode Enable");
    expectRefused(MemSet{.fillWidth = 0}, "Fill Width");
    expectRefused(MiFlushDw{.address = 4}, "Address");
    expectRefused(MiFlushDw{.address = uint64_t{1} << 48}, "Address");
    EXPECT_EQ(batch.end(), words.data());

    emit(batch, xe2.commands,
         MiFlushDw{.postSyncOperation = PostSync::WriteImmediateData,
                   .address = 0xffff'0000'0008,
                   .immediateData = UINT64_MAX - 1});
    EXPECT_THAT(std::vector(words.data(), batch.end()),
                testing::ElementsAre(0x1300'4003, 8, 0xffff, UINT32_MAX - 1, UINT32_MAX));
}

/// Of code with a compacted instruction, and then one that starts with `firstWord`. By their offsets.
std::map<uint64_t, uint64_t> patchesOfWideMove(uint32_t firstWord) {
    const std::array<uint32_t, 6> code{1 << 29, 0, firstWord, 0x0405'0330, 0x304, 0};
    std::vector<kernels::Zebin::Patch> patches;
    kernels::splitWideMoves({{true, 64}, {reinterpret_cast<const char *>(code.data()), sizeof code}},
                            patches);
    std::map<uint64_t, uint64_t> words;
    for (const kernels::Zebin::Patch &patch : patches)
        words[patch.at.offset] = patch.addend;
    return words;
}

TEST(XeLpCode, CopiesOneDoubleAsTwoWordsAndRefusesMore) {
    using testing::Pair;
    // (W) mov (1) r4.0<1>:uq r3.0<0;1,0>:uq becomes (W) mov (2) r4.0<1>:ud r3.0<1;1,0>:ud.
    EXPECT_THAT(
        patchesOfWideMove(0x8000'0161),
        testing::ElementsAre(Pair(72, 0x8001'0161), Pair(76, 0x0405'0220), Pair(80, 0x10'0304), Pair(84, 0)));
    // With eight lanes, with a predicate, and under the execution mask.
    for (const uint32_t firstWord : {0x8003'0161U, 0x8100'0161U, 0x0000'0161U})
        EXPECT_THAT([&] { patchesOfWideMove(firstWord); },
                    testing::ThrowsMessage<Error>(testing::HasSubstr("64-bit values at offset 8")));
}

TEST(XeLpGpu, IsOnlyMonitoredIfAGroupDoesNotFitInASubSlice) {
    Hardware hardware{.product = findProduct(0x4680), .engines = {{EngineClass::Render, 0, 0, 0}}};
    hardware.tiles[0].maxEusPerSubSlice = 12;
    EXPECT_NO_THROW(requireCompute(hardware));
    hardware.tiles[0].maxEusPerSubSlice = 8;
    EXPECT_THAT([&] { requireCompute(hardware); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("8 EUs")));
}

} // namespace
} // namespace nadir::intel
