#include "devices/nvidia/encoder.h"

#include "compiler/ptx_module.h"
#include "devices/nvidia/memory.h"
#include "devices/nvidia/program.h"

#include <cstring>

namespace nadir::nvidia {
namespace {

using namespace backend;

template <class Kind, class... Kinds>
constexpr bool isOneOf = (std::is_same_v<Kind, Kinds> || ...);

const LoadedKernel &kernelOf(const Launch &launch) {
    return *static_cast<const LoadedKernel *>(launch.code);
}

bool isPlain(const void *address) {
    return residenceOf(address) == Residence::Plain;
}

} // namespace

Encoder::~Encoder() {
    const Gpu::Use use(gpu_);
    cuda().destroyStream.attempt(stream_);
}

bool Encoder::needsHost(const Operation &operation) {
    return std::visit(
        []<class Kind>(const Kind &command) {
            // CUDA reads plain memory when it is asked to, and makes the caller wait for a copy within the
            // host.
            if constexpr (isOneOf<Kind, Copy, CopyRegion>) {
                const auto [nearer, farther] =
                    std::minmax({residenceOf(command.to), residenceOf(command.from)});
                return nearer == Residence::Plain || farther != Residence::Device;
            } else if constexpr (isOneOf<Kind, Fill>) {
                return residenceOf(command.to) != Residence::Device;
            } else if constexpr (isOneOf<Kind, Launch>) {
                return command.indirect.groups != nullptr || kernelOf(command).writesText;
            } else {
                return !isOneOf<Kind, Marker, EndSpan>;
            }
        },
        operation);
}

void Encoder::encode(const Operation &operation) {
    std::visit(
        [&]<class Kind>(const Kind &command) {
            if constexpr (isOneOf<Kind, ResetEvent>)
                command.event->reset();
            else if constexpr (isOneOf<Kind, HostCall>)
                command.function(command.data);
            else if constexpr (!isOneOf<Kind, Marker, EndSpan, Measure>)
                put(command);
        },
        operation);
}

void Encoder::put(const Copy &copy) const {
    if (residenceOf(copy.to) != Residence::Device && residenceOf(copy.from) != Residence::Device)
        std::memmove(copy.to, copy.from, copy.size);
    else
        cuda().copy(copy.to, copy.from, copy.size, stream_);
}

void Encoder::put(const CopyRegion &copy) const {
    const auto [width, height, depth] = copy.size;
    // CUDA takes no pitch that is less than the width, or over 2 GiB.
    const auto suits = [&, row = width](size_t pitch) { return pitch >= row && pitch <= INT32_MAX; };
    const bool inRectangles =
        suits(copy.toPitch.row) && suits(copy.fromPitch.row) && !isPlain(copy.to) && !isPlain(copy.from);
    for (size_t slice = 0; slice < depth; ++slice) {
        std::byte *to = copy.to + slice * copy.toPitch.slice;
        const std::byte *from = copy.from + slice * copy.fromPitch.slice;
        const Cuda::Rectangle rectangle{{.address = from, .pitch = copy.fromPitch.row},
                                        {.address = to, .pitch = copy.toPitch.row},
                                        width,
                                        height};
        if (inRectangles)
            cuda().copyRectangle(&rectangle, stream_);
        for (size_t row = 0; row < height && !inRectangles; ++row)
            put(Copy{to + row * copy.toPitch.row, from + row * copy.fromPitch.row, width});
    }
}

void Encoder::put(const Fill &fill) const {
    const std::span pattern(fill.pattern);
    const bool isOnDevice = residenceOf(fill.to) == Residence::Device;
    if (isOnDevice && std::ranges::count(pattern, pattern[0]) == std::ssize(pattern)) {
        cuda().fillBytes(fill.to, static_cast<uint8_t>(pattern[0]), fill.size, stream_);
    } else if (uint32_t word = 0; isOnDevice && pattern.size() == sizeof word &&
                                  reinterpret_cast<uintptr_t>(fill.to) % sizeof word == 0) {
        std::memcpy(&word, pattern.data(), sizeof word);
        cuda().fillWords(fill.to, word, fill.size / sizeof word, stream_);
    } else {
        put(Copy{fill.to, pattern.data(), pattern.size()});
        for (size_t done = pattern.size(); done < fill.size; done *= 2)
            put(Copy{fill.to + done, fill.to, std::min(done, fill.size - done)});
    }
}

void Encoder::put(const Launch &launch) {
    Extent count = launch.groupCount;
    uint32_t launches = UINT32_MAX;
    if (launch.indirect.groups != nullptr)
        gpu_.copyNow(count.data(), launch.indirect.groups, sizeof count);
    if (launch.indirect.launches != nullptr)
        gpu_.copyNow(&launches, launch.indirect.launches, sizeof launches);
    if (launch.indirect.position >= launches || std::ranges::count(count, 0) != 0)
        return;
    const LoadedKernel &kernel = kernelOf(launch);
    if (kernel.writesText && !output_)
        output_.emplace(gpu_, stream_);
    const compiler::PtxLaunch facts{output_ ? output_->address() : 0, launch.globalOffset};
    const std::array<const void *, 2> parameters{&facts, launch.arguments.data()};
    const auto [x, y, z] = launch.groupSize;
    cuda().launch(kernel.handle, count[0], count[1], count[2], x, y, z, launch.localBytes, stream_,
                  parameters.data(), nullptr);
    if (kernel.writesText && output_) {
        cuda().finishStream(stream_);
        output_->drain(stream_);
    }
}

void Encoder::put(const WriteTimestamp &command) const {
    const uint64_t now = gpu_.readClocks().deviceTicks;
    gpu_.copyNow(command.to, &now, sizeof now);
}

void Encoder::put(const CopyEventTimes &command) const {
    for (const auto &[event, to] : command.entries)
        if (const auto times = event->times())
            gpu_.copyNow(to, &*times, sizeof *times);
}

} // namespace nadir::nvidia
