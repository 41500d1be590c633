// Fetches the instructions of one walker. Each is read from memory once, and decoded once for all walkers.
#pragma once

#include "eu/instruction.h"
#include "eu/launch.h"

#include <memory>
#include <unordered_map>

namespace nadir::emulator::eu {

class Code {
public:
    Code(const Launch &launch, const Memory &memory);

    /// `ip` counts from the instruction base.
    const Instruction &at(std::uint32_t ip) {
        if (ip / pageBytes == pageNumber_)
            if (const Instruction *known = (*page_)[ip % pageBytes / 8])
                return *known;
        return fetch(ip);
    }
    Encoding encodingAt(std::uint32_t ip) const;

private:
    static constexpr std::uint32_t pageBytes = 4096;
    using Page = std::array<const Instruction *, pageBytes / 8>;
    struct Decoded;

    const Instruction &fetch(std::uint32_t ip);

    const Launch &launch_;
    const Memory &memory_;
    std::shared_ptr<Decoded> decoded_;
    std::unordered_map<std::uint32_t, Page> pages_;
    std::uint32_t pageNumber_ = ~0U;
    Page *page_ = nullptr;
};

} // namespace nadir::emulator::eu
