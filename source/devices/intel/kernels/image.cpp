#include "devices/intel/kernels/image.h"

#include <cstring>
#include <utility>

namespace nadir::intel::kernels {

Image::Image(std::string file, const Facts &facts, const Generation &generation, OwnMemory &memory)
    : file_(std::move(file)), zebin_(file_, facts, generation) {
    if (zebin_.codeBytes != 0) {
        codeBlock_ = memory.allocate(OwnMemory::Use::Instructions, zebin_.codeBytes);
        code_ = codeBlock_->data();
        codeAddress_ = std::bit_cast<uint64_t>(code_) - memory.instructionBase();
    }
    if (zebin_.dataBytes != 0) {
        dataBlock_ = memory.allocate(OwnMemory::Use::Variables, zebin_.dataBytes + Zebin::dataAlignment);
        data_ = std::bit_cast<std::byte *>(
            roundUp(std::bit_cast<uint64_t>(dataBlock_->data()), Zebin::dataAlignment));
    }
    for (const Zebin::Section &section : zebin_.sections) {
        if (section.size == 0)
            continue;
        std::byte *start = locate(section.place);
        std::memcpy(start, section.bytes.data(), section.bytes.size());
        std::memset(start + section.bytes.size(), 0, section.size - section.bytes.size());
    }
    for (const Zebin::Patch &patch : zebin_.patches)
        apply(patch, patch.target ? addressOf(*patch.target) : 0);
    ++revision;
}

void Image::apply(const Zebin::Patch &patch, uint64_t address) const {
    const uint64_t value = (address + patch.addend) >> (patch.part == Zebin::Patch::Part::High ? 32 : 0);
    std::memcpy(locate(patch.at), &value, patch.part == Zebin::Patch::Part::Whole ? 8 : 4);
}

void Image::bind(std::string_view import, uint64_t address) {
    const std::lock_guard lock(mutex_);
    // A variable that started as this address may have been changed since.
    if (std::exchange(bound_[std::string(import)], address) == address)
        return;
    for (const Zebin::Patch &patch : zebin_.patches)
        if (patch.import == import)
            apply(patch, address);
    ++revision;
}

const char *Image::findString(uint64_t address) const {
    for (const Zebin::Section &section : zebin_.sections) {
        const uint64_t offset = address - addressOf(section.place);
        if (!section.place.isCode && offset < section.size) {
            if (offset >= section.bytes.size())
                return "";
            return section.bytes.find('\0', offset) != std::string_view::npos ? &section.bytes[offset]
                                                                              : nullptr;
        }
    }
    return nullptr;
}

} // namespace nadir::intel::kernels
