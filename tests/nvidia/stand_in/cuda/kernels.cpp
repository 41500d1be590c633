#include "kernels.h"

#include "compiler/ptx_module.h"
#include "stream.h"

#include <chrono>
#include <cstring>

namespace stand_in {
namespace {

template <class T>
T readParameter(const Grid &grid, size_t parameter, size_t offset = 0) {
    require(parameter < grid.parameters.size() && offset + sizeof(T) <= grid.parameters[parameter].size(),
            CUDA_ERROR_LAUNCH_FAILED);
    T value{};
    std::memcpy(&value, &grid.parameters[parameter][offset], sizeof value);
    return value;
}

/// What OpenCL C gives a work-item. Those of a launch run one after another, so there are no barriers.
struct WorkItem {
    /// The second parameter holds the arguments, each aligned to its size, or a structure to 16.
    template <class T>
    T argumentAt(size_t byte) const {
        return readParameter<T>(grid, 1, byte);
    }

    /// For a kernel in which no two arguments of under 8 bytes follow each other, and none has more.
    template <class T>
    T argument(size_t index) const {
        return argumentAt<T>(index * 8);
    }

    /// An element of the array to which an argument points.
    template <class T>
    T &element(size_t argumentIndex, size_t index) {
        return memory.writable<T>(argument<CUdeviceptr>(argumentIndex) + index * sizeof(T));
    }

    template <class T>
    T load(size_t argumentIndex, size_t index) {
        return memory.load<T>(argument<CUdeviceptr>(argumentIndex) + index * sizeof(T));
    }

    size_t globalSize(size_t dimension) const {
        return size_t{grid.groupCount[dimension]} * grid.groupSize[dimension];
    }
    size_t globalId(size_t dimension) const { return position[dimension] + offset[dimension]; }
    size_t localId(size_t dimension) const { return position[dimension] % grid.groupSize[dimension]; }
    size_t globalLinearId() const {
        return (position[2] * globalSize(1) + position[1]) * globalSize(0) + position[0];
    }
    size_t localLinearId() const {
        return (localId(2) * grid.groupSize[1] + localId(1)) * grid.groupSize[0] + localId(0);
    }

