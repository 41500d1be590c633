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

TEST(Spirv, GetsACastWhereAConstantAddressStepsByAnotherType) {
    const auto withAddress = [](uint32_t type, bool cast) {
        SmallModule module;
        module.words[3] = cast ? 21 : 20;
        module.add(spv::OpTypePointer, {10, spv::StorageClassCrossWorkgroup, 1});
        module.add(spv::OpTypeInt, {11, 8, 0});
        module.add(spv::OpTypePointer, {12, spv::StorageClassCrossWorkgroup, 11});
        module.add(spv::OpVariable, {10, 13, spv::StorageClassCrossWorkgroup});
        if (cast)
            module.add(spv::OpSpecConstantOp, {type, 20, spv::OpBitcast, 13});
        module.add(spv::OpSpecConstantOp, {type, 14, spv::OpPtrAccessChain, cast ? 20U : 13U, 2});
        return std::string(module.bytes());
    };
    EXPECT_EQ(prepareSpirv(withAddress(12, false), {}), withAddress(12, true));
    EXPECT_EQ(prepareSpirv(withAddress(12, true), {}), withAddress(12, true));
    EXPECT_EQ(prepareSpirv(withAddress(10, false), {}), withAddress(10, false));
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

TEST(Spirv, HasLongerVectorsWithExplicitSimd) {
    SmallModule module;
    module.add(spv::OpCapability, {spv::CapabilityVectorComputeINTEL});
    module.add(spv::OpTypeVector, {5, 1, 16384});
    EXPECT_NO_THROW(prepareSpirv(module.bytes(), {}));
    module.words.back() = 16385;
    EXPECT_ERROR(prepareSpirv(module.bytes(), {}), MODULE_BUILD_FAILURE, "16385 elements");
}

} // namespace
} // namespace nadir::compiler
