#include "devices/intel/kernels/image.h"

#include <cstring>
#include <utility>

namespace nadir::intel::kernels {

Image::Image(std::string file, const Facts &facts, OwnMemory &memory)
    : file_(std::move(file)), zebin_(file_, facts) {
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
        apply(patch, patch.target ? addressOf(*patch.target) : 0, locate(patch.at));
    ++revision;
}

void Image::apply(const Zebin::Patch &patch, uint64_t address, void *to) {
    const uint64_t value = (address + patch.addend) >> (patch.part == Zebin::Patch::Part::High ? 32 : 0);
    std::memcpy(to, &value, patch.part == Zebin::Patch::Part::Whole ? 8 : 4);
}

std::string Image::contentsOf(const Zebin::Section &section) const {
    std::string contents(section.bytes);
    contents.resize(section.size);
    const std::lock_guard lock(mutex_);
    const Zebin::Place end{section.place.isCode, section.place.offset + section.size};
    for (auto patch = std::ranges::lower_bound(zebin_.patches, section.place, {}, &Zebin::Patch::at);
         patch != zebin_.patches.end() && patch->at < end; ++patch) {
        const auto import = bound_.find(patch->import);
        const uint64_t imported = import != bound_.end() ? import->second : 0;
        apply(*patch, patch->target ? addressOf(*patch->target) : imported,
              &contents[patch->at.offset - section.place.offset]);
    }
    return contents;
}

void Image::bind(std::string_view import, uint64_t address) {
    const std::lock_guard lock(mutex_);
    // A variable that started as this address may have been changed since.
    if (std::exchange(bound_[std::string(import)], address) == address)
        return;
    for (const Zebin::Patch &patch : zebin_.patches)
        if (patch.import == import)
            apply(patch, address, locate(patch.at));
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
