#include "devices/intel/kernels/output.h"

#include "base/log.h"
#include "common/kernels/kernel_text.h"

#include <cstdio>
#include <cstring>

namespace nadir::intel {
namespace kernels {
namespace {

using backend::PrintValue;

constexpr uint32_t assertBufferBytes = 64 << 10;

/// Kernels add to `end` to take room, and take it even when there is none.
struct AssertHeader {
    uint32_t size, failed, end;
};

struct Tag {
    PrintValue::Kind kind;
    uint8_t bytes;
    bool isVector = false;
};

/// By the number before each value, from 1.
constexpr auto tags = std::to_array<Tag>({
    {PrintValue::Kind::Integer, 1},
    {PrintValue::Kind::Integer, 2},
    {PrintValue::Kind::Integer, 4},
    {PrintValue::Kind::Real, 4},
    {PrintValue::Kind::Pointer, 8},
    {PrintValue::Kind::Integer, 8},
    {PrintValue::Kind::Pointer, 8},
    {PrintValue::Kind::Real, 8},
    {PrintValue::Kind::Integer, 1, true},
    {PrintValue::Kind::Integer, 2, true},
    {PrintValue::Kind::Integer, 4, true},
    {PrintValue::Kind::Integer, 8, true},
    {PrintValue::Kind::Real, 4, true},
    {PrintValue::Kind::Real, 8, true},
});

/// Each call of printf leaves its format's address, then a tag and a value for each argument.
class Records {
public:
    Records(std::span<const std::byte> bytes, const LinkedProgram &program)
        : rest_(bytes), program_(program) {}

    /// Of all calls, up to one that is not whole.
    std::string format() {
        std::string all;
        while (rest_.size() >= sizeof(uint64_t)) {
            const char *format = program_.findString(take(sizeof(uint64_t)));
            values_.clear();
            if (format == nullptr || !takeValues()) {
                isWhole_ = false;
                break;
            }
            fitValues(format);
            if (const std::optional<std::string> line = backend::formatPrint(format, values_))
                all += *line;
            else
                log(LogLevel::Warning,
                    text("printf: the format {} does not suit its arguments", quote(format)));
        }
        return all;
    }

    bool isWhole() const { return isWhole_; }

private:
    uint64_t peek(size_t size) const {
        uint64_t bits = 0;
        std::memcpy(&bits, rest_.data(), std::min(size, rest_.size()));
        return bits;
    }

    uint64_t take(size_t size) {
        const uint64_t bits = peek(size);
        rest_ = rest_.subspan(std::min(size, rest_.size()));
        return bits;
    }

    bool takeValues() {
        while (rest_.size() >= 4 && peek(4) - 1 < tags.size()) {
            const Tag &tag = tags[take(4) - 1];
            const uint64_t elements = tag.isVector ? take(4) : 1;
            // Narrow elements are packed, and their padding follows them all.
            const size_t room = elements * std::max<size_t>(tag.bytes, 4);
            if (elements > 16 || room > rest_.size())
                return false;
            const std::span next = rest_.subspan(room);
            for (uint64_t i = 0; i < elements; ++i) {
                uint64_t bits = take(tag.bytes);
                if (tag.kind == PrintValue::Kind::Real && tag.bytes == 4)
                    bits = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
                values_.push_back({bits, tag.kind, tag.bytes, static_cast<uint8_t>(elements)});
            }
            rest_ = next;
        }
        return true;
    }

    /// What goes to %s must be the host's copy, and never the GPU's address. An emulated double comes as an
    /// integer (compiler/igc/instructions.cpp).
    void fitValues(std::string_view format) {
        size_t next = 0;
        for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
            const size_t end = format.find_first_not_of("-+ #0123456789.*vhljztL", at + 1);
            if (end == std::string_view::npos)
                return;
            for (; at < end; ++at)
                if (format[at] == '*')
                    ++next;
            if (format[end] == '%' || next >= values_.size())
                continue;
            const size_t count = std::min<size_t>(values_[next].elements, values_.size() - next);
            for (PrintValue &value : std::span(values_).subspan(next, count)) {
                if (format[end] == 's') {
                    const char *copy = program_.findString(value.bits);
                    value.bits = std::bit_cast<uint64_t>(copy != nullptr || value.bits == 0 ? copy : "(?)");
                } else if (std::strchr("aAeEfFgG", format[end]) != nullptr && value.bytes == sizeof(double)) {
                    value.kind = PrintValue::Kind::Real;
                }
            }
            next += count;
        }
    }

