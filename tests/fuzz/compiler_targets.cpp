#include "compiler/cache.h"
#include "compiler/host_image.h"
#include "compiler/igc/mending.h"
#include "compiler/native_binary.h"
#include "compiler/ptx_module.h"
#include "compiler/request.h"
#include "compiler/seal.h"
#include "compiler/source.h"
#include "compiler/spirv.h"
#include "compiler/stored_modules.h"
#include "devices/intel/kernels/zebin.h"
#include "fuzz/targets.h"
#include "opencl/reflection.h"
#include "unit/small_module.h"

#include <fstream>

namespace nadir::fuzz {
namespace {

using namespace compiler;

std::string storedBinary() {
    return fixture("language/fixtures/native-binary-1");
}

/// A fuzzer would never guess a checksum.
std::string withoutSeal(std::string sealed) {
    sealed.resize(sealed.size() - sizeof(Digest));
    return sealed;
}

void readSpirv(std::string_view input) {
    static const std::array<uint64_t, 4> value{1, 2, 3, 4};
    const std::array<backend::SpecializationConstant, 1> constants{{{7, value.data()}}};
    const size_t count = choose(input, 2);
    const std::string prepared = prepareSpirv(input, std::span(constants).first(count));
    outlineSpirv(prepared);
    opencl::Reflection().add(prepared);
    const std::string imported = withBuiltinsImported(prepared);
    expect(withBuiltinsImported(imported) == imported, "a built-in variable is imported once");
    if (const auto stripped = withoutDebugInformation(prepared))
        expect(!withoutDebugInformation(*stripped), "no debug information is left");
    expect(prepareSpirv(prepared, {}) == prepared, "a prepared module stays as it is");
    outlineSpirv(withExportsWrapped(
        withParametersCopied(withRoundsKept(withInstructionsMended(withArgumentsWidened(prepared), true)))));
}

/// With all that prepareSpirv() mends, and debug information.
std::string faultySpirv() {
    SmallModule module;
    module.words[3] = 20;
    module.add(spv::OpExtInstImport, {5, 0x75626544, 0x666e4967, 0x6f}); // "DebugInfo"
    module.add(spv::OpDecorate,
               {3, spv::DecorationLinkageAttributes, 0x6e697270, 0x6674, spv::LinkageTypeImport}); // "printf"
    module.add(spv::OpTypePointer, {10, spv::StorageClassCrossWorkgroup, 1});
    module.add(spv::OpTypePointer, {11, spv::StorageClassCrossWorkgroup, 10});
    module.add(spv::OpVariable, {11, 12, spv::StorageClassCrossWorkgroup});
    module.add(spv::OpSpecConstantOp, {10, 13, spv::OpPtrAccessChain, 12, 2});
    module.add(spv::OpExtInst, {1, 14, 5, 0});
    module.add(spv::OpFunctionCall, {1, 15, 3, 13, 2});
    return std::string(module.bytes());
}

void readZebin(std::string_view file) {
    using namespace intel;
    for (const auto &[name, member] : membersOf(file)) {
        if (!Elf::isOne(member))
            continue;
        const Elf elf(member);
        const std::string placed = elf.placedAt(std::vector<uint64_t>(elf.sections().size(), 4096));
        expect(placed.size() > member.size(), "a placed file has segments");
        const kernels::Target target(elf);
        expect(!target.name().empty(), "a target has a name");
        for (const uint32_t deviceId : {0xE20B, 0x56A5, 0x0BD5}) {
            const Product product = findProduct(deviceId);
            const kernels::Facts &facts = *kernels::findFacts(product.ipVersion);
            if (!target.runsOn(facts))
                continue;
            const kernels::Zebin zebin(member, facts);
            const auto fits = [&](kernels::Zebin::Place place, uint64_t size) {
                return liesWithin(place.offset, size, place.isCode ? zebin.codeBytes : zebin.dataBytes);
            };
            for (const auto &section : zebin.sections)
                expect(fits(section.place, section.size) && section.bytes.size() <= section.size,
                       "a section lies in its block");
            for (const auto &patch : zebin.patches)
                expect(fits(patch.at, patch.part == kernels::Zebin::Patch::Part::Whole ? 8 : 4),
                       "a patch lies in its block");
            zebin.importsReachedFrom({{{true, 0}, zebin.codeBytes}});
        }
    }
}

std::string zebinWithSpirv() {
    using namespace std::literals;
    const std::vector<NewSection> sections{{".spv", std::string(SmallModule().bytes())},
                                           {".misc.specConstantsIds", "\7\0\0\0"s},
                                           {".misc.specConstantsValues", "\5\0\0\0\0\0\0\0"s},
                                           {".misc.buildOptions", "-g"}};
    std::string file = writeElf(0, sections);
    // The type of the first of them. Two tables follow them.
    constexpr size_t headerBytes = 64;
    return file.replace(file.size() - (sections.size() + 2) * headerBytes + 4, 4, "\x09\0\0\xff"s);
}

void readBinary(std::string_view input) {
    const size_t kind = choose(input, 3);
    if (kind == 0)
        readZebin(input);
    else if (kind == 1)
        decodeNativeBinary(seal(std::string(input)));
    else
        expect(!modulesIn(input).empty(), "a binary that is accepted holds a module");
}

/// The flags, a header's name and the source, with nulls between them.
void readSource(std::string_view input) {
    const Commas commas = choose(input, 2) == 0 ? Commas::StayInValues : Commas::MayEndValues;
    const auto next = [&] {
        const std::string_view part = input.substr(0, input.find('\0'));
        input.remove_prefix(std::min(part.size() + 1, input.size()));
        return part;
    };
    const BuildFlags flags(next(), commas);
    expect(BuildFlags(flags.forDevice).known == flags.known, "the known flags can be read again");
    const std::array<backend::Header, 1> headers{{{next(), "int a;"}}};
    const Source source = Source::make(input, flags, headers);
    source.mayChange();
    const std::string &name = source.headers.begin()->first;
    expect((std::filesystem::path("/a/b") / name).lexically_normal().native().starts_with("/a/b/"),
           "a header stays in its folder");
    for (const std::string &option : source.options)
        expect(option.find_first_of(" \"'/") == std::string::npos, "an option is one plain word");
}

Digest cacheKey() {
    return digestOf("key");
}

void readCacheEntry(std::string_view input) {
    static const os::WorkFolder folder;
    static const Cache cache(folder.path(), 1 << 30);
    static const std::filesystem::path file = [] {
        cache.store(cacheKey(), "");
        return folder.path() / os::listFiles(folder.path()).at(0).name;
    }();
    const bool isSealed = choose(input, 2) == 0;
    std::ofstream(file, std::ios::binary) << (isSealed ? seal(std::string(input)) : input);
    const auto found = cache.find(cacheKey());
    if (!found)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "a miss");
    expect(seal(std::string(asBytes(cacheKey())) + *found).starts_with(input), "a hit is what was stored");
}

void readReply(std::string_view input) {
    const size_t kind = choose(input, 5);
    if (kind == 0)
        decodeHostModule(input);
    else if (kind == 1)
        decodeHostCode(input);
    else if (kind == 2)
        decodePtxModule(input);
    else if (kind == 4)
        decodeCompiledSource(input);
    else
        decodeRequest(input);
}

std::vector<std::string> soundReplies() {
    const backend::ProgramInfo program{.kernels = {{.name = "k", .parameters = {{}}}},
                                       .symbols = {{.name = "s"}},
                                       .imports = {{.name = "i"}}};
    const HostImage image{
        .contents = "code", .relocations = {{.name = "sin"}}, .files = {"a.cl"}, .lines = {{}}};
    return {chosen(0, encode(HostModule{.image = image, .program = program, .kernels = {{.bitcode = "BC"}}})),
            chosen(1, encode(HostCode{.image = image})),
            chosen(2, encode(PtxModule{"ptx", program, {{"k"}}, {{"v", "key", {0}, {{8, "i", 0}}}}})),
            chosen(4, encode(CompiledSource{"BC", "warning", {"a.h"}})),
            chosen(3, encode(Request{.parts = {{.spirv = {"module"}, .addresses = {{"v", 1}}}}}))};
}

} // namespace

