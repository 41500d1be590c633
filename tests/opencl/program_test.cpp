#include "opencl/fixture.h"

#include <fstream>

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class OpenClProgram : public OpenCl {
protected:
    cl::Program compiled(const char *source) const {
        cl::Program program(context, source);
        program.compile();
        return program;
    }

    cl::Program fromBinary(const std::vector<unsigned char> &binary) const {
        return {context, {device}, {binary}};
    }

    /// A program from the binary of another.
    cl::Program reloaded(const cl::Program &program) const {
        return fromBinary(program.getInfo<CL_PROGRAM_BINARIES>().at(0));
    }

    static std::vector<unsigned char> stored(const std::string &name) {
        std::ifstream file(FIXTURES "/" + name, std::ios::binary);
        return {std::istreambuf_iterator<char>(file), {}};
    }

    /// What its kernel "k" writes.
    cl_int resultOf(const cl::Program &program) const {
        const cl::Buffer result = bufferOf({0});
        cl::Kernel kernel(program, "k");
        kernel.setArg(0, result);
        queue.enqueueNDRangeKernel(kernel, {}, {1});
        return contentsOf(result)[0];
    }

    static constexpr const char *caller =
        "int seven(void); kernel void k(global int *to) { *to = 6 * seven(); }";
    static constexpr const char *callee = "int seven(void) { return 7; }";
};

TEST_F(OpenClProgram, GivesTheLinesOfBrokenSource) {
    const cl::Program program(context, "kernel void k() {\n  missing = 1;\n}");
    EXPECT_EQ(codeOf([&] { program.build(); }), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device),
                HasSubstr(":2:3: error: use of undeclared"));
    EXPECT_EQ(codeOf([&] { cl::Kernel(program, "k"); }), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(OpenClProgram, RefusesAMisspeltOptionButNotAnotherCompilersHint) {
    const cl::Program program(context, "kernel void k(global int *to) { *to = 42; }");
    const auto build = [&](const char *options) {
        return clBuildProgram(program(), 0, nullptr, options, nullptr, nullptr);
    };
    EXPECT_EQ(build("-cl-fast-relaxed-mat"), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(build("-w nonsense"), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(clCompileProgram(program(), 0, nullptr, "--unknown", 0, nullptr, nullptr, nullptr, nullptr),
              CL_INVALID_COMPILER_OPTIONS);
    ASSERT_EQ(build("-cl-nv-verbose -O3 -Wall -fno-bin-source -cl-no-signed-zeroes"), CL_SUCCESS);
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("\"-O3\" is ignored"));
    EXPECT_EQ(resultOf(program), 42);
}

TEST_F(OpenClProgram, LinksObjectsAndLibrariesFromTheirBinaries) {
    const cl::Program library = cl::linkProgram({compiled(callee)}, "-create-library");
    const cl::Program linked = reloaded(cl::linkProgram({reloaded(compiled(caller)), reloaded(library)}));
    linked.build();
    EXPECT_EQ(resultOf(linked), 42);
}

TEST_F(OpenClProgram, LinksAnArrayThatIsDeclaredWithoutItsSize) {
    const cl::Program user = compiled("extern constant int table[];"
                                      "kernel void k(global int *to) { *to = table[2] * table[*to + 1]; }");
    EXPECT_EQ(resultOf(cl::linkProgram({user, compiled("constant int table[] = {5, 6, 7};")})), 42);
}

TEST_F(OpenClProgram, DoesNotLinkWhatIsMissingOrDefinedTwice) {
    for (const auto &objects : {std::vector{compiled(caller)}, {compiled(callee), compiled(callee)}}) {
        EXPECT_EQ(codeOf([&] { cl::linkProgram(objects); }), CL_LINK_PROGRAM_FAILURE);
        EXPECT_THAT(takeSentence(), HasSubstr("seven"));
    }
}

TEST_F(OpenClProgram, IncludesHeadersThatArePrograms) {
    const cl::Program header(context, "#define ANSWER 42");
    const cl::Program source(context, "#include \"a/b.h\"\nkernel void k(global int *to) { *to = ANSWER; }");
    const char *name = "a/b.h";
    ASSERT_EQ(clCompileProgram(source(), 0, nullptr, "", 1, &header(), &name, nullptr, nullptr), CL_SUCCESS);
    EXPECT_EQ(resultOf(cl::linkProgram({source})), 42);
}

TEST_F(OpenClProgram, OpensBinariesOfVersion1) {
    const cl::Program executable = fromBinary(stored("executable-1"));
    executable.build();
    EXPECT_EQ(resultOf(executable), 42);
    EXPECT_EQ(resultOf(cl::linkProgram({fromBinary(stored("object-1")), fromBinary(stored("library-1"))})),
              42);
}

TEST_F(OpenClProgram, RefusesADamagedBinary) {
    std::vector<unsigned char> binary = stored("executable-1");
    binary.at(binary.size() / 2) ^= 1;
    EXPECT_EQ(codeOf([&] { fromBinary(binary); }), CL_INVALID_BINARY);
    EXPECT_THAT(takeSentence(), HasSubstr("damaged"));
}

TEST_F(OpenClProgram, DescribesArgumentsAndAttributes) {
    const cl::Kernel kernel =
        kernelOf("__attribute__((vec_type_hint(uint4))) kernel void k(global const uint2 *restrict from) {}",
                 "-cl-kernel-arg-info");
    EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(0), "from");
    EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(0), "uint2*");
    EXPECT_EQ(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(0),
              CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    EXPECT_EQ(kernel.getInfo<CL_KERNEL_ATTRIBUTES>(), "vec_type_hint(uint4)");
}

// It runs only where the device has parts.
using OpenClParts = OpenClProgram;

TEST_F(OpenClParts, AreBuiltForWithTheirParent) {
    const std::array<cl_device_partition_property, 3> byNode{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                             CL_DEVICE_AFFINITY_DOMAIN_NUMA};
    std::vector<cl::Device> devices;
    device.createSubDevices(byNode.data(), &devices);
    devices.push_back(device);
    context = cl::Context(devices);
    const cl::Program program(context, std::string(callee) + caller);
    program.build(device);
    for (const cl::Device &each : devices) {
        EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(each), CL_BUILD_SUCCESS);
        queue = cl::CommandQueue(context, each);
        EXPECT_EQ(resultOf(program), 42);
    }
}

TEST_F(OpenClProgram, DefinesAMacroForEachExtension) {
    std::string source = "kernel void k() {}\n";
    for (const cl_name_version &extension : device.getInfo<CL_DEVICE_EXTENSIONS_WITH_VERSION>())
        source += std::string("#ifndef ") + extension.name + "\n#error\n#endif\n";
    EXPECT_EQ(codeOf([&] { kernelOf(source); }), CL_SUCCESS) << takeSentence();
}

} // namespace
