#include "eu/walker.h"

#include <stdexcept>

namespace nadir::emulator::eu {

std::unique_ptr<Walker> Walker::start(std::span<const std::uint32_t>, const Pipeline &, const Memory &) {
    throw std::runtime_error("COMPUTE_WALKER is not implemented");
}

} // namespace nadir::emulator::eu
