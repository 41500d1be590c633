#include "common/kernels/kernel_text.h"

#include <gtest/gtest.h>

#include <bit>

namespace nadir::backend {
namespace {

PrintValue integer(uint64_t bits, uint8_t bytes = 4, uint8_t elements = 1) {
    return {bits, PrintValue::Kind::Integer, bytes, elements};
}

PrintValue real(double value) {
    return {std::bit_cast<uint64_t>(value), PrintValue::Kind::Real, 8, 1};
}

PrintValue string(const char *text) {
    return {reinterpret_cast<uintptr_t>(text), PrintValue::Kind::Pointer, 8, 1};
}

std::optional<std::string> print(std::string_view format, const std::vector<PrintValue> &values) {
    return formatPrint(format, values);
}

TEST(Printf, HeedsFlagsWidthAndPrecision) {
    EXPECT_EQ(print("[%-4d|%+.3i|%04X|%#o]", {integer(7), integer(7), integer(255), integer(8)}),
              "[7   |+007|00FF|010]");
    EXPECT_EQ(print("%.f %8.2e %g %a", {real(2.5), real(1500), real(0.5), real(1)}), "2 1.50e+03 0.5 0x1p+0");
    EXPECT_EQ(
        print("%*d|%.*s|%s", {integer(0xfffffffd), integer(1), integer(2), string("%n%s"), string(nullptr)}),
        "1  |%n|(null)");
    EXPECT_EQ(print("100%% %#v2hhx", {integer(1, 1, 2), integer(255, 1, 2), integer(9)}), "100% 0x1,0xff");
}

TEST(Printf, TakesTheSmallerOfTheStatedAndTheTrueSize) {
    EXPECT_EQ(print("%d %ld %hhd %u %zu", {integer(0xff, 1), integer(UINT32_MAX), integer(0x180),
                                           integer(UINT64_MAX, 8), integer(UINT64_MAX, 8)}),
              "-1 -1 -128 4294967295 18446744073709551615");
}

TEST(Printf, RefusesAFormatThatDoesNotSuitItsValues) {
    for (const char *format : {"%", "%n", "%s", "%f", "%d%d", "%v2hld", "%v", "%.", "%q", "%*d", "%5000000d",
                               "%.99999999999999999999d"})
        EXPECT_EQ(print(format, {integer(1)}), std::nullopt) << format;
    EXPECT_EQ(print("%d", {real(1)}), std::nullopt);
    EXPECT_EQ(print("%3000000d%3000000d", {integer(1), integer(1)}), std::nullopt);
}

} // namespace
} // namespace nadir::backend
