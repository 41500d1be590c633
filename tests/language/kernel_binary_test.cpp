// A kernel's code, its address and its debug information, as profilers ask for them.

#include "language_test.h"
#include "support/driver_function.h"
#include "support/temporary_folder.h"

#include <level_zero/zet_api.h>
#include <nadir/intel_extensions.h>

#include <elf.h>

#include <cstring>

namespace {

class KernelBinary : public LanguageTest {
protected:
    static std::string codeOf(ze_kernel_handle_t kernel) {
        size_t size = 0;
        CHECK(FROM_DRIVER(zeKernelGetBinaryExp)(kernel, &size, nullptr));
        std::string code(size, '\0');
        CHECK(FROM_DRIVER(zeKernelGetBinaryExp)(kernel, &size, reinterpret_cast<uint8_t *>(code.data())));
        return code;
    }

    static uint64_t addressOf(ze_kernel_handle_t kernel) {
        uint64_t address = 0;
        CHECK(FROM_DRIVER(zexKernelGetBaseAddress)(kernel, &address));
        return address;
    }

    ze_result_t getDebugInfo(size_t &size, std::string *buffer) const {
        return zetModuleGetDebugInfo(built.module, ZET_MODULE_DEBUG_INFO_FORMAT_ELF_DWARF, &size,
                                     buffer != nullptr ? reinterpret_cast<uint8_t *>(buffer->data())
                                                       : nullptr);
    }

    /// What the ELF file would load at that address.
    static std::string segmentAt(const std::string &elf, uint64_t address) {
        Elf64_Ehdr header{};
        std::memcpy(&header, elf.data(), sizeof header);
        for (size_t index = 0; index < header.e_phnum; ++index) {
            Elf64_Phdr segment{};
            std::memcpy(&segment, &elf.at(header.e_phoff + index * sizeof segment), sizeof segment);
            if (segment.p_type == PT_LOAD && segment.p_vaddr == address)
                return elf.substr(segment.p_offset, segment.p_filesz);
        }
        return "";
    }

    /// The functions and lines that LLVM finds for the addresses of that range.
    static std::string symbolize(const std::string &elf, uint64_t start, size_t size) {
        const TemporaryFolder folder;
        std::string addresses;
        for (size_t offset = 0; offset < size; offset += 2)
            addresses += std::to_string(start + offset) + "\n";
        const std::string command =
            "cd '" + folder.path().native() + "' && '" NADIR_SYMBOLIZER "' --obj=elf <addresses >lines";
        folder.write("elf", elf);
        folder.write("addresses", addresses);
        EXPECT_EQ(std::system(command.c_str()), 0); // NOLINT(bugprone-command-processor)
        return (std::ostringstream() << std::ifstream(folder.path() / "lines").rdbuf()).str();
    }

    const Outcome built = build({"global int count = 5;\n"
                                 "kernel void other(global float *p) { p[get_global_id(0)] *= 3; }\n"
                                 "kernel void f(global int *p) {\n"
                                 "    p[get_global_id(0)] = count * 77;\n"
                                 "}\n"},
                                openCl, "-g -s known.cl -cl-std=CL2.0");
    const zello::Owned<ze_kernel_handle_t> first = zello::createKernel(built.module, "other");
    const zello::Owned<ze_kernel_handle_t> second = zello::createKernel(built.module, "f");
};

TEST_F(KernelBinary, IsWhatLiesAtTheKernelsAddress) {
    const std::string code = codeOf(second);
    ASSERT_GT(code.size(), 16U);
    EXPECT_NE(addressOf(first), addressOf(second));
    if (isNvidia()) {
        EXPECT_THAT(code, testing::HasSubstr(".entry"));
    } else {
        // The CPU has the code at the same address. On a GPU, the variable's address has been put into it.
        EXPECT_EQ(code, std::string_view(std::bit_cast<const char *>(addressOf(second)), code.size()));
        EXPECT_NE(code, codeOf(first));
    }

    std::string start(9, '-');
    size_t size = 8;
    CHECK(FROM_DRIVER(zeIntelKernelGetBinaryExp)(second, &size, start.data()));
    EXPECT_EQ(start, code.substr(0, size) + '-');
}

TEST_F(KernelBinary, IsInTheDebugInformationWithItsLines) {
    EXPECT_THAT(resultsOf(built), testing::ElementsAre(385));
    size_t size = 0;
    if (isNvidia()) {
        EXPECT_REFUSED(getDebugInfo(size, nullptr), UNSUPPORTED_FEATURE, "machine code");
        return;
    }
    const std::string other = codeOf(first);
    CHECK(getDebugInfo(size, nullptr));
    std::string elf(size, '\0');
    CHECK(getDebugInfo(size, &elf));
    EXPECT_EQ(segmentAt(elf, addressOf(first)), other);
    EXPECT_EQ(segmentAt(elf, addressOf(second)), codeOf(second));
    EXPECT_THAT(
        symbolize(elf, addressOf(second), codeOf(second).size()),
        testing::AllOf(testing::HasSubstr("known.cl:4:"), testing::Not(testing::HasSubstr("known.cl:2:"))));
    EXPECT_THAT(symbolize(elf, addressOf(first), other.size()),
                testing::ContainsRegex("other\n[^\n]*known.cl:2:"));
    EXPECT_REFUSED(getDebugInfo(--size, &elf), INVALID_ARGUMENT, "the buffer has");
}

} // namespace
