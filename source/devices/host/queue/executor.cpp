#include "devices/host/queue/executor.h"

#include "common/sync/event_state.h"
#include "devices/host/kernels/launch.h"
#include "devices/host/queue/bulk.h"

#include <cstring>

namespace nadir::host {
namespace {

using backend::Copy, backend::CopyEventTimes, backend::CopyRegion, backend::Fill, backend::EndSpan,
    backend::HostCall, backend::Launch, backend::Marker, backend::ResetEvent, backend::WriteTimestamp;

/// Copies and fills are shared out in pieces of this size: a power of two, as a fill's pattern is.
constexpr size_t pieceBytes = size_t{256} << 10;

uint64_t ticks() {
    return static_cast<uint64_t>(os::rawMonotonicTime().count());
}

class Executor {
public:
    Executor(ThreadPool &pool, std::byte *scratch, const ThreadPool::Rank &rank)
        : pool_(pool), scratch_(scratch), rank_(rank) {}

    void operator()(const Marker &) const {}
    void operator()(const EndSpan &) const {}
    void operator()(const ResetEvent &) const {}
    void operator()(const backend::Measure &measure) const {
        static_cast<backend::FunctionProbe &>(*measure.probe).run();
    }

    void operator()(const HostCall &call) const { call.function(call.data); }

    void operator()(const Copy &copy) const {
        const std::less<const std::byte *> before;
        if (before(copy.to, copy.from + copy.size) && before(copy.from, copy.to + copy.size))
            std::memmove(copy.to, copy.from, copy.size);
        else
            inPieces(copy.size, [&](size_t at, size_t size) {
                copyBytes(copy.to + at, {copy.from + at, size}, storesFor(2 * copy.size));
            });
    }

    void operator()(const CopyRegion &copy) const {
        const size_t height = copy.size[1];
        const uint64_t rows = height * copy.size[2];
        const uint64_t rowsInPiece = std::max<size_t>(1, pieceBytes / copy.size[0]);
        pool_.inParallel((rows + rowsInPiece - 1) / rowsInPiece, 0, scratch_,
                         [&](uint64_t begin, uint64_t end, std::byte *) {
                             for (uint64_t row = begin * rowsInPiece; row < std::min(rows, end * rowsInPiece);
                                  ++row) {
                                 const auto offset = [&](CopyRegion::Pitch pitch) {
                                     return row / height * pitch.slice + row % height * pitch.row;
                                 };
                                 std::memmove(copy.to + offset(copy.toPitch),
                                              copy.from + offset(copy.fromPitch), copy.size[0]);
                             }
                         },
                         rank_);
    }

    void operator()(const backend::CopyImage &) const { backend::failWrongExecutor(); }

    void operator()(const Fill &command) const {
        const std::span pattern(command.pattern);
        inPieces(command.size, [&](size_t at, size_t size) {
            // A piece may start or end inside a long pattern.
            const size_t head = std::min(size, -at % pattern.size());
            std::memcpy(command.to + at, &pattern[at % pattern.size()], head);
            if (head < size)
                fillBytes({command.to + at + head, size - head},
                          pattern.first(std::min(pattern.size(), size - head)), storesFor(command.size));
        });
    }

    void operator()(const Launch &launch) const {
        if (const auto fault = runLaunch(launch, pool_, scratch_, rank_);
            fault != backend::KernelFault::None) {
            backend::logFault(launch, fault);
            throw backend::KernelFailure{backend::describeFault(fault)};
        }
    }

    void operator()(const WriteTimestamp &command) const {
        const uint64_t now = ticks();
        std::memcpy(command.to, &now, sizeof now);
    }

    void operator()(const CopyEventTimes &command) const {
        for (const auto &[event, to] : command.entries)
            if (const auto times = event->times())
                std::memcpy(to, &*times, sizeof *times);
    }

private:
    Stores storesFor(size_t movedBytes) const {
        return movedBytes > pool_.cacheBytes() ? Stores::Streaming : Stores::Cached;
    }

    template <class Body>
    void inPieces(size_t size, const Body &body) const {
        pool_.inParallel((size + pieceBytes - 1) / pieceBytes, 0, scratch_,
                         [&](uint64_t begin, uint64_t end, std::byte *) {
                             body(begin * pieceBytes, std::min(size, end * pieceBytes) - begin * pieceBytes);
                         },
                         rank_);
    }

    ThreadPool &pool_;
    std::byte *scratch_;
    const ThreadPool::Rank &rank_;
};

} // namespace

backend::Timestamps execute(const backend::Operation &operation, bool timed, ThreadPool &pool,
                            std::byte *scratch, const ThreadPool::Rank &rank) {
    const uint64_t start = timed ? ticks() : 0;
    std::visit(Executor(pool, scratch, rank), operation);
    return {start, timed ? ticks() : 0};
}

} // namespace nadir::host
