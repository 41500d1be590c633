#include "eu/data_port.h"

namespace nadir::emulator::eu {

const Surface &DataPort::boundSurface(std::uint32_t index) {
    constexpr std::uint32_t entries = 240;
    if (index >= entries)
        refuse("the binding table index {} is not emulated", index);
    std::uint32_t offset = 0;
    read(plainAddress(launch_.pipeline.bindingTableBase + launch_.bindingTable + 4ULL * index),
         reinterpret_cast<std::byte *>(&offset), sizeof offset);
    if (offset % 64 != 0)
        refuse("entry {} of the binding table, {:#x}, is not aligned to 64 bytes", index, offset);
    return surface(launch_.pipeline.surfaceStateBase + offset, "binding table", index);
}

const Surface &DataPort::surfaceAt(std::uint32_t offset) {
    return surface(launch_.pipeline.surfaceStateBase + offset, "surface state", offset);
}

const Surface &DataPort::bindlessSurfaceAt(std::uint32_t offset) {
    return surface(launch_.pipeline.bindlessSurfaceBase + offset, "bindless", offset);
}

const Surface &DataPort::surface(std::uint64_t address, const char *heap, std::uint32_t name) {
    if (const auto known = surfaces_.find(address); known != surfaces_.end())
        return known->second;
    constexpr std::uint32_t rawFormat = 0x1ff;
    Surface found{.heap = heap, .name = name};
    const auto &state = found.state;
    memory_.read(plainAddress(address), std::as_writable_bytes(std::span(found.state)));
    found.type = static_cast<Surface::Type>(field(state[0], 31, 29));
    found.base =
        found.type != Surface::Type::null ? plainAddress((std::uint64_t{state[9]} << 32) | state[8]) : 0;
    if (found.type <= Surface::Type::buffer && field(state[0], 26, 18) != rawFormat) {
        found.image.emplace(state, found.base, launch_.pipeline.generation);
    } else if (found.type != Surface::Type::null) {
        if (found.type != Surface::Type::buffer && found.type != Surface::Type::scratch)
            refuse("{} surface {:#x} has type {}, and is neither a buffer nor scratch space", heap, name,
                   field(state[0], 31, 29));
        if (field(state[0], 26, 18) != rawFormat || field(state[0], 13, 12) != 0)
            refuse("{} surface {:#x} is not raw and linear", heap, name);
        if (found.base % 4 != 0)
            refuse("{} surface {:#x} starts at {:#x}, which is not aligned to 4 bytes", heap, name,
                   found.base);
        found.elements = entriesOf(state);
        found.pitch = field(state[3], 17, 0) + 1;
    }
    return surfaces_.emplace(address, found).first->second;
}

} // namespace nadir::emulator::eu
