#include "devices/intel/gpu.h"

#include "base/error.h"
#include "base/log.h"
#include "base/numbers.h"
#include "devices/intel/queue/channel_group.h"
#include "devices/intel/queue/staging.h"
#include "os_interface/clock.h"
#include "os_interface/machine.h"

#include <immintrin.h>

namespace nadir::intel {
namespace {

using Kind = Placement::Kind;

/// A kernel's address is a 32-bit offset. Profilers take that to be the low half of its virtual address, so
/// the space is aligned to its size.
constexpr size_t instructionSpaceBytes = size_t{4} << 30;

/// Programs allocate and free large buffers in loops, and the kernel clears each new one. So up to one part
/// in `spareShare` of a memory is kept for them, within a limit.
constexpr uint64_t spareShare = 32;
constexpr uint64_t mostSpareBytes = uint64_t{512} << 20;

const Engine &copierOf(const Hardware &hardware, uint32_t tile) {
    const auto blitters = hardware.enginesOf(EngineClass::Copy, tile);
    return *(blitters.empty() ? hardware.queueGroups(tile)[0] : blitters)[0];
}

void clearMemory(Gpu &gpu, Placement placement, std::span<std::byte> bytes) {
    if (placement.kind != Kind::Local) {
        std::ranges::fill(bytes, std::byte{});
        return;
    }
    Channel &channel = gpu.channel(copierOf(gpu.hardware(), placement.tile));
    const std::byte zero{};
    stageTransfer(gpu, channel, {.to = bytes.data(), .width = bytes.size(), .pattern = {&zero, 1}});
    channel.park();
}

} // namespace

template <class Make>
auto Gpu::withRoom(Make make) {
    requireAlive();
    return retryAfterReclaiming(make, [this] { trim(); });
}

class Gpu::TileMemory final : public OwnMemory {
public:
    TileMemory(Gpu &gpu, uint32_t tile) : gpu_(gpu), tile_(tile) {}

    std::shared_ptr<backend::Block> allocate(Use use, size_t size) override {
        if (use == Use::Instructions) {
            const size_t padding = size > backend::Pool::mostPooledBytes ? backend::Pool::prefetchBytes : 0;
            return gpu_.withRoom([&] { return gpu_.instructions_.allocate(size + padding, 0); });
        }
        const Kind kind = use == Use::Exchange  ? Kind::System
                          : use == Use::Scratch ? Kind::Local
                                                : Kind::VisibleLocal;
        return gpu_.allocate(User::Driver, gpu_.placementOf(kind, tile_), size, 0);
    }

