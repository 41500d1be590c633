#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace nadir::host {

/// Atomic additions that one thread has yet to make. Those to one address become one, so threads that count
/// into the same few words do not fight over them. Zeroed memory is an empty one.
class DeferredAdds {
public:
    /// What kernels call. Each lane that has a bit adds its value to the word of `bytes` bytes at its
    /// address.
    static void addLanes(DeferredAdds *adds, std::byte *const *addresses, const uint64_t *values,
                         uint64_t lanes, uint32_t bytes) noexcept;

    void flush() noexcept;

private:
    static constexpr size_t capacity = 1024;

    struct Entry {
        /// Null if it is free. One past the word's first byte if the word has 64 bits.
        std::byte *tag;
        uint64_t sum;

        void apply() const noexcept;
    };

    std::array<Entry, capacity> entries_;
    std::array<uint16_t, capacity> taken_;
    size_t count_;
};

} // namespace nadir::host
