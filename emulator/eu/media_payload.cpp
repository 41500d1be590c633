#include "eu/media_payload.h"

#include "eu/data_port.h"

namespace nadir::emulator::eu {

void writeMediaPayload(Thread &thread, const Launch::Triple &group, std::uint32_t index) {
    const Launch &launch = thread.shared->launch;
    const std::uint64_t scratch =
        launch.scratchStart + std::uint64_t{thread.scratchSlot} * launch.scratchBytes;
    if (scratch + launch.scratchBytes > 1ULL << 32)
        refuse("GPGPU_WALKER: scratch space at {:#x} is out of a thread's reach", scratch);
    // The slot is what the manuals call the FFTID. Kernels find their private memory by it too.
    poke(thread.at(0),
         std::array{0U, group[0], mediaBarrierId << 24,
                    (launch.descriptor[3] & ~31U) | field(launch.pipeline.frontEnd[1], 3, 0),
                    launch.bindingTable, static_cast<std::uint32_t>(scratch) | thread.scratchSlot, group[1],
                    group[2]});

    // Memory has the cross-thread data first, and the registers have it last. What the walker's length leaves
    // out stays junk.
    DataPort &port = thread.shared->port;
    const auto load = [&](std::uint32_t to, std::uint32_t from, std::uint32_t size) {
        if (size != 0 && from + size <= launch.indirectLength)
            port.read(port.plainAddress(launch.payloadAddress() + from), thread.at(to), size);
    };
    load(launch.registerSize, launch.crossThreadBytes + index * launch.perThreadBytes, launch.perThreadBytes);
    load(launch.registerSize + launch.perThreadBytes, 0, launch.crossThreadBytes);
}

} // namespace nadir::emulator::eu