    std::span<const std::byte> rest_;
    const LinkedProgram &program_;
    std::vector<PrintValue> values_;
    bool isWhole_ = true;
};

uint64_t startOrNull(const std::shared_ptr<backend::Block> &block) {
    return block ? std::bit_cast<uint64_t>(block->data()) : 0;
}

void print(const std::byte *buffer, const LinkedProgram &program) {
    uint32_t end = 0;
    std::memcpy(&end, buffer, sizeof end);
    if (end <= sizeof end)
        return;
    // One wide read costs less than many narrow ones, where the buffer is across the bus.
    const std::vector bytes(buffer + sizeof end, buffer + std::min(end, printBufferBytes));
    Records records(bytes, program);
    const std::string output = records.format();
    (void)std::fwrite(output.data(), 1, output.size(), stdout);
    (void)std::fflush(stdout);
    if (end > printBufferBytes)
        log(LogLevel::Warning,
            text("printf: some text is lost, as one launch has {} bytes for it", printBufferBytes));
    else if (!records.isWhole())
        log(LogLevel::Warning, "printf: some text is lost, as a format is not one of the module's strings");
}

void checkAssertions(const std::byte *buffer, const LinkedProgram &program) {
    AssertHeader header{};
    std::memcpy(&header, buffer, sizeof header);
    if (header.failed == 0)
        return;
    const uint32_t end = std::clamp<uint32_t>(header.end, sizeof header, assertBufferBytes);
    const std::string messages = Records({buffer + sizeof header, buffer + end}, program).format();
    backend::abortWith(messages.empty() ? "An assertion in a kernel failed.\n" : messages);
}

} // namespace

LaunchBuffers::LaunchBuffers(const backend::Launch &launch, const MemoryFacts &facts, OwnMemory &memory)
    : program_(std::static_pointer_cast<const LinkedProgram>(launch.program)) {
    const Needs &needs = program_->needs(launch.kernel);
    // Kernels take room in both with atomics. Reading local memory is slow, so it serves only where those
    // need it.
    const OwnMemory::Use forText =
        facts.atomicsInSystemMemory ? OwnMemory::Use::Exchange : OwnMemory::Use::Variables;
    if (needs.prints) {
        print_ = memory.allocate(forText, printBufferBytes);
        const uint32_t end = sizeof end;
        std::memcpy(print_->data(), &end, sizeof end);
    }
    if (needs.asserts) {
        assert_ = memory.allocate(forText, assertBufferBytes);
        const AssertHeader header{assertBufferBytes, 0, sizeof header};
        std::memcpy(assert_->data(), &header, sizeof header);
    }
    if (needs.joinsGroups) {
        // A byte for each group. With more than any GPU holds at once, the kernel cannot be using it.
        constexpr uint64_t mostGroups = 1 << 20;
        const auto [x, y, z] = launch.groupCount;
        const size_t size = roundUp(std::min(uint64_t{x} * y * z, mostGroups), 64);
        sync_ = memory.allocate(OwnMemory::Use::Variables, std::max<size_t>(size, 64));
        std::memset(sync_->data(), 0, size);
    }
}

void LaunchBuffers::addTo(Implicit &implicit) const {
    implicit.printBuffer = startOrNull(print_);
    implicit.assertBuffer = startOrNull(assert_);
    implicit.syncBuffer = startOrNull(sync_);
}

void LaunchBuffers::finish() noexcept try {
    if (print_)
        print(print_->data(), *program_);
    if (assert_)
        checkAssertions(assert_->data(), *program_);
} catch (const std::exception &) {
    log(LogLevel::Error, "a kernel's text is lost, for lack of memory");
}

} // namespace kernels

bool needsResources(const backend::Launch &launch) {
    const kernels::Needs &needs = kernels::LinkedProgram::of(launch).needs(launch.kernel);
    return needs.prints || needs.asserts || needs.joinsGroups;
}

std::unique_ptr<LaunchResources> resourcesFor(const backend::Launch &launch, const MemoryFacts &facts,
                                              OwnMemory &memory) {
    return needsResources(launch) ? std::make_unique<kernels::LaunchBuffers>(launch, facts, memory) : nullptr;
}

} // namespace nadir::intel