    const Grid &grid;
    const Extent offset = readParameter<nadir::compiler::PtxLaunch>(grid, 0).globalOffset;
    std::array<size_t, 3> position{};
    GpuView memory;
};

template <void (*run)(WorkItem &)>
void forEachItem(const Grid &grid) {
    WorkItem item{grid};
    auto &[x, y, z] = item.position;
    for (z = 0; z < item.globalSize(2); ++z)
        for (y = 0; y < item.globalSize(1); ++y)
            for (x = 0; x < item.globalSize(0); ++x)
                run(item);
}

/// The driver's own kernel. The GPU's clock is far from the host's, so that a test notices a mix-up.
void stamp(const Grid &grid) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    GpuView().writable<uint64_t>(readParameter<CUdeviceptr>(grid, 0)) = (uint64_t{1} << 50) + now.count();
}

// From tests/blackbox/kernels/basic.cl. Integers are unsigned here, so that they may wrap.

void add(WorkItem &item) {
    item.element<uint32_t>(0, item.globalId(0)) += item.argument<uint32_t>(1);
}

void addPairs(WorkItem &item) {
    item.element<float>(0, 2 * item.globalId(0)) += item.load<float>(0, 2 * item.globalId(0) + 1);
}

void waitForFlag(WorkItem &item) {
    spinUntil([&] { return item.load<int>(0, 0) != 0; });
}

void setFlag(WorkItem &item) {
    std::atomic_ref(item.element<int>(0, 0)).store(1);
}

void positions(WorkItem &item) {
    const auto out = [&](size_t index) -> uint32_t & {
        return item.element<uint32_t>(0, 16 * item.globalLinearId() + index);
    };
    for (size_t d = 0; d < 3; ++d) {
        out(d) = item.globalId(d);
        out(3 + d) = item.localId(d);
        out(6 + d) = item.position[d] / item.grid.groupSize[d];
        out(9 + d) = item.grid.groupSize[d];
        out(12 + d) = item.globalSize(d) + item.grid.groupCount[d];
    }
    out(15) += item.localLinearId() + 1;
}

void fixedSize(WorkItem &item) {
    item.element<uint32_t>(0, item.globalLinearId()) = item.localLinearId();
}

// From tests/blackbox/kernels/busy.cl.

template <uint32_t factor>
void busy(WorkItem &item) {
    uint32_t x = item.globalId(0);
    for (uint32_t i = 0, rounds = item.argument<uint32_t>(1); i < rounds; ++i)
        x = (x ^ x >> 7) * factor + i;
    item.element<uint32_t>(0, item.globalId(0)) = x;
}

// From tests/blackbox/kernels/commands.cl.

void fold(WorkItem &item) {
    auto &value = item.element<uint32_t>(0, item.globalId(0));
    value = value * 31 + item.argument<uint32_t>(1) + item.localId(0);
}

void foldFrom(WorkItem &item) {
    auto &value = item.element<uint32_t>(0, item.globalId(0));
    value = value * 33 + item.argument<uint32_t>(1) + item.load<uint32_t>(2, item.globalId(0));
}

void echo(WorkItem &item) {
    struct Reference {
        CUdeviceptr address;
        uint32_t amount;
    };
    const auto reference = item.argumentAt<Reference>(48);
    const auto optional = item.argumentAt<CUdeviceptr>(64);
    const std::array<uint64_t, 6> values{item.argumentAt<uint8_t>(8),
                                         item.argumentAt<uint16_t>(10),
                                         item.argumentAt<uint64_t>(16),
                                         item.argumentAt<std::array<uint32_t, 4>>(32)[3],
                                         item.memory.load<uint32_t>(reference.address) + reference.amount,
                                         optional != 0 ? item.memory.load<uint32_t>(optional) : 0};
    for (size_t i = 0; i < values.size(); ++i)
        item.element<uint64_t>(0, i) = values[i];
}

/// A local argument is an offset into the group's shared memory.
void sumLocals(WorkItem &item) {
    const auto count = item.argument<uint32_t>(1);
    const uint32_t apart = (item.argument<uint32_t>(3) - item.argument<uint32_t>(2)) / sizeof(uint32_t);
    item.element<uint32_t>(0, 0) = 4 * count - std::min(count, apart);
}

void follow(WorkItem &item) {
    item.element<uint32_t>(0, 0) = item.memory.load<uint32_t>(item.load<CUdeviceptr>(1, 0));
}

// From samples/samples.cl.

void scaleAndAdd(WorkItem &item) {
    const size_t i = item.globalId(0);
    item.element<uint32_t>(0, i) += item.argument<uint32_t>(2) * item.load<uint32_t>(1, i);
}

void collatz(WorkItem &item) {
    uint32_t count = 0;
    for (uint64_t n = item.globalId(0) + 1; n != 1; n = n % 2 != 0 ? 3 * n + 1 : n / 2)
        ++count;
    item.element<uint32_t>(0, item.globalId(0)) = count;
}

} // namespace

KernelBody findKernelBody(std::string_view entry) {
    static constexpr auto known = std::to_array<std::pair<std::string_view, KernelBody>>({
        {"stamp", stamp},
        {"add", forEachItem<add>},
        {"add_pairs", forEachItem<addPairs>},
        {"wait_for_flag", forEachItem<waitForFlag>},
        {"set_flag", forEachItem<setFlag>},
        {"positions", forEachItem<positions>},
        {"fixed_size", forEachItem<fixedSize>},
        {"first", forEachItem<busy<2654435761U>>},
        {"second", forEachItem<busy<2246822519U>>},
        {"fold", forEachItem<fold>},
        {"fold_from", forEachItem<foldFrom>},
        {"echo", forEachItem<echo>},
        {"sum_locals", forEachItem<sumLocals>},
        {"follow", forEachItem<follow>},
        {"scale_and_add", forEachItem<scaleAndAdd>},
        {"collatz", forEachItem<collatz>},
    });
    // The compiler appends an underscore and a hash to a kernel's name.
    const std::string_view name = entry.substr(0, entry.rfind('_'));
    const auto *found = std::ranges::find(known, name, [](const auto &kernel) { return kernel.first; });
    return found != known.end() ? found->second : nullptr;
}

} // namespace stand_in
