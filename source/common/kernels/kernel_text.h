// The text that kernels produce, whichever device ran them.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nadir::backend {

/// The most text that one call of printf makes.
inline constexpr uint32_t maxPrintBytes = 4 << 20;

/// A scalar, or one element of a vector.
struct PrintValue {
    enum class Kind : uint8_t { Integer, Real, Pointer };

    /// An integer with zeros above it, a double, or an address.
    uint64_t bits;
    Kind kind;
    /// Of an integer.
    uint8_t bytes;
    /// Of the argument that it is part of.
    uint8_t elements;
};

/// Gives the text at an address that the host cannot read. It stays valid until the next call.
using FindText = std::function<const char *(uint64_t address)>;

/// What OpenCL C's printf writes. Empty if the format is invalid, does not match the values, or makes more
/// than maxPrintBytes.
std::optional<std::string> formatPrint(std::string_view format, std::span<const PrintValue> values,
                                       const FindText &findText = {});

/// Why a kernel has made its launch fail.
enum class KernelFault : uint8_t {
    None,
    WildCall,
    StackOverflow,
    /// This one only stops the launch. The sanitizer prints its report if the launch then succeeds.
    SanitizerReport,
};

/// A sentence that lasts as long as the process.
const char *describeFault(KernelFault fault) noexcept;

struct Launch;
/// Logs that sentence as a warning, with the kernel's name.
void logFault(const Launch &launch, KernelFault fault) noexcept;

struct FailedAssertion {
    const char *expression;
    const char *file;
    const char *function;
    uint64_t line;
    std::array<uint64_t, 3> globalId;
    std::array<uint64_t, 3> localId;
};

/// Writes it to standard error, and aborts the process as `assert` does on the CPU.
[[noreturn]] void abortFor(const FailedAssertion &assertion) noexcept;
/// The same, where the device has worded it.
[[noreturn]] void abortWith(std::string_view message) noexcept;

} // namespace nadir::backend