std::vector<Target> compilerTargets() {
    return {
        {"spirv", readSpirv,
         [] {
             return std::vector{
                 chosen(1, SmallModule().bytes()), chosen(0, faultySpirv()),
                 chosen(0, decodeNativeBinary(storedBinary()).modules.at(0).spirv),
                 chosen(0, decodeNativeBinary(fixture("opencl/fixtures/object-1")).modules.at(0).spirv)};
         }},
        {"binaries", readBinary,
         [] {
             const std::string zebins = fixture("intel/fixtures/buffers-1.73.zebin");
             std::vector seeds{chosen(0, zebins), chosen(1, withoutSeal(storedBinary())),
                               chosen(2, zebinWithSpirv())};
             for (const auto &[name, member] : membersOf(zebins))
                 if (Elf::isOne(member))
                     seeds.push_back(chosen(0, member));
             return seeds;
         }},
        {"sources", readSource,
         [] {
             using namespace std::literals;
             return std::vector{
                 chosen(
                     0,
                     "-D A=\"b c\" -I.. -ze-opt-level 2,-g -cl-std=CL3.0 -s x\0a/../b.h\0#inc\\\nlude <b.h>"sv),
                 chosen(1, "-DA=(1,-B),-Werror -fancy\0b.h\0kernel void f() {}"sv)};
         }},
        {"cache", readCacheEntry,
         [] {
             const std::string entry = std::string(asBytes(cacheKey())) + "machine code";
             return std::vector{chosen(0, entry), chosen(1, seal(entry))};
         }},
        {"replies", readReply, soundReplies}};
}

} // namespace nadir::fuzz
