#pragma once

#include "compiler/host_image.h"
#include "os_interface/memory.h"

#include <functional>

namespace nadir::host {

/// An image of the compiler, in executable memory.
class LoadedImage {
public:
    /// Gives the address for a relocation whose target is a variable or an entry of a table.
    using Resolve = std::function<uint64_t(const compiler::HostRelocation &)>;

    /// It takes the image's contents. Imports wait for relocate().
    LoadedImage(compiler::HostImage &image, const Resolve &resolve);

    uint64_t start() const { return reinterpret_cast<uintptr_t>(memory_.data()); }
    std::byte *data() const { return memory_.data(); }
    uint64_t wordAt(uint64_t offset) const;
    void relocate(const compiler::HostRelocation &relocation, uint64_t address) const;

private:
    os::Pages memory_;
};

} // namespace nadir::host
