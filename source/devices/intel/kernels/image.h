#pragma once

#include "devices/intel/kernels/zebin.h"
#include "devices/intel/memory/own_memory.h"

#include <atomic>
#include <bit>
#include <mutex>

namespace nadir::intel::kernels {

/// A zebin in the GPU's memory. Any thread may call anything.
class Image {
public:
    /// Throws INVALID_NATIVE_BINARY, or what the memory does.
    Image(std::string file, const Facts &facts, OwnMemory &memory);

    const std::string &file() const { return file_; }
    const Zebin &zebin() const { return zebin_; }

    /// As code sees it. That of code is its distance from the instruction base.
    uint64_t addressOf(Zebin::Place place) const {
        return (place.isCode ? codeAddress_ : std::bit_cast<uint64_t>(data_)) + place.offset;
    }

    /// As the GPU's page tables have it.
    uint64_t virtualAddressOf(Zebin::Place place) const { return std::bit_cast<uint64_t>(locate(place)); }

    /// What the GPU has there, worked out again from the file, as reading the GPU's copy is slow.
    std::string contentsOf(const Zebin::Section &section) const;

    /// Gives an import its address, wherever code or data names it.
    void bind(std::string_view import, uint64_t address);

    /// From the file, as reading the GPU's copy is slow. Null if no string starts there.
    const char *findString(uint64_t address) const;

    /// It rises whenever any image's instructions have been written.
    static uint64_t codeRevision() { return revision.load(std::memory_order_acquire); }

private:
    std::byte *locate(Zebin::Place place) const { return (place.isCode ? code_ : data_) + place.offset; }
    static void apply(const Zebin::Patch &patch, uint64_t address, void *to);

    static inline std::atomic<uint64_t> revision{0};

    const std::string file_;
    const Zebin zebin_;
    std::shared_ptr<backend::Block> codeBlock_, dataBlock_;
    std::byte *code_ = nullptr;
    std::byte *data_ = nullptr;
    uint64_t codeAddress_ = 0;
    mutable std::mutex mutex_;
    std::map<std::string, uint64_t, std::less<>> bound_;
};

} // namespace nadir::intel::kernels
