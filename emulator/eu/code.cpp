#include "eu/code.h"

#include "eu/bits.h"

namespace nadir::emulator::eu {

/// Keyed by the bits themselves, so it does not matter what else has been at their address.
struct Code::Decoded {
    struct Hash {
        std::size_t operator()(const Encoding &bits) const {
            return bits[0] ^ (bits[1] * 0x9e3779b97f4a7c15);
        }
    };
    std::unordered_map<Encoding, Instruction, Hash> instructions;
};

Code::Code(const Launch &launch, const Memory &memory) : launch_(launch), memory_(memory) {
    constexpr std::size_t mostKept = 500'000;
    thread_local std::array<std::shared_ptr<Decoded>, static_cast<std::size_t>(Generation::xe3) + 1>
        ofGeneration;
    auto &shared = ofGeneration.at(static_cast<std::size_t>(launch.pipeline.generation));
    if (!shared || shared->instructions.size() > mostKept)
        shared = std::make_shared<Decoded>();
    decoded_ = shared;
}

Encoding Code::encodingAt(std::uint32_t ip) const {
    Encoding encoding{};
    const std::uint64_t address = launch_.pipeline.instructionBase + ip;
    memory_.read(address, std::as_writable_bytes(std::span(encoding).first(1)));
    if (!isCompacted(encoding[0]))
        memory_.read(address + 8, std::as_writable_bytes(std::span(encoding).last(1)));
    return encoding;
}

const Instruction &Code::fetch(std::uint32_t ip) {
    pageNumber_ = ip / pageBytes;
    page_ = &pages_[pageNumber_];
    const Instruction *&slot = (*page_)[ip % pageBytes / 8];
    if (slot != nullptr)
        return *slot;
    const Encoding encoding = encodingAt(ip);
    // The hardware fetches ahead, and faults if a kernel ends too near what is not mapped.
    const std::uint32_t fetchedAhead = launch_.pipeline.generation <= Generation::xeHpg ? 512 : 3584;
    if (ip % pageBytes + fetchedAhead >= pageBytes && !pages_.contains(pageNumber_ + 1)) {
        std::array<std::byte, 1> ahead{};
        try {
            memory_.read(launch_.pipeline.instructionBase + ip + fetchedAhead, ahead);
        } catch (const std::runtime_error &error) {
            refuse("instructions are fetched {} bytes ahead: {}", fetchedAhead, error.what());
        }
    }
    auto found = decoded_->instructions.find(encoding);
    if (found == decoded_->instructions.end())
        found = decoded_->instructions.emplace(encoding, decode(launch_.pipeline.generation, encoding)).first;
    launch_.checkRegisters(found->second.registerEnd);
    if (found->second.readsDoubles && !launch_.pipeline.hasDoubles)
        refuse("this GPU has no doubles");
    slot = &found->second;
    return *slot;
}

} // namespace nadir::emulator::eu
