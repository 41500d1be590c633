#include "devices/nvidia/gpu.h"

#include "base/lazy.h"
#include "devices/nvidia/memory/imported_pages.h"
#include "devices/nvidia/queue/polling.h"

namespace nadir::nvidia {
namespace {

constexpr const char *stampPtx = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry stamp(.param .u64 to) {
    .reg .u64 address, now;
    ld.param.u64 address, [to];
    mov.u64 now, %globaltimer;
    st.u64 [address], now;
    ret;
})";

/// The lower its `rank`, the sooner its kernels get a multiprocessor.
Cuda::Stream createStream(int rank) {
    constexpr unsigned nonBlocking = 1;
    Cuda::Stream stream = nullptr;
    cuda().streamCreateWithPriority(&stream, nonBlocking, rank);
    return stream;
}

struct OpenGpus {
    std::shared_mutex gate;
    /// Not the gate, which a kernel may hold for as long as it runs.
    std::mutex listing;
    std::vector<Gpu *> all;
};

} // namespace

int attributeOf(int device, Cuda::DeviceAttribute fact) {
    int value = 0;
    cuda().deviceGetAttribute(&value, fact, device);
    return value;
}

Gpu::Use::~Use() {
    if (Cuda::Context popped = nullptr; isPushed_)
        cuda().ctxPopCurrent.attempt(&popped);
}

Gpu::Gpu(int device) : device_(device) {
    const RelaxedCaptureMode captureMode;
    cuda().devicePrimaryCtxRetain(&context_, device);
    const Use use(*this);
    constexpr int firstRank = -100; // CUDA takes the nearest that it has.
    chores_ = createStream(firstRank);
    Cuda::Module module = nullptr;
    cuda().moduleLoadDataEx(&module, stampPtx, 0, nullptr, nullptr);
    cuda().moduleGetFunction(&stamp_, module, "stamp");
    auto &open = perProcess<OpenGpus>();
    const std::lock_guard lock(open.listing);
    open.all.push_back(this);
}

Cuda::Stream Gpu::openStream(backend::Priority priority) {
    // CUDA's default is its lowest priority, so normal queues start one above it.
    const int rank = -static_cast<int>(priority);
    const std::lock_guard lock(streamsMutex_);
    streams_.reserve(streams_.size() + 1);
    return streams_.emplace_back(createStream(rank));
}

void Gpu::closeStream(Cuda::Stream stream) noexcept {
    const std::lock_guard lock(streamsMutex_);
    std::erase(streams_, stream);
    cuda().streamDestroy.attempt(stream);
}

bool Gpu::areQueuesIdle() noexcept {
    const Use use(*this);
    const std::lock_guard lock(streamsMutex_);
    return std::ranges::none_of(
        streams_, [](Cuda::Stream stream) { return cuda().streamQuery.attempt(stream) == Cuda::notReady; });
}

void Gpu::checkHealth() const {
    const Use use(*this);
    isIdle(chores_);
}

backend::Device::Clocks Gpu::readClocks() {
    const Use use(*this);
    const auto memory = own_.allocateOnHost(sizeof(uint64_t));
    auto *ticks = reinterpret_cast<uint64_t *>(memory->data());
    // The GPU reads its clock at some time during the round trip, so a slow one is repeated.
    constexpr auto quick = std::chrono::microseconds(100);
    constexpr int mostTrips = 3;
    backend::Device::Clocks best{};
    auto shortest = std::chrono::nanoseconds::max();
    for (int trips = 0; trips < mostTrips && shortest > quick; ++trips) {
        const auto before = os::rawMonotonicTime();
        stamp(ticks, chores_);
        cuda().streamSynchronize(chores_);
        if (const auto taken = os::rawMonotonicTime() - before; taken < shortest) {
            shortest = taken;
            best = {before + taken / 2, *ticks};
        }
    }
    return best;
}

void Gpu::dispose(std::function<void()> release, size_t bytes) noexcept {
    janitor_.add(
        [this, release = std::move(release)] {
            const Use use(*this);
            release();
        },
        bytes);
}

std::shared_lock<std::shared_mutex> Gpu::admitWork() {
    return std::shared_lock(perProcess<OpenGpus>().gate);
}

std::unique_lock<std::shared_mutex> Gpu::pauseSubmission() {
    return std::unique_lock(perProcess<OpenGpus>().gate);
}

std::unique_lock<std::shared_mutex> Gpu::stopAll() {
    auto &open = perProcess<OpenGpus>();
    auto lock = pauseSubmission();
    const std::lock_guard listing(open.listing);
    for (Gpu *gpu : open.all) {
        // cuCtxSynchronize would invalidate the application's stream captures.
        pollUntil([&](os::Deadline) { return gpu->areQueuesIdle(); }, os::never);
        gpu->checkHealth();
    }
    return lock;
}

void Gpu::copyNow(void *to, const void *from, size_t bytes) const {
    const ImportedPages &imported = ImportedPages::get();
    auto *const target = static_cast<std::byte *>(to);
    const auto *const source = static_cast<const std::byte *>(from);
    for (size_t done = 0, piece = 0; done < bytes; done += piece) {
        piece = imported.pieceAt(target + done, imported.pieceAt(source + done, bytes - done));
        cuda().memcpyAsync(target + done, source + done, piece, chores_);
    }
    cuda().streamSynchronize(chores_);
}

void Gpu::clearNow(void *start, size_t bytes) const {
    cuda().memsetD8Async(start, 0, bytes, chores_);
    cuda().streamSynchronize(chores_);
}

void Gpu::stamp(uint64_t *to, Cuda::Stream stream) const {
    const void *const parameter = &to;
    cuda().launchKernel(stamp_, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr);
}

} // namespace nadir::nvidia
