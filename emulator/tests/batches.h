// What the tests of both kernel drivers need to write batches and submit them.
#pragma once

#include "emulator/control.h"
#include "os_interface/linux/descriptor.h"

#include <gtest/gtest.h>

#include <sys/ioctl.h>
#include <sys/mman.h>

#include <span>

namespace nadir::emulator::tests {

inline constexpr std::uint32_t storeDword = 0x10000002;
inline constexpr std::uint32_t batchEnd = 0x05000000;
/// Polls until the word in memory equals the operand.
inline constexpr std::uint32_t waitForEqual = 0x0e00c003;
inline constexpr std::uint32_t memSet = 0x56c00005;
inline constexpr std::uint32_t bufferSize = 65536;

/// 0, or the errno.
template <class Argument>
int call(const os::Descriptor &node, unsigned long request, Argument &&argument) {
    return ioctl(node.get(), request, &argument) == 0 ? 0 : errno;
}

inline std::uint64_t pointerTo(const void *data) {
    return reinterpret_cast<std::uintptr_t>(data);
}

/// A mapping lasts as long as the test's process.
inline std::span<std::uint32_t> mapWords(int descriptor, std::uint64_t offset) {
    void *words =
        mmap(nullptr, bufferSize, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(offset));
    if (words == MAP_FAILED)
        throw std::runtime_error("cannot map a buffer");
    return {static_cast<std::uint32_t *>(words), bufferSize / 4};
}

inline testing::AssertionResult faultedWith(std::string_view text) {
    const std::string faults = control::Card().faults();
    return testing::AssertionResult(faults.find(text) != std::string::npos) << "the faults are: " << faults;
}

} // namespace nadir::emulator::tests
