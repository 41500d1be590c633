#include "devices/nvidia/queue/command_stream.h"

#include "base/overloaded.h"
#include "common/sync/event_state.h"
#include "devices/nvidia/images/copies.h"
#include "devices/nvidia/memory/residence.h"
#include "devices/nvidia/queue/operations.h"
#include "devices/nvidia/queue/polling.h"

namespace nadir::nvidia {
namespace {

using namespace backend;

bool suitsStamp(const void *to) {
    return reinterpret_cast<uintptr_t>(to) % sizeof(uint64_t) == 0 &&
           residenceOf(to, sizeof(uint64_t)) != Residence::Plain;
}

/// Of `size` bytes, how many CUDA takes at once: it does not go on from one mapping into another.
size_t pieceAt(const void *start, size_t size) {
    const size_t rest = Mappings::get().restAt(start);
    return rest != 0 ? std::min(rest, size) : ImportedPages::get().pieceAt(start, size);
}

/// From the first byte of one side of a box to its last.
size_t spanOf(CopyRegion::Pitch pitch, const Extent &size) {
    return std::ranges::count(size, 0U) != 0
               ? 0
               : (size[2] - 1) * pitch.slice + (size[1] - 1) * pitch.row + size[0];
}

/// CUDA reads plain memory when it is asked to, and makes the caller wait for a copy within the host.
bool copiesByItself(const void *to, size_t toBytes, const void *from, size_t fromBytes) {
    const auto [nearer, farther] = std::minmax({residenceOf(to, toBytes), residenceOf(from, fromBytes)});
    return nearer != Residence::Plain && farther > Residence::Pinned;
}

/// Whether CUDA takes it as one side of a box.
bool suitsBox(const void *start, CopyRegion::Pitch pitch, const Extent &size) {
    return residenceOf(start) != Residence::Virtual && pitch.row >= size[0] && pitch.row <= INT32_MAX;
}

Extent bytesOf(const CopyImage &copy) {
    return {copy.size[0] * copy.texelBytes, copy.size[1], copy.size[2]};
}

/// Nothing unless one call of CUDA's makes the copy.
std::optional<Cuda::Memcpy3D> singleCallFor(const CopyImage &copy) {
    for (const CopyImage::Side *side : {&copy.to, &copy.from})
        if (const size_t span = spanOf(side->pitch, bytesOf(copy));
            side->data != nullptr && pieceAt(side->data, span) != span)
            return std::nullopt;
    return boxOf(copy);
}

bool copiesByItself(const CopyImage &copy) {
    for (const CopyImage::Side *side : {&copy.to, &copy.from})
        if (side->data != nullptr &&
            residenceOf(side->data, spanOf(side->pitch, bytesOf(copy))) == Residence::Plain)
            return false;
    return singleCallFor(copy).has_value();
}

} // namespace

CommandStream::~CommandStream() {
    const Gpu::Use use(gpu_);
    gpu_.closeStream(stream_);
}

Executor CommandStream::executorOf(const Operation &operation) {
    const auto deviceIf = [](bool onDevice) { return onDevice ? Executor::Device : Executor::AnyThread; };
    return std::visit(Overloaded{
                          [&](const Copy &copy) {
                              return deviceIf(copiesByItself(copy.to, copy.size, copy.from, copy.size));
                          },
                          [&](const CopyRegion &copy) {
                              return deviceIf(copiesByItself(copy.to, spanOf(copy.toPitch, copy.size),
                                                             copy.from, spanOf(copy.fromPitch, copy.size)));
                          },
                          [&](const Fill &fill) { return deviceIf(!isForCpu(fill.to)); },
                          [&](const Launch &launch) {
                              return deviceIf(!launch.isIndirect() && !kernelOf(launch).hasOutput);
                          },
                          [&](const WriteTimestamp &write) { return deviceIf(suitsStamp(write.to)); },
                          [](const OneOf<CopyEventTimes, Measure> auto &) { return Executor::AnyThread; },
                          [](const HostCall &) { return Executor::QueueThread; },
                          [&](const CopyImage &copy) { return deviceIf(copiesByItself(copy)); },
                          [](const OneOf<Marker, EndSpan, ResetEvent> auto &) { return Executor::Device; },
                      },
                      operation);
}

bool CommandStream::hasWork(const Operation &operation) {
    return std::visit([]<class Kind>(const Kind &) { return !OneOf<Kind, Marker, EndSpan, ResetEvent>; },
                      operation);
}

void CommandStream::prepare(const Launch &launch) {
    if (kernelOf(launch).hasOutput && !output_) {
        const Gpu::Use use(gpu_);
        output_ = std::make_unique<KernelOutput>(gpu_, stream_);
    }
    if (launch.cooperative && !arrivals_)
        arrivals_ = gpu_.own().allocateOnDevice(sizeof(uint64_t));
}

void CommandStream::issue(const Operation &operation) {
    std::visit(Overloaded{
                   [&](const OneOf<Copy, CopyRegion, CopyImage, Fill, Launch, WriteTimestamp,
                                   CopyEventTimes> auto &work) {
                       const auto admitted = Gpu::admitWork();
                       put(work);
                   },
                   [](const HostCall &call) { call.function(call.data); },
                   [](const Measure &measure) { static_cast<const FunctionProbe &>(*measure.probe).run(); },
                   [](const OneOf<Marker, EndSpan, ResetEvent> auto &) {},
               },
               operation);
}

void CommandStream::put(const Copy &copy) const {
    if (isForCpu(copy.to) && isForCpu(copy.from)) {
        std::memmove(copy.to, copy.from, copy.size);
        return;
    }
    for (size_t done = 0, piece = 0; done < copy.size; done += piece) {
        piece = pieceAt(copy.to + done, pieceAt(copy.from + done, copy.size - done));
        cuda().memcpyAsync(copy.to + done, copy.from + done, piece, stream_);
    }
}

void CommandStream::put(const CopyRegion &copy) const {
    const auto [width, height, depth] = copy.size;
    if (width == 0 || height == 0 || depth == 0)
        return;
    // A box that crosses the edge of imported pages is halved until only single rows do.
    const auto crossesEdge = [&](const void *start, CopyRegion::Pitch pitch) {
        const size_t span = spanOf(pitch, copy.size);
        return ImportedPages::get().pieceAt(start, span) != span;
    };
    if (crossesEdge(copy.to, copy.toPitch) || crossesEdge(copy.from, copy.fromPitch)) {
        if (height == 1 && depth == 1) {
            put(Copy{copy.to, copy.from, width});
            return;
        }
        const size_t axis = depth > 1 ? 2 : 1;
        CopyRegion front = copy, back = copy;
        front.size[axis] /= 2;
        back.size[axis] -= front.size[axis];
        back.to += front.size[axis] * (depth > 1 ? copy.toPitch.slice : copy.toPitch.row);
        back.from += front.size[axis] * (depth > 1 ? copy.fromPitch.slice : copy.fromPitch.row);
        put(front);
        put(back);
        return;
    }
    const bool inBoxes = suitsBox(copy.to, copy.toPitch, copy.size) &&
                         suitsBox(copy.from, copy.fromPitch, copy.size) &&
                         !(isForCpu(copy.to) && isForCpu(copy.from));
    // CUDA counts a slice in rows.
    const auto rowsOf = [least = height](CopyRegion::Pitch pitch) {
        return pitch.slice % pitch.row == 0 && pitch.slice / pitch.row >= least ? pitch.slice / pitch.row : 0;
    };
    const bool inOneBox = inBoxes && rowsOf(copy.toPitch) != 0 && rowsOf(copy.fromPitch) != 0;
    for (size_t slice = 0; slice < depth; slice += inOneBox ? depth : 1) {
        std::byte *to = copy.to + slice * copy.toPitch.slice;
        const std::byte *from = copy.from + slice * copy.fromPitch.slice;
        const Cuda::Memcpy3D box{
            {.address = from,
             .pitch = copy.fromPitch.row,
             .rows = inOneBox ? rowsOf(copy.fromPitch) : height},
            {.address = to, .pitch = copy.toPitch.row, .rows = inOneBox ? rowsOf(copy.toPitch) : height},
            width,
            height,
            inOneBox ? depth : 1};
        if (inBoxes)
            cuda().memcpy3DAsync(&box, stream_);
        for (size_t row = 0; row < height && !inBoxes; ++row)
            put(Copy{to + row * copy.toPitch.row, from + row * copy.fromPitch.row, width});
    }
}

void CommandStream::put(const CopyImage &copy) const {
    if (const auto box = singleCallFor(copy)) {
        cuda().memcpy3DAsync(&*box, stream_);
        return;
    }
    // Device memory without gaps suits either side.
    const Extent bytes = bytesOf(copy);
    const Pitch pitch{bytes[0], size_t{bytes[0]} * bytes[1]};
    const auto staging = gpu_.own().allocateOnDevice(pitch.slice * bytes[2]);
    const CopyImage::Side between{staging->data(), pitch};
    const auto step = [&](const CopyImage::Side &to, const CopyImage::Side &from) {
        if (to.data != nullptr && from.data != nullptr)
            put(CopyRegion{to.data, to.pitch, from.data, from.pitch, bytes});
        else if (const auto box = boxOf({to, from, copy.size, copy.texelBytes}))
            cuda().memcpy3DAsync(&*box, stream_);
        awaitIdle(stream_);
    };
    step(between, copy.from);
    step(copy.to, between);
}

void CommandStream::put(const Fill &fill) const {
    if (fill.size == 0)
        return;
    const auto filling = isForCpu(fill.to) ? std::nullopt : memsetParamsFor(fill);
    if (!filling) {
        put(Copy{fill.to, fill.pattern.data(), fill.pattern.size()});
        for (size_t done = fill.pattern.size(); done < fill.size; done *= 2)
            put(Copy{fill.to + done, fill.to, std::min(done, fill.size - done)});
        return;
    }
    for (size_t done = 0, piece = 0; done < fill.size; done += piece) {
        piece = pieceAt(fill.to + done, fill.size - done);
        if (filling->valueBytes == 1)
            cuda().memsetD8Async(fill.to + done, static_cast<uint8_t>(filling->value), piece, stream_);
        else if (filling->valueBytes == 2)
            cuda().memsetD16Async(fill.to + done, static_cast<uint16_t>(filling->value), piece / 2, stream_);
        else
            cuda().memsetD32Async(fill.to + done, filling->value, piece / 4, stream_);
    }
}

void CommandStream::put(const Launch &launch) {
    KernelCall kernel(launch);
    Cuda::KernelNodeParams &call = kernel.call;
    uint32_t launches = UINT32_MAX;
    if (launch.indirect.groups != nullptr)
        gpu_.copyNow(call.groups.data(), launch.indirect.groups, sizeof call.groups);
    if (launch.indirect.launches != nullptr)
        gpu_.copyNow(&launches, launch.indirect.launches, sizeof launches);
    if (launch.indirect.position >= launches || kernel.isEmpty())
        return;
    const KernelOutput *output = kernelOf(launch).hasOutput ? output_.get() : nullptr;
    if (output != nullptr)
        kernel.facts.output = output->address();
    const auto [x, y, z] = call.groupSize;
    if (launch.cooperative) {
        kernel.facts.arrivals = reinterpret_cast<uintptr_t>(arrivals_->data());
        cuda().memsetD8Async(arrivals_->data(), 0, sizeof(uint64_t), stream_);
        cuda().launchCooperativeKernel(call.kernel, call.groups[0], call.groups[1], call.groups[2], x, y, z,
                                       call.sharedBytes, stream_, call.parameters);
    } else {
        cuda().launchKernel(call.kernel, call.groups[0], call.groups[1], call.groups[2], x, y, z,
                            call.sharedBytes, stream_, call.parameters, nullptr);
    }
    if (output != nullptr) {
        awaitIdle(stream_);
        if (const auto fault = output->drain(stream_); fault != backend::KernelFault::None) {
            backend::logFault(launch, fault);
            throw KernelFailure{backend::describeFault(fault)};
        }
    }
}

void CommandStream::put(const WriteTimestamp &command) const {
    if (suitsStamp(command.to)) {
        gpu_.stamp(reinterpret_cast<uint64_t *>(command.to), stream_);
        return;
    }
    const uint64_t now = gpu_.readClocks().deviceTicks;
    gpu_.copyNow(command.to, &now, sizeof now);
}

void CommandStream::put(const CopyEventTimes &command) const {
    for (const auto &[event, to] : command.entries)
        if (const auto times = event->times())
            gpu_.copyNow(to, &*times, sizeof *times);
}

} // namespace nadir::nvidia
