#include "eu/group.h"

#include "eu/code.h"
#include "eu/media_payload.h"

#include <algorithm>

namespace nadir::emulator::eu {
namespace {

/// Neither zeros nor small numbers, so that what relies on them goes wrong.
constexpr std::byte junk{0xcd};

} // namespace

Group::Group(const Shared &shared, std::unique_ptr<Seat> seat)
    : shared_(shared),
      seat_(std::move(seat)),
      threads_(shared.launch.threads),
      localMemory_(shared.launch.localMemoryBytes),
      barriers_(shared.launch.barriers) {}

void Group::dispatch(const Launch::Triple &id) {
    const Launch &launch = shared_.launch;
    id_ = id;
    live_ = launch.threads;
    next_ = 0;
    std::ranges::fill(localMemory_, junk);
    for (Barrier &barrier : barriers_) {
        barrier.producers = 0;
        barrier.consumers.clear();
    }
    for (std::uint32_t index = 0; index < launch.threads; ++index) {
        Thread &thread = threads_[index];
        thread.shared = &shared_;
        thread.group = this;
        thread.ip = launch.kernelStart;
        thread.status = Thread::Status::running;
        thread.active = lowBits(launch.simd) & (index + 1 == launch.threads ? launch.executionMask : ~0U);
        thread.called = thread.active;
        thread.parked = thread.notifications = 0;
        std::fill_n(thread.at(0), launch.registerCount * launch.registerSize, junk);
        std::fill(thread.at(place::accumulators), thread.at(place::state), junk);
        std::fill(thread.at(place::state), thread.at(place::scalar), std::byte{});
        std::fill(thread.at(place::scalar), thread.at(place::end), junk);
        poke(thread.at(place::state + 8), std::array{thread.active, thread.active});
        poke(thread.at(place::control), launch.roundingMode << 4);
        seatThread(thread, index);
        if (launch.isMedia())
            writeMediaPayload(thread, id_, index);
        else
            writePayload(thread, index);
    }
}

void Group::seatThread(Thread &thread, std::uint32_t index) const {
    const Pipeline &pipeline = shared_.launch.pipeline;
    const std::uint32_t subSlice = seat_->subSlice(), eu = seat_->eu(index), slot = seat_->slot(index);
    const std::uint32_t euOfTile = subSlice * pipeline.eusPerSubSlice + eu;
    std::uint32_t state = slot;
    if (pipeline.generation >= Generation::xe2) {
        // Xe3 has two unused bits between the numbers of a sub-slice and its slice.
        const std::uint32_t numbered =
            pipeline.generation == Generation::xe2 ? subSlice : field(subSlice, 3, 0) | (subSlice >> 4 << 6);
        state |= (eu << 4) | (numbered << 8);
        poke(thread.at(place::message), subSlice);
    } else {
        state |= (field(euOfTile, 1, 0) << 4) |
                 (euOfTile >> 2 << (pipeline.generation == Generation::xeHpc ? 8 : 7));
    }
    poke(thread.at(place::state), state);
    // Xe-HPC numbers scratch space as if an EU had 16 threads.
    const std::uint32_t slots = pipeline.generation == Generation::xeHpc ? 16
                                : pipeline.generation >= Generation::xe3 ? 10
                                                                         : 8;
    thread.scratchSlot = euOfTile * slots + slot;
}

void Group::writePayload(Thread &thread, std::uint32_t index) const {
    const Launch &launch = shared_.launch;
    const std::uint32_t scratchSurface = launch.pipeline.frontEnd[1] & ~lowBits(10);
    std::fill_n(thread.at(0), launch.registerSize, std::byte{});
    poke(thread.at(0),
         std::array{launch.indirectStart, id_[0], (launch.threads << 24) | index, launch.descriptor[3] & ~31U,
                    launch.bindingTable, scratchSurface, id_[1], id_[2]});

    const unsigned bytesOfIds = std::max(launch.registerSize, 2 * launch.simd);
    if (launch.generatesLocalIds) {
        // The first two sizes are powers of two.
        const Launch::Triple order = launch.walkedDimensions();
        unsigned shift = 0;
        for (const std::uint32_t dimension : order) {
            const std::uint32_t size = launch.localSize[dimension],
                                mask = dimension == order[2] ? ~0U : size - 1;
            if (bit(launch.emittedLocalIds, dimension))
                for (unsigned lane = 0; lane < launch.simd; ++lane)
                    poke<std::uint16_t>(thread.at(launch.registerSize + dimension * bytesOfIds + 2 * lane),
                                        ((index * launch.simd + lane) >> shift) & mask);
            shift += std::countr_zero(size);
        }
    }
    if (launch.emitsInlineData)
        poke(thread.at(launch.registerSize + std::popcount(launch.emittedLocalIds) * bytesOfIds),
             launch.inlineData);
}

int Group::runTurn() {
    constexpr int stepsOfTurn = 1000;
    for (std::size_t tried = 0; tried < threads_.size(); ++tried) {
        Thread &thread = threads_[next_];
        next_ = next_ + 1 == threads_.size() ? 0 : next_ + 1;
        if (thread.status != Thread::Status::running)
            continue;
        int left = 0;
        try {
            left = thread.run(stepsOfTurn);
        } catch (const std::runtime_error &error) {
            blame(thread, error.what());
        }
        if (thread.status == Thread::Status::ended) {
            --live_;
            for (std::uint32_t id = 0; id < barriers_.size(); ++id)
                openIfComplete(id);
        }
        return stepsOfTurn - left + 1;
    }
    if (const auto alone = std::ranges::find(threads_, Thread::Status::awaitingPartner, &Thread::status);
        alone != threads_.end())
        blame(*alone, "the other thread of its pair will never reach it");
    blame(*std::ranges::find(threads_, Thread::Status::atBarrier, &Thread::status),
          "it waits at a barrier that the rest of its group will never reach");
}

void Group::blame(const Thread &thread, const char *reason) const {
    const Launch &launch = shared_.launch;
    std::string text;
    try {
        text = disassemble(launch.pipeline.generation, shared_.code.encodingAt(thread.ip));
    } catch (const std::runtime_error &) {
        text = "unreadable";
    }
    refuse("thread {} of group ({}, {}, {}), at {:#x} (kernel start{:+}) `{}`: {}", &thread - threads_.data(),
           id_[0], id_[1], id_[2], launch.pipeline.instructionBase + thread.ip,
           std::int64_t{thread.ip} - launch.kernelStart, text, reason);
}

Thread &Group::partnerOf(const Thread &thread) {
    if (bit(shared_.launch.pipeline.frontEnd[3], 6))
        refuse("it needs fused EUs, and CFE_STATE switches fusion off");
    const auto index = static_cast<std::size_t>(&thread - threads_.data()) ^ 1;
    if (index == threads_.size())
        refuse("it needs pairs of threads, and the group has {}", threads_.size());
    return threads_[index];
}

std::byte *Group::localMemory(std::uint64_t offset, std::size_t size) {
    // The compiler sets a high bit, so that no pointer is null.
    offset &= lowBits(24);
    if (offset + size > localMemory_.size())
        refuse("{} bytes at {:#x} are outside the {} bytes of shared local memory", size, offset,
               localMemory_.size());
    return localMemory_.data() + offset;
}

void Group::signalBarrier(Thread &thread, std::uint32_t request) {
    constexpr std::uint32_t producerOnly = 1, consumerOnly = 2;
    const std::uint32_t id = field(request, 7, 0), role = field(request, 15, 14);
    if (id >= barriers_.size())
        refuse("it signals barrier {}, and the interface descriptor allocates {}", id, barriers_.size());
    Barrier &barrier = barriers_[id];
    barrier.request = request;
    if (role != consumerOnly)
        ++barrier.producers;
    if (role != producerOnly)
        barrier.consumers.push_back(&thread);
    openIfComplete(id);
}

void Group::openIfComplete(std::uint32_t id) {
    Barrier &barrier = barriers_[id];
    const bool onlyLive = shared_.launch.pipeline.generation >= Generation::xe2 && bit(barrier.request, 8);
    const std::size_t excused = onlyLive ? threads_.size() - live_ : 0;
    if (barrier.producers + excused < field(barrier.request, 23, 16) ||
        barrier.consumers.size() + excused < field(barrier.request, 31, 24))
        return;
    for (Thread *thread : barrier.consumers) {
        thread->notifications |= 1U << id;
        if (thread->status == Thread::Status::atBarrier)
            thread->status = Thread::Status::running;
    }
    barrier.producers = 0;
    barrier.consumers.clear();
}

} // namespace nadir::emulator::eu
