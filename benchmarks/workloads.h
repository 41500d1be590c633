// The kernels of one suite, with their inputs and a plain C++ reference for each.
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
using Doubles = std::vector<double>;
using Integers = std::vector<int>;
using Bytes = std::vector<uint8_t>;
/// A kernel's output, whatever its type.
using Results = std::vector<double>;

/// Of 1 or 4 channels of normalized bytes. It is 2D if its depth is 1.
struct Image {
    std::array<uint32_t, 3> size;
    uint32_t channels;
    std::vector<uint8_t> bytes;
};

using Argument = std::variant<Floats, Doubles, Integers, Bytes, Image, float, int>;

struct Workload;
/// Takes the output of one launch. Returns what is wrong with it; empty if nothing is.
using Check = std::function<std::string(const Workload &, const Results &output)>;

struct Workload {
    std::array<uint32_t, 2> globalSize;
    std::array<uint32_t, 2> groupSize;
    /// The first, if there is one, is the kernel's output.
    std::vector<Argument> arguments;
    Check check;

    /// Of so many results, `check` looks at one.
    size_t stride = 1;

    template <class Element = float>
    const std::vector<Element> &input(size_t index) const {
        return std::get<std::vector<Element>>(arguments[index]);
    }
};

/// The small sizes fit the caches and suit an interpreter, and the large ones fill a GPU.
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
