#include "language_test.h"

#include <sys/stat.h>

namespace {

using testing::internal::CaptureStdout;
using testing::internal::GetCapturedStdout;

class Output : public LanguageTest {};

TEST_F(Output, PrintsEveryType) {
    const auto result = share<int>(1, 7);
    const auto kernel = zello::createKernel(module("output"), "print_types", result.data(), -3, 2.25F);
    CaptureStdout();
    run(kernel, 1);
    EXPECT_EQ(GetCapturedStdout(), "-3  2.25 text c 0x10000000000 %|1,-2,3,-3|0.5,2.2|253\n");
    EXPECT_EQ(result[0], 0);
}

TEST_F(Output, PrintsADoubleInFull) {
    const auto kernel = zello::createKernel(module("output"), "print_doubles", 1.0 / 3);
    CaptureStdout();
    run(kernel, 1);
    EXPECT_EQ(GetCapturedStdout(), "0.3333333333 1e+300 16777217.0,-0.3\n");
}

TEST_F(Output, IsWholeAndOutWhenTheWaitReturns) {
    const auto kernel = zello::createKernel(module("output"), "print_odd_ids");
    CaptureStdout();
    run(kernel, {20, 1, 1}, {10, 1, 1});
    struct stat written{};
    fstat(STDOUT_FILENO, &written);
    const std::string text = GetCapturedStdout();
    EXPECT_EQ(written.st_size, text.size());

    std::vector<std::string> expected;
    std::vector<std::string> lines;
    for (int id = 1; id < 200; id += 2)
        expected.push_back("item " + std::to_string(id));
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    EXPECT_THAT(lines, testing::UnorderedElementsAreArray(expected));
}

TEST_F(Output, AFormatThatDoesNotSuitItsArgumentsFailsAndSaysSo) {
    const auto result = share<int>(1, 7);
    const auto kernel = zello::createKernel(module("output"), "print_wrongly", result.data());
    testing::internal::CaptureStderr();
    run(kernel, 1);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("%s and %d"));
    // A GPU's kernel has ended when its text is formatted.
    EXPECT_EQ(result[0], isHost() ? -1 : 0);
}

TEST_F(Output, AFailedAssertionSaysWhereAndAborts) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    run(zello::createKernel(module("output"), "assert_not", uint64_t{64}), {32, 1, 1}, {2, 1, 1});
    EXPECT_EXIT(
        run(zello::createKernel(module("output"), "assert_not", uint64_t{37}), {32, 1, 1}, {2, 1, 1}),
        testing::KilledBySignal(SIGABRT),
        R"(source.cpp:12: check: global id: \[37,0,0\], local id: \[5,0,0\] Assertion `i != id` failed)");
}

} // namespace
