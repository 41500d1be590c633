// The kernels of suite.cl or image_suite.cl, with their inputs and a plain C++ reference for each.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace suite {

using Floats = std::vector<float>;

/// Of 1 or 4 channels of normalized bytes. It is 2D if its depth is 1.
struct Image {
    std::array<uint32_t, 3> size;
    uint32_t channels;
    std::vector<uint8_t> bytes;
};

using Argument = std::variant<Floats, Image, float, int>;

struct Workload {
    std::array<uint32_t, 2> globalSize;
    std::array<uint32_t, 2> groupSize;
    /// The first, if there is one, is the kernel's output.
    std::vector<Argument> arguments;
    /// Takes the output of one launch. Returns what is wrong with it; empty if nothing is.
    std::function<std::string(const Workload &, const Floats &output)> check;

    /// Of so many results, `check` looks at one.
    size_t stride = 1;

    const Floats &input(size_t index) const { return std::get<Floats>(arguments[index]); }
};

/// The small sizes suit an interpreter, and the large ones fill a GPU.
enum class Size : uint8_t { Small, Full, Large };

struct Kernel {
    const char *name;
    Workload (*make)(Size);
    /// Its name in the module.
    const char *function = name;
};

/// Each program links one definition of these.
std::span<const Kernel> kernels();
const char *moduleName();

} // namespace suite