    uint64_t instructionBase() const override {
        return reinterpret_cast<uintptr_t>(gpu_.instructionSpace_.get());
    }
    std::span<std::byte> rangeAround(const void *address) const override {
        return gpu_.addresses_.rangeAround(address);
    }

private:
    Gpu &gpu_;
    uint32_t tile_;
};

Gpu::Gpu(const Hardware &hardware, const Settings &settings, AddressMap &addresses,
         std::unique_ptr<Connection> connection)
    : hardware_(hardware),
      facts_(hardware.generation().memory),
      settings_(settings),
      addresses_(addresses),
      connection_(std::move(connection)),
      regions_(hardware.tiles.size() + 1),
      instructionSpace_(reserveAligned(instructionSpaceBytes, instructionSpaceBytes)),
      instructions_({[this](size_t size, size_t, bool) {
          auto buffer = std::make_shared<Buffer>(*this, size, placementOf(Kind::VisibleLocal, 0));
          return PlacedBuffer::create(addresses_, buffer, takeInstructionAddresses(size));
      }}),
      channels_(hardware.engines.size()) {
    // No kernel starts at offset 0, so a null function pointer faults.
    freeInstructionSpace_.give(instructionSpace_.get() + bufferAlignment,
                               instructionSpaceBytes - 2 * bufferAlignment);
    regions_.back().capacity = hardware.usableSystemBytes();
    for (uint32_t tile = 0; tile < hardware.tiles.size(); ++tile) {
        ownMemories_.push_back(std::make_unique<TileMemory>(*this, tile));
        regions_[tile].capacity = hardware.tiles[tile].usableBytes();
        for (const Kind kind : {Kind::System, Kind::Local, Kind::VisibleLocal}) {
            const Placement placement = placementOf(kind, tile);
            const auto allocator = [this, placement](Coherence coherence) {
                return [this, placement, coherence](size_t size, size_t alignment, bool) {
                    auto buffer = std::make_shared<Buffer>(*this, size, placement, coherence);
                    return PlacedBuffer::create(addresses_, buffer, reserveAligned(size, alignment));
                };
            };
            const auto clear = [this, placement](std::span<std::byte> bytes) {
                clearMemory(*this, placement, bytes);
            };
            // The driver polls its own memory while the GPU runs.
            pools_.try_emplace({User::Driver, placement},
                               backend::Pool::Source{allocator(Coherence::TwoWay), clear});
            backend::Pool::Source source{allocator(Coherence::OneWay), clear};
            source.mostSpareBytes = std::clamp<uint64_t>(regionOf(placement).capacity / spareShare,
                                                         source.mostSpareBytes, mostSpareBytes);
            pools_.try_emplace({User::Application, placement}, source);
        }
    }
}

Placement Gpu::placementOf(Kind kind, std::optional<uint32_t> tile) const {
    if (kind == Kind::System || (kind == Kind::VisibleLocal && !hardware_.isDiscrete()))
        return {};
    const auto emptiest = [&] {
        return std::ranges::min_element(regions_.begin(), regions_.end() - 1, {},
                                        [](const Region &region) { return region.used.load(); });
    };
    return {kind, tile ? *tile : static_cast<uint32_t>(emptiest() - regions_.begin())};
}

std::shared_ptr<backend::Block> Gpu::allocate(User user, Placement placement, size_t size, size_t alignment) {
    // More than this fails below anyway, and rounding it up could overflow.
    size = std::min(size, SIZE_MAX / 2);
    return withRoom([&] { return pools_.at({user, placement}).allocate(size, alignment); });
}

std::shared_ptr<backend::Block> Gpu::allocateStateHeap(uint32_t tile, size_t size) {
    if (hardware_.generation().hasBindlessImages())
        return withRoom([&] { return instructions_.allocate(size, Connection::pageBytes); });
    return allocate(User::Driver, placementOf(Kind::VisibleLocal, tile), size, Connection::pageBytes);
}

std::shared_ptr<Buffer> Gpu::createBuffer(Placement placement, size_t size) {
    size = roundUp(std::min(size, SIZE_MAX / 2), Connection::pageBytes);
    return withRoom([&] { return std::make_shared<Buffer>(*this, size, placement); });
}

void Gpu::trim() noexcept {
    for (auto &[key, pool] : pools_)
        pool.trim();
    instructions_.trim();
}

Gpu::Region &Gpu::regionOf(Placement placement) {
    return placement.kind == Kind::System || !hardware_.isDiscrete() ? regions_.back()
                                                                     : regions_[placement.tile];
}

void Gpu::charge(Placement placement, size_t size) {
    Region &region = regionOf(placement);
    uint64_t used = region.used;
    do {
        if (size > region.capacity - used)
            fail(placement.kind == Kind::System ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                                : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "{} bytes do not fit: {} of {} are allocated", size, used, region.capacity);
    } while (!region.used.compare_exchange_weak(used, used + size));
}

void Gpu::refund(Placement placement, size_t size) noexcept {
    regionOf(placement).used -= size;
}

Addresses Gpu::takeInstructionAddresses(size_t size) {
    const size_t room = roundUp(size, bufferAlignment);
    const std::lock_guard lock(mutex_);
    std::byte *taken = freeInstructionSpace_.take(room, bufferAlignment);
    if (taken == nullptr)
        fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
             "modules, images and replayed lists fill the 4 GiB that code and state may take");
    return {taken, [this, room](std::byte *start) {
                os::renewPages(start, room, os::Access::None);
                const std::lock_guard giving(mutex_);
                freeInstructionSpace_.tryToGive(start, room);
            }};
}

Channel &Gpu::channel(const Engine &engine, backend::Priority priority) {
    const std::lock_guard lock(channelsMutex_);
    Channel *granted = openChannel(engine, priority);
    return granted != nullptr ? *granted : *openChannel(engine, backend::Priority::Normal);
}

std::shared_ptr<Channel> Gpu::attachChannel(const Engine &engine, backend::Priority priority) {
    const auto attached = [](Channel &channel) {
        return std::shared_ptr<Channel>(&channel, [](Channel *left) { left->detach(); });
    };
    Channel &usual = channel(engine, priority);
    if (usual.attach())
        return attached(usual);

    const std::lock_guard lock(channelsMutex_);
    const auto suits = [&](const auto &spare) {
        return &spare->engine() == &engine && spare->priority() == usual.priority();
    };
    auto spare = std::ranges::find_if(spareChannels_, suits);
    if (spare == spareChannels_.end()) {
        spareChannels_.reserve(spareChannels_.size() + 1);
        auto created = createChannel(engine, usual.priority());
        if (!created)
            fail(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
                 "the kernel no longer grants the queue's priority");
        // So it never waits either, and one is enough.
        created->stopPolling();
        spare = spareChannels_.insert(spareChannels_.end(), std::move(created));
    }
    (*spare)->attach();
    return attached(**spare);
}

std::unique_ptr<Channel> Gpu::createChannel(const Engine &engine, backend::Priority priority) {
    auto context = connection_->createContext(engine, priority);
    if (!context)
        return nullptr;
    auto created = std::make_unique<Channel>(*this, engine, priority, std::move(context));
    if (const std::lock_guard lock(mutex_); !lost_) {
        openChannels_.push_back(created.get());
        return created;
    }
    failLost();
}

