// The files in modules/: what producers other than clang and the Khronos translator emit.

#include "fault_test.h"

#include <cmath>
#include <cstring>

#include <elf.h>

namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

class Producers : public FaultTestInLanes {
protected:
    void needOwnCompiler() const { skipIf(isIntelGpu(), "Intel's compiler has its own limits"); }
};

/// The low and high halves of the sum, the difference and the two products.
template <class Unsigned>
std::array<Unsigned, 8> modelPairs(Unsigned x, Unsigned y) {
    using Signed = std::make_signed_t<Unsigned>;
    constexpr int bits = 8 * sizeof(Unsigned);
    const Unsigned sum = x + y;
    return {sum,   sum < x,
            x - y, x < y,
            x * y, static_cast<Unsigned>(Uint128{x} * y >> bits),
            x * y, static_cast<Unsigned>(Int128{static_cast<Signed>(x)} * static_cast<Signed>(y) >> bits)};
}

TEST_P(Producers, CarriesAndWideProductsWorkUnderEverySourceLanguage) {
    needOwnCompiler();
    const auto x = shareRandom<uint64_t>(64);
    const auto y = shareRandom<uint64_t>(x.size());
    std::vector<uint64_t> expected;
    for (size_t i = 0; i < x.size(); ++i) {
        std::ranges::copy(modelPairs(x[i], y[i]), std::back_inserter(expected));
        const auto low = modelPairs<uint32_t>(x[i], y[i]);
        const auto high = modelPairs<uint32_t>(x[i] >> 32, y[i] >> 32);
        for (size_t k = 0; k < low.size(); ++k)
            expected.push_back(uint64_t{high[k]} << 32 | low[k]);
    }
    for (const std::string language : {"Unknown", "OpenCL_C", "OpenCL_CPP", "SYCL"}) {
        const auto out = share<uint64_t>(expected.size());
        run(zello::createKernel(load("carries_" + language), "k", out.data(), x.data(), y.data()), x.size());
        EXPECT_EQ(copyOf(out), expected) << language;
    }
}

TEST_P(Producers, BuiltInFunctionsMayBeImports) {
    needOwnCompiler();
    const auto in = shareRandom<uint32_t>(bufferWords);
    const auto expected = wordsFrom(load("built_ins"), "k", in, 0, 64, 2);
    expectSameWords(wordsFrom(load("imported_built_ins"), "k", in, 0, 64, 2), expected);
}

TEST_P(Producers, PrintfMayBeAnImport) {
    const auto kernel = zello::createKernel(load("imported_printing"), "k", 7);
    testing::internal::CaptureStdout();
    run(kernel, 1);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "plain\n7 text 7.5 7,2\n");
}

TEST_P(Producers, ABuiltInVariableIsReadThroughAnyPointer) {
    needOwnCompiler();
    for (const std::string storage : {"Input", "CrossWorkgroup", "UniformConstant"}) {
        for (const char *name :
             {"copy", "chain", "chain_by_index", "extract_by_index", "cast", "select", "phi", "call"}) {
            const auto out = share<uint64_t>(size_t{16} * 6);
            run(zello::createKernel(load("variables_" + storage), name, out.data(), 1), {8, 2, 1}, {2, 3, 1});
            for (size_t i = 0; i < out.size(); ++i)
                ASSERT_EQ(out[i], i / 16) << name << " of " << storage << ", at " << i;
        }
    }
}

TEST_P(Producers, FunctionsReadBuiltInVariablesAndPassPointersToThem) {
    needOwnCompiler();
    for (const std::string storage : {"Input", "CrossWorkgroup"}) {
        ze_module_handle_t calls = load("variable_calls_" + storage);
        for (const char *name : {"reader", "offset", "result", "parameter", "relay", "cases"}) {
            const auto out = share<uint64_t>(size_t{16} * 6);
            run(zello::createKernel(calls, name, out.data(), 1), {8, 2, 1}, {2, 3, 1});
            for (size_t i = 0; i < out.size(); ++i)
                ASSERT_EQ(out[i], i / 16) << name << " of " << storage << ", at " << i;
        }
    }
}

