#include "compiler/spirv.h"
#include "expect_error.h"
#include "small_module.h"

namespace nadir::compiler {
namespace {

TEST(Spirv, IsTheSameInEitherByteOrder) {
    SmallModule swapped;
    for (uint32_t &word : swapped.words)
        word = __builtin_bswap32(word);
    EXPECT_EQ(prepareSpirv(swapped.bytes(), {}), SmallModule().bytes());
}

TEST(Spirv, TakesTheValuesOfItsOwnConstantsOnly) {
    const uint32_t value = 42;
    SmallModule expected;
    expected.words[expected.constantAt] = value;
    const std::vector<backend::SpecializationConstant> constants{{8, &value}, {7, &value}};
    EXPECT_EQ(prepareSpirv(SmallModule().bytes(), constants), expected.bytes());
    EXPECT_EQ(prepareSpirv(SmallModule().bytes(), std::span(constants).first(1)), SmallModule().bytes());
}

TEST(Spirv, SaysWhatIsWrongWithItsStructure) {
    const auto expectRefusal = [](auto change, const char *words) {
        SmallModule module;
        change(module);
        EXPECT_ERROR(prepareSpirv(module.bytes(), {}), MODULE_BUILD_FAILURE, words);
    };
    expectRefusal([](SmallModule &module) { module.words[3] = UINT32_MAX; }, "id bound");
    expectRefusal([](SmallModule &module) { module.words[6] = spv::AddressingModelPhysical32; },
                  "Physical64");
    expectRefusal([](SmallModule &module) { module.words.push_back(0); }, "has 0 words");
    expectRefusal([](SmallModule &module) { module.add(spv::OpTypeInt, {5, 1 << 20, 0}); }, "1048576 bits");
    expectRefusal([](SmallModule &module) { module.add(spv::OpTypeVector, {5, 1, 65}); }, "65 elements");
    expectRefusal([](SmallModule &module) { module.add(spv::OpDecorate, {1}); }, "lacks operand 2");
    expectRefusal([](SmallModule &module) { module.add(spv::OpFunctionCall, {1, 5, 9}); },
                  "%9 is used but not defined");
    expectRefusal([](SmallModule &module) { module.words.pop_back(); }, "ends inside a function");
}

} // namespace
} // namespace nadir::compiler
