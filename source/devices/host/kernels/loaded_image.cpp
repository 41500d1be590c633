#include "devices/host/kernels/loaded_image.h"

#include "devices/host/kernels/imports.h"

#include <cstring>

namespace nadir::host {

LoadedImage::LoadedImage(compiler::HostImage &image, const Resolve &resolve) : memory_(image.totalBytes) {
    using enum compiler::HostRelocation::Target;
    std::memcpy(memory_.data(), image.contents.data(), image.contents.size());
    image.contents = std::string();
    for (const compiler::HostRelocation &relocation : image.relocations) {
        if (relocation.target == Image)
            relocate(relocation, start());
        else if (relocation.target == Function)
            relocate(relocation, reinterpret_cast<uintptr_t>(findImport(relocation.name)));
        else if (relocation.target != Import)
            relocate(relocation, resolve(relocation));
    }
    memory_.makeExecutable(image.executableBytes);
}

uint64_t LoadedImage::wordAt(uint64_t offset) const {
    uint64_t word = 0;
    std::memcpy(&word, memory_.data() + offset, sizeof word);
    return word;
}

void LoadedImage::relocate(const compiler::HostRelocation &relocation, uint64_t address) const {
    address += relocation.addend;
    std::memcpy(memory_.data() + relocation.offset, &address, sizeof address);
}

} // namespace nadir::host
