#include "devices/intel/hardware.h"

#include "os_interface/machine.h"

namespace nadir::intel {

uint64_t Hardware::usableSystemBytes() const {
    const uint64_t ofProcess = os::readSystemMemory().usableBytes;
    return systemRegionBytes != 0 ? std::min(ofProcess, usablePartOf(systemRegionBytes)) : ofProcess;
}

Hardware::Engines Hardware::enginesOf(EngineClass kind, uint32_t tile) const {
    Engines found;
    for (const Engine &engine : engines)
        if (engine.kind == kind && engine.tile == tile)
            found.push_back(&engine);
    return found;
}

std::vector<Hardware::Engines> Hardware::queueGroups(uint32_t tile) const {
    const Engines compute = enginesOf(EngineClass::Compute, tile);
    const Engines copiers = enginesOf(EngineClass::Copy, tile);
    // The first copy engine serves the host's link. The others, where there are any, are a group of their
    // own.
    const auto others = copiers.begin() + (copiers.empty() ? 0 : 1);
    std::vector<Engines> groups{compute.empty() ? enginesOf(EngineClass::Render, tile) : compute,
                                Engines(copiers.begin(), others), Engines(others, copiers.end())};
    std::erase(groups, Engines{});
    return groups;
}

} // namespace nadir::intel