Channel *Gpu::openChannel(const Engine &engine, backend::Priority priority) {
    EngineChannels &channels = channels_[static_cast<size_t>(&engine - hardware_.engines.data())];
    std::unique_ptr<Channel> &channel = channels[static_cast<size_t>(priority)];
    if (channel)
        return channel.get();
    channel = createChannel(engine, priority);
    if (!channel)
        log(LogLevel::Info,
            "the kernel refuses a queue's priority, so it has the normal one; a high priority "
            "takes CAP_SYS_NICE");
    if (const auto &[low, normal, high] = channels; low && normal)
        normal->stopPolling();
    return channel.get();
}

const CopyKernels &Gpu::copyKernels() {
    return copyKernels_.get([&] { return std::make_unique<CopyKernels>(hardware_, ownMemory(), settings_); });
}

const ThreadPreemption &Gpu::threadPreemption() {
    return threadPreemption_.get([&] { return std::make_unique<ThreadPreemption>(*this); });
}

backend::Device::Clocks Gpu::readClocks(const Engine &engine) {
    try {
        if (!refusesClockQuery_)
            return connection_->readClocks(engine);
    } catch (const Error &error) {
        if (error.code() != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
            throw;
        refusesClockQuery_ = true;
    }
    return submitTimestamp(engine.tile);
}

backend::Device::Clocks Gpu::submitTimestamp(uint32_t tile) {
    std::unique_lock lock(channelsMutex_);
    std::unique_ptr<Channel> &channel = clockChannels_.at(tile);
    if (!channel) {
        channel = createChannel(copierOf(hardware_, tile), backend::Priority::Normal);
        channel->stopPolling();
    }
    ChannelGroup group(*this, {channel.get()});
    lock.unlock();

    const auto ticks = ownMemory().allocate(OwnMemory::Use::Exchange, sizeof(uint64_t));
    for (bool isWritten = false; !isWritten;) {
        ChannelGroup::Writer writer(group);
        isWritten = writer.makeRoom();
        if (isWritten)
            group.first().storeTimestamp(ticks->data());
        const backend::FenceValue end = writer.submit();
        group.wait(isWritten ? end : writer.roomAt());
    }
    // Getting a batch started takes longer than seeing it end, so the host's time is the one after it.
    return {os::rawMonotonicTime(), *reinterpret_cast<const uint64_t *>(ticks->data())};
}

void Gpu::flushHostWrites() {
    if (!hardware_.isDiscrete())
        return;
    _mm_sfence();
    if (volatile uint32_t *barrier = connection_->pciBarrier()) {
        *barrier = 0;
        _mm_sfence();
        return;
    }
    // On PCI Express a read does not pass earlier writes.
    const auto &word = flushWord_.get([&] {
        return std::make_unique<std::shared_ptr<backend::Block>>(
            ownMemory().allocate(OwnMemory::Use::Variables, sizeof(uint32_t)));
    });
    _mm_mfence();
    [[maybe_unused]] const uint32_t read = *reinterpret_cast<const volatile uint32_t *>(word->data());
    _mm_lfence();
}

void Gpu::recover() {
    if (!lost_)
        return;
    const std::lock_guard channelsLock(channelsMutex_);
    if (!lost_)
        return;
    try {
        connection_->probe();
    } catch (const Error &) {
        return; // It is gone or wedged.
    }
    lostChannels_.reserve(lostChannels_.size() + openChannels_.size());
    // The kernel ends a context some time after it is told to, so a ring is kept until the next recovery.
    for (const std::unique_ptr<Channel> &channel : lostChannels_)
        channel->releaseCommands();
    const auto retire = [&](auto &channels) {
        for (std::unique_ptr<Channel> &channel : channels) {
            if (channel) {
                channel->releaseLaunchMemory();
                lostChannels_.push_back(std::move(channel));
            }
        }
    };
    std::ranges::for_each(channels_, retire);
    retire(clockChannels_);
    retire(spareChannels_);
    spareChannels_.clear();
    const std::lock_guard lock(mutex_);
    openChannels_.clear();
    ++recoveries_;
    lost_ = false;
}

void Gpu::lose(const char *reason, const Channel *witness) noexcept {
    const std::lock_guard lock(mutex_);
    if (lost_ || (witness != nullptr && witness->isStopped()))
        return;
    lossReason_ = {};
    std::string_view(reason).copy(lossReason_.data(), lossReason_.size() - 1);
    lost_ = true;
    // The application is about to free what the other engines are working on.
    for (Channel *channel : openChannels_)
        channel->stop();
    log(LogLevel::Error, reason);
}

void Gpu::probe() {
    try {
        connection_->probe();
    } catch (const Error &error) {
        if (error.code() == ZE_RESULT_ERROR_DEVICE_LOST)
            lose(error.what());
    }
    requireAlive();
}

void Gpu::failLost() const {
    const std::lock_guard lock(mutex_);
    fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU is lost: {}", lossReason_.data());
}

} // namespace nadir::intel