TEST_P(Producers, ASwitchHasASelectorOfAnyWidth) {
    needOwnCompiler();
    const std::vector<int64_t> cases{1, -1, -2, 0xffff'ffff, -(int64_t{1} << 62)};
    const auto x = share<int64_t>(128);
    // The cases, and values that differ from one of them in a single bit.
    for (size_t i = 0; i < x.size(); ++i)
        x[i] = cases[i % cases.size()] ^ (i < 64 ? int64_t{1} << i : 0);
    ze_module_handle_t switches = load("switches");
    for (const int bits : {1, 2, 3, 7, 8, 9, 24, 31, 33, 39, 40, 63, 64, 65, 96, 127, 128, 200}) {
        const auto out = share<uint64_t>(x.size());
        run(zello::createKernel(switches, ("k" + std::to_string(bits)).c_str(), out.data(), x.data()),
            x.size());
        const auto kept = [&](int64_t value) { return value << std::max(64 - bits, 0); };
        for (size_t i = 0; i < x.size(); ++i) {
            const auto found = std::ranges::find(cases, kept(x[i]), kept);
            ASSERT_EQ(out[i], found == cases.end() ? 0 : found - cases.begin() + 1)
                << x[i] << " in " << bits << " bits";
        }
    }
}

TEST_P(Producers, ASwitchMayHaveABooleanSelector) {
    for (const int n : {6, 7}) {
        const auto out = share<int>(1);
        run(zello::createKernel(load("bool_switch"), "k", out.data(), n), 1);
        EXPECT_EQ(out[0], n - 6);
    }
}

TEST_P(Producers, ASwitchInOpenClCKeepsItsWideCases) {
    needOwnCompiler();
    const auto x = share<int64_t>({1, -1, 0x1'0000'0001, 0xffff'ffff, 0x100'0000'0001, 0});
    const auto out = share<uint32_t>(x.size());
    run(zello::createKernel(load("wide_switch"), "k", out.data(), x.data()), x.size());
    EXPECT_EQ(copyOf(out), (std::vector<uint32_t>{11, 22, 33, 0, 1, 0}));
}

/// An integer of up to 256 bits, with its least word first.
using Words = std::array<uint64_t, 4>;

Words negated(Words x, size_t words) {
    bool carry = true;
    for (size_t i = 0; i < words; ++i) {
        x[i] = ~x[i] + (carry ? 1 : 0);
        carry = carry && x[i] == 0;
    }
    return x;
}

bool isNegative(const Words &x, size_t words) {
    return x[words - 1] >> 63 != 0;
}

Words magnitudeOf(const Words &x, size_t words) {
    return isNegative(x, words) ? negated(x, words) : x;
}

/// Whether x = quotient * y + rest, and rest < y.
bool isDivision(const Words &x, const Words &y, const Words &quotient, const Words &rest) {
    std::array<uint64_t, 8> sum{rest[0], rest[1], rest[2], rest[3]};
    for (size_t i = 0; i < 4; ++i) {
        Uint128 carry = 0;
        for (size_t k = i; k < sum.size(); ++k, carry >>= 64) {
            carry += Uint128{quotient[i]} * (k - i < 4 ? y[k - i] : 0) + sum[k];
            sum[k] = static_cast<uint64_t>(carry);
        }
    }
    return sum == std::array<uint64_t, 8>{x[0], x[1], x[2], x[3]} &&
           std::lexicographical_compare(rest.rbegin(), rest.rend(), y.rbegin(), y.rend());
}

/// The C library rounds the digits correctly.
std::string hexadecimal(const Words &x) {
    std::ostringstream digits;
    digits << "0x" << std::hex << std::setfill('0');
    for (size_t i = x.size(); i-- > 0;)
        digits << std::setw(16) << x[i];
    return digits.str();
}

Words truncated(double x, size_t words) {
    Words result{};
    for (size_t i = 0; i < words; ++i)
        result[i] =
            static_cast<uint64_t>(std::fmod(std::ldexp(std::abs(x), -64 * static_cast<int>(i)), 0x1p64));
    return x < 0 ? negated(result, words) : result;
}

class WideIntegers : public Producers {
protected:
    /// Of every length, and none 0. Each third lies at or just above the middle between two floats.
    std::span<Words> shareIntegers(size_t words) {
        const auto values = share<Words>(512);
        for (Words &value : values) {
            const size_t top = random() % (64 * words);
            const auto set = [&](size_t bit) { value[bit / 64] |= uint64_t{1} << bit % 64; };
            set(top);
            if (top > 24 && random() % 3 == 0) {
                set(top - 24);
                value[0] |= random() % 2;
            } else {
                for (size_t bit = 0; bit < top; bit += 1 + random() % 2)
                    set(bit);
            }
            if (random() % 4 == 0)
                value = negated(value, words);
        }
        return values;
    }

    ze_module_handle_t loadWords(size_t words) {
        needOwnCompiler();
        return load("integers_" + std::to_string(64 * words));
    }
};

TEST_P(WideIntegers, AreDivided) {
    for (const size_t words : {2, 4}) {
        const auto x = shareIntegers(words);
        const auto y = shareIntegers(words);
        const auto out = share<Words>(4 * x.size());
        run(zello::createKernel(loadWords(words), "divide", out.data(), x.data(), y.data()), x.size());
        for (size_t i = 0; i < x.size(); ++i) {
            SCOPED_TRACE(hexadecimal(x[i]) + " / " + hexadecimal(y[i]));
            ASSERT_TRUE(isDivision(x[i], y[i], out[4 * i], out[4 * i + 1]));
            const bool negative = isNegative(x[i], words);
            const bool differ = negative != isNegative(y[i], words);
            ASSERT_TRUE(isDivision(magnitudeOf(x[i], words), magnitudeOf(y[i], words),
                                   differ ? negated(out[4 * i + 2], words) : out[4 * i + 2],
                                   negative ? negated(out[4 * i + 3], words) : out[4 * i + 3]));
        }
    }
}

TEST_P(WideIntegers, AreRoundedToNearestEven) {
    for (const size_t words : {2, 4}) {
        const auto x = shareIntegers(words);
        const auto out = share<double>(4 * x.size());
        run(zello::createKernel(loadWords(words), "to_reals", out.data(), x.data()), x.size());
        for (size_t i = 0; i < x.size(); ++i) {
            const std::string plain = hexadecimal(x[i]);
            const std::string withSign =
                (isNegative(x[i], words) ? "-" : "") + hexadecimal(magnitudeOf(x[i], words));
            ASSERT_THAT(
                copyOf(out.subspan(4 * i, 4)),
                testing::ElementsAre(strtod(plain.c_str(), nullptr), strtod(withSign.c_str(), nullptr),
                                     strtof(plain.c_str(), nullptr), strtof(withSign.c_str(), nullptr)))
                << plain;
        }
    }
}

TEST_P(WideIntegers, AreTruncatedFromReals) {
    for (const size_t words : {2, 4}) {
        const auto x = share<double>(512);
        for (double &value : x)
            value = std::ldexp(static_cast<double>(static_cast<int64_t>(random())),
                               static_cast<int>(random() % (64 * words)) - 66);
        const auto out = share<Words>(4 * x.size());
        run(zello::createKernel(loadWords(words), "from_reals", out.data(), x.data()), x.size());
        for (size_t i = 0; i < x.size(); ++i) {
            ASSERT_EQ(out[4 * i], truncated(std::abs(x[i]), words)) << x[i];
            ASSERT_EQ(out[4 * i + 1], truncated(x[i], words)) << x[i];
            if (std::abs(x[i]) < 0x1p127) {
                ASSERT_EQ(out[4 * i + 2], truncated(static_cast<float>(x[i]), words)) << x[i];
            }
            ASSERT_EQ(out[4 * i + 3], truncated(std::fmod(std::trunc(x[i]), 1024), words)) << x[i];
        }
    }
}

TEST_P(Producers, Bfloat16IsRoundedOnce) {
    needOwnCompiler();
    // Each lies at or just above the middle between two bfloat16s. The excess does not fit in a float.
    const auto doubles = share<double>({0x1.01p0, 0x1.0100000001p0, -0x1.03p0, 0x1p200});
    const auto longs = share<int64_t>({0x101'0000'0000, 0x101'0000'0001, -0x103'0000'0000, 3});
    const auto out = share<float>(16);
    run(zello::createKernel(load("bfloat16"), "convert", out.data(), doubles.data(), longs.data()), 4);
    EXPECT_EQ(copyOf(out), (std::vector<float>{1, 1, 0x1p40, 2,                              //
                                               1, 0x1.02p0, 0x1.02p40, 2,                    //
                                               -0x1.04p0, -0x1.04p0, -0x1.04p40, -0x1.04p41, //
                                               INFINITY, INFINITY, 3, 6}));
}

TEST_P(Producers, IntrinsicsNeedNoRuntimeLibrary) {
    needOwnCompiler();
    const auto out = share<float>(10);
    run(zello::createKernel(load("imported_intrinsics"), "k", out.data(), 2.5F, 3, 0x1p100F), 1);
    EXPECT_THAT(copyOf(out), testing::ElementsAre(testing::FloatEq(15.625), 20, 2, 2, 3, 2,
                                                  std::fmod(0x1p100F, 2.5F), 199, 6, 8));
}

RUN_IN_BOTH_WAYS(Producers);
RUN_IN_BOTH_WAYS(WideIntegers);

/// With no code, and no names for its sections.
std::string zebinHolding(const std::string &spirv) {
    constexpr size_t start = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Shdr);
    const struct {
        Elf64_Ehdr header;
        Elf64_Shdr names, module;
    } tables{{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
              .e_shoff = sizeof(Elf64_Ehdr),
              .e_shentsize = sizeof(Elf64_Shdr),
              .e_shnum = 2},
             {.sh_type = SHT_STRTAB, .sh_offset = EI_PAD, .sh_size = 1},
             {.sh_type = 0xff000009, .sh_offset = start, .sh_size = spirv.size()}};
    return std::string(reinterpret_cast<const char *>(&tables), start) + spirv;
}

class FaultRefusals : public FaultTest {
protected:
    void expectRefusal(const std::string &name, const char *words) const {
        skipIf(isIntelGpu(), "Intel's compiler has its own limits");
        const Outcome outcome = build({spirvOf(name)});
        EXPECT_EQ(outcome.result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        EXPECT_THAT(outcome.log, testing::HasSubstr(words));
    }
};

TEST_F(FaultRefusals, NameExplicitSimd) {
    expectRefusal("esimd", "ESIMD");
    const Outcome packed = build({zebinHolding(spirvOf("esimd"))}, ZE_MODULE_FORMAT_NATIVE);
    EXPECT_EQ(packed.result, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
    EXPECT_THAT(packed.log, testing::HasSubstr("(ESIMD), which only Intel GPUs run. Use one, or"));
}

TEST_F(FaultRefusals, NameASwitchWhoseCasesAreCutShort) {
    expectRefusal("cut_switch", "a selector of 62 bits, but only 32 bits of each case");
}

TEST_F(FaultRefusals, NameARecursiveFunctionThatReturnsABuiltInVariable) {
    expectRefusal("variable_recursion", "enters or leaves the function \"find\"");
}

TEST_F(FaultRefusals, NameAnAtomicThatNoInstructionCanDo) {
    expectRefusal("wide_atomic", "atomic operation on 128 bits");
}

TEST_F(FaultRefusals, NameAnIntrinsicOfAnotherTarget) {
    expectRefusal("imported_foreign_intrinsic", "llvm.nvvm.ex2.approx.f");
}

class DebugInformation : public FaultTest {
protected:
    static constexpr uint32_t compilationUnit = 1;

    DebugInformation() {
        const std::string bytes = spirvOf("debug_information");
        words.resize(bytes.size() / sizeof(uint32_t));
        std::memcpy(words.data(), bytes.data(), bytes.size());
        constexpr uint32_t opExtInst = 12;
        // The kernels call nothing of OpenCL.std.
        for (size_t at = 5; at < words.size(); at += words[at] >> 16)
            if ((words[at] & 0xffff) == opExtInst)
                instructions.push_back(std::span(words).subspan(at, words[at] >> 16));
    }

    void expectRightWords() {
        const Outcome outcome = build({{reinterpret_cast<const char *>(words.data()), 4 * words.size()}});
        ASSERT_EQ(outcome.result, ZE_RESULT_SUCCESS) << outcome.log;
        const auto in = shareRandom<uint32_t>(16);
        const auto out = share<uint32_t>(16);
        run(zello::createKernel(outcome.module, "k", out.data(), in.data(), 0), {16, 1, 1}, {1, 1, 1});
        for (size_t i = 0; i < in.size(); ++i)
            ASSERT_EQ(out[i], 2 * in[i]);
    }

    std::vector<uint32_t> words;
    /// Word 4 of each says which it is, and its operands follow.
    std::vector<std::span<uint32_t>> instructions;
};

TEST_F(DebugInformation, MayNameItsLanguageByADwarfNumber) {
    const auto unit = std::ranges::find(instructions, compilationUnit, [](auto found) { return found[4]; });
    ASSERT_NE(unit, instructions.end());
    for (const uint32_t language : {0x15, 0x21, 0x8001}) {
        unit->back() = language;
        expectRightWords();
    }
}

TEST_F(DebugInformation, ThatIsDamagedFailsNoBuild) {
    std::erase_if(instructions, [](auto instruction) { return instruction.size() <= 5; });
    for (int round = 0; round < (isIntelGpu() ? 4 : 16); ++round) {
        const std::span<uint32_t> instruction = instructions.at(random() % instructions.size());
        uint32_t &operand = instruction[5 + random() % (instruction.size() - 5)];
        const uint32_t sound = std::exchange(operand, random() % words[3]);
        SCOPED_TRACE(testing::Message() << "word " << &operand - words.data() << " is " << operand);
        expectRightWords();
        operand = sound;
    }
}

} // namespace
