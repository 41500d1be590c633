#include "devices/intel/queue/channel.h"

#include "base/error.h"
#include "devices/intel/commands/streamer.h"
#include "devices/intel/gpu.h"

#include <immintrin.h>

#include <thread>

namespace nadir::intel {
namespace {

/// The start of the next cache line. Batches start on one.
uint32_t *nextLine(uint32_t *words) {
    constexpr size_t lineBytes = 64;
    return words + (-addressOf(words) % lineBytes / sizeof *words);
}

/// Unlike a wait for a greater value, this survives wrapping.
MiSemaphoreWait semaphoreWhile(const void *word, uint32_t value) {
    return {addressOf(word), MiSemaphoreWait::Compare::NotEqual, value};
}

Placement ringPlacement(const Gpu &gpu, const Engine &engine, bool isLocal) {
    return isLocal ? gpu.placementOf(Placement::Kind::VisibleLocal, engine.tile) : Placement{};
}

} // namespace

template <class Command>
void Channel::emit(const Command &command) {
    intel::emit(batch_, gpu_.hardware().generation().commands, command);
}

Channel::Channel(Gpu &gpu, const Engine &engine, backend::Priority priority, std::unique_ptr<Context> context)
    : gpu_(gpu),
      engine_(engine),
      priority_(priority),
      polls_(gpu.facts().polls && gpu.connection().allowsPolling() && priority != backend::Priority::High),
      fences_(gpu.facts().has(Quirk::FenceAfterDoorbell) && gpu.hardware().isDiscrete()),
      hasWatchdog_(gpu.connection().hasWatchdog()),
      sharedBlock_(gpu.allocate(Gpu::User::Driver, Placement{}, sizeof(Shared), alignof(Shared))),
      doorbellBlock_(
          gpu.allocate(Gpu::User::Driver, ringPlacement(gpu, engine, fences_), sizeof *doorbellWord_, 0)),
      ring_(gpu.allocate(Gpu::User::Driver, ringPlacement(gpu, engine, fences_),
                         segments * segmentWords * sizeof(uint32_t), 0)),
      heap_(engine.kind != EngineClass::Copy ? gpu.allocateStateHeap(engine.tile, Batch::heapBytes)
                                             : nullptr),
      shared_(new(sharedBlock_->data()) Shared),
      doorbellWord_(new(doorbellBlock_->data()) std::atomic<uint32_t>{0}),
      context_(std::move(context)),
      batch_(startOf(0), heap_ ? heap_->data() : nullptr, 0),
      pausedRing_(batch_),
      unsubmitted_(startOf(0)) {
    // Submissions then take no page faults.
    std::fill(startOf(0), startOf(segments), 0);
    if (heap_)
        dispatcher_ = Dispatcher::create(gpu.hardware(), engine.tile, gpu.ownMemory(engine.tile),
                                         addressOf(heap_->data()));
    else
        blitter_ = std::make_unique<Blitter>(gpu.hardware().generation(), gpu.hardware().isDiscrete(),
                                             gpu.ownMemory(engine.tile));
    if (hasWatchdog_)
        timedLaunches_.reserve(size_t{4} * batchLoad);
    if (fences_)
        emit(StateSystemMemFenceAddress{addressOf(shared_->fencePage.data())});
}

uint32_t *Channel::startOf(size_t segment) const {
    return reinterpret_cast<uint32_t *>(ring_->data()) + segment * segmentWords;
}

void Channel::moveTo(uint32_t *words, uint32_t stateOffset) {
    batch_ = Batch(words, heap_ ? heap_->data() : nullptr, stateOffset);
}

uint32_t Channel::loadOf(const backend::Launch &launch) const {
    // So many work-items take about as long as a launch's own cost, so the engine still gets enough to do.
    constexpr uint64_t itemsPerLoad = 256 << 10;
    if (!hasWatchdog_)
        return 0;
    const uint64_t items =
        std::min<uint64_t>(launch.groups(), UINT32_MAX) * backend::countGroups(launch.groupSize);
    return std::max(low(std::min<uint64_t>(items / itemsPerLoad, batchLoad / 2)),
                    launchTimes_.loadOf(LaunchTimes::kernelOf(launch)));
}

void Channel::timeLaunch(const backend::Launch &launch) {
    // Writing a launch must not fail, so the list never grows. Without a watchdog it has no room at all.
    if (isInSubBatch_ || timedLaunches_.size() == timedLaunches_.capacity())
        return;
    timedLaunches_.push_back(LaunchTimes::kernelOf(launch));
    if (openLaunches_++ == 0)
        storeTimestamp(&shared_->times[batches_ % mostBatches].start);
    isTimingStep_ = true;
}

void Channel::learnFromBatch(size_t slot) {
    const auto launches = std::span(timedLaunches_).first(submitted_[slot].launchCount);
    const auto &[start, end] = shared_->times[slot];
    // 32 bits of the clock last for minutes.
    if (!launches.empty())
        launchTimes_.learn(launches, std::chrono::duration<double>(low(end - start)) /
                                         std::max(gpu_.hardware().timestampHz, 1U));
    timedLaunches_.erase(timedLaunches_.begin(), timedLaunches_.begin() + std::ssize(launches));
}

uint64_t Channel::boundLoad() {
    if (load_ - submittedLoad_ >= batchLoad)
        submit();
    for (; finishedBatches_ != batches_; ++finishedBatches_) {
        const Submitted &oldest = submitted_[finishedBatches_ % mostBatches];
        if (!hasFinished(oldest.lastStep)) {
            const bool isFull = batches_ - finishedBatches_ >= mostBatches ||
                                load_ - oldest.earlierLoad >= uint64_t{2} * batchLoad;
            return isFull ? oldest.lastStep : 0;
        }
        learnFromBatch(finishedBatches_ % mostBatches);
    }
    return 0;
}

uint64_t Channel::makeRoom() {
    if (const uint64_t oldest = boundLoad())
        return oldest;
    // With no launch under way, the state that is in the CPU's caches and page tables serves again.
    if (!stepIsOpen_ && hasFinished(lastStep_))
        moveTo(batch_.end(), static_cast<uint32_t>(segment_ * segmentStateBytes));
    // Beyond what was asked for, there stays room to end the step, to send it, and to leave the segment.
    if (batch_.end() + 2 * Batch::mostWords <= startOf(segment_ + 1) &&
        batch_.stateEnd() + Batch::mostStateBytes <= (segment_ + 1) * segmentStateBytes)
        return 0;
    const size_t next = (segment_ + 1) % segments;
    if (!hasFinished(freeAt_[next]))
        return freeAt_[next];
    emit(MiBatchBufferStart{addressOf(startOf(next))});
    moveTo(startOf(next), static_cast<uint32_t>(next * segmentStateBytes));
    stepIsOpen_ = true;
    freeAt_[std::exchange(segment_, next)] = endStep();
    // The engine may have the state that was here in its caches.
    stale_ = true;
    if (polls_)
        submit();
    return 0;
}

void Channel::complete(Dispatcher::Reach reach, std::optional<Dispatcher::Store> store) {
    if (dispatcher_)
        dispatcher_->emitCompletion(batch_, reach, store);
    else
        blitter_->emitCompletion(batch_, store);
    launching_ = false;
    stepIsOpen_ = true;
}

void Channel::awaitLaunch() {
    if (launching_)
        complete(Dispatcher::Reach::Engine, std::nullopt);
}

void Channel::prepare(const backend::Launch &launch) {
    requireAlive();
    if (!hasChosenPreemption_) {
        if (auto preemption = gpu_.threadPreemption().forContext(engine_.tile))
            dispatcher_->enableThreadPreemption(std::move(*preemption));
        hasChosenPreemption_ = true;
    }
    dispatcher_->prepare(launch);
}

Dispatcher::Site Channel::launch(const backend::Launch &launch, LaunchResources *resources,
                                 Dispatcher::Share share) {
    awaitLaunch();
    timeLaunch(launch);
    if (std::exchange(stale_, false))
        dispatcher_->emitAcquire(batch_);
    launching_ = stepIsOpen_ = true;
    load_ += loadOf(launch);
    return dispatcher_->emitLaunch(batch_, launch, resources, share);
}

void Channel::blit(const Transfer &transfer, uint64_t piece) {
    blitter_->emitPiece(batch_, transfer, piece);
    load_ += hasWatchdog_ ? 1 : 0;
    stepIsOpen_ = true;
}

void Channel::store(void *to, uint64_t value) {
    complete(Dispatcher::Reach::System, {{addressOf(to), value}});
}

void Channel::storeTimestamp(void *to) {
    complete(Dispatcher::Reach::Engine, {{addressOf(to), std::nullopt}});
}

void Channel::copyWord(void *to, const void *from) {
    emit(MiCopyMemMem{.destinationMemoryAddress = addressOf(to), .sourceMemoryAddress = addressOf(from)});
    stale_ = stepIsOpen_ = true;
}

void Channel::writeRegister(uint32_t address, uint32_t value) {
    awaitLaunch();
    emit(MiLoadRegisterImm{.registerOffset = address, .dataDword = value});
    stepIsOpen_ = true;
}

void Channel::waitWhile(const void *word, uint32_t value) {
    emit(semaphoreWhile(word, value));
    stale_ = stepIsOpen_ = true;
}

bool Channel::attach() {
    const std::lock_guard lock(mutex_);
    if (std::ranges::any_of(awaited_, [](const auto &step) { return !step.first->hasFinished(step.second); }))
        return false;
    ++queues_;
    return true;
}

bool Channel::waitForStep(const Channel &other, uint64_t step) {
    const uint64_t progress = other.shared_->progress.load(std::memory_order_acquire);
    if (progress < step) {
        // A semaphore compares 32 bits, so it is no use near the point where those wrap.
        constexpr uint32_t margin = 1 << 28;
        if (!mayWait() || high(progress) != high(step + margin))
            return false;
        uint64_t &awaited = awaited_[&other];
        awaited = std::max(awaited, step);
        emit(MiSemaphoreWait{addressOf(&other.shared_->progress), MiSemaphoreWait::Compare::GreaterOrEqual,
                             low(step)});
        stepIsOpen_ = true;
    }
    stale_ = true;
    return true;
}

Channel::SubBatch Channel::createSubBatch(size_t words, size_t stateBytes) {
    const Placement near = gpu_.placementOf(Placement::Kind::VisibleLocal, engine_.tile);
    words += Batch::mostWords;
    stateBytes = std::min(stateBytes + Batch::mostStateBytes, Batch::heapBytes);
    return {
        gpu_.allocate(Gpu::User::Driver, near, words * sizeof(uint32_t) + backend::Pool::prefetchBytes, 0),
        gpu_.allocateStateHeap(engine_.tile, stateBytes), words, stateBytes};
}

void Channel::beginSubBatch(const SubBatch &subBatch) {
    awaitLaunch();
    pausedLoad_ = load_;
    isInSubBatch_ = true;
    pausedRing_ = std::exchange(
        batch_, Batch(reinterpret_cast<uint32_t *>(subBatch.words->data()), subBatch.heap->data(), 0));
    dispatcher_->startOver(addressOf(subBatch.heap->data()));
    stale_ = true;
}

bool Channel::hasRoomIn(const SubBatch &subBatch) const {
    return batch_.end() + Batch::mostWords <=
               reinterpret_cast<uint32_t *>(subBatch.words->data()) + subBatch.wordCount &&
           batch_.stateEnd() + Batch::mostStateBytes <= subBatch.heapBytes;
}

void Channel::endSubBatch() {
    awaitLaunch();
    emit(MiBatchBufferEnd{});
    batch_ = pausedRing_;
    load_ = pausedLoad_;
    isInSubBatch_ = false;
    dispatcher_->startOver(addressOf(heap_->data()));
    stale_ = true;
}

void Channel::call(const SubBatch &subBatch, uint32_t load) {
    load_ += load;
    awaitLaunch();
    // The sub-batch is in local memory, and may have been written a moment ago.
    if (fences_)
        emit(MiMemFence{MiMemFence::Type::Acquire});
    emit(MiBatchBufferStart{.batchBufferStartAddress = addressOf(subBatch.words->data()),
                            .secondLevelBatchBuffer = true});
    dispatcher_->startOver(addressOf(heap_->data()));
    stale_ = stepIsOpen_ = true;
}

uint64_t Channel::endStep() {
    if (stepIsOpen_) {
        if (std::exchange(isTimingStep_, false))
            storeTimestamp(&shared_->times[batches_ % mostBatches].end);
        store(&shared_->progress, ++lastStep_);
        emit(MiUserInterrupt{});
        stepIsOpen_ = false;
    }
    return lastStep_;
}

void Channel::emitDoorbell() {
    const bool stopsPreParser = gpu_.facts().has(Quirk::StopPreParserAtDoorbell);
    if (stopsPreParser)
        emit(MiArbCheck{.preParserDisable = true, .preParserDisableMask = true});
    emit(semaphoreWhile(doorbellWord_, doorbell_ + 1));
    if (fences_)
        emit(MiMemFence{MiMemFence::Type::Acquire});
    // A jump to the next command discards what has been fetched ahead.
    emit(MiBatchBufferStart{addressOf(batch_.end() + MiBatchBufferStart::mostWords)});
    if (stopsPreParser)
        emit(MiArbCheck{.preParserDisable = false, .preParserDisableMask = true});
}

void Channel::emitEnd() {
    emit(MiBatchBufferEnd{});
    moveTo(nextLine(batch_.end()), batch_.stateEnd());
}

void Channel::ringDoorbell() {
    _mm_sfence(); // Write-combined stores are not ordered with others.
    doorbellWord_->store(++doorbell_, std::memory_order_release);
    if (fences_)
        _mm_sfence(); // Otherwise the doorbell could linger in the CPU's buffer.
}

template <class Call>
void Channel::retryWhileOutOfMemory(Call request) {
    // The kernel lacks memory while it moves other processes' out of the way, so that is not final at once.
    using namespace std::chrono_literals;
    for (auto pause = 1ms;; pause *= 2) {
        try {
            request();
            return;
        } catch (const Error &error) {
            // Another thread may have lost the GPU meanwhile, and destroyed the context.
            requireAlive();
            if (error.code() != ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY || pause > 1s) {
                // The ring holds the work of every queue, and cannot go on without this part.
                gpu_.lose(error.what(), this);
                throw;
            }
        }
        gpu_.trim();
        std::this_thread::sleep_for(pause);
    }
}

uint64_t Channel::submit() {
    if (endStep() == lastSubmitted_)
        return lastStep_;
    if (polls_)
        emitDoorbell();
    else
        emitEnd();
    retryWhileOutOfMemory([&] { gpu_.connection().commit(); });
    ringDoorbell();
    if (!std::exchange(atDoorbell_, polls())) {
        retryWhileOutOfMemory([&] { context_->execute(unsubmitted_, lastStep_); });
        submitted_[batches_++ % mostBatches] = {lastStep_, std::exchange(submittedLoad_, load_),
                                                std::exchange(openLaunches_, 0)};
    }
    unsubmitted_ = batch_.end();
    stale_ = true;
    return lastSubmitted_ = lastStep_;
}

void Channel::park() noexcept {
    const std::lock_guard lock(mutex_);
    if (!atDoorbell_ || stopped_ || stepIsOpen_ || !hasFinished(lastStep_))
        return;
    emitEnd();
    ringDoorbell();
    unsubmitted_ = batch_.end();
    atDoorbell_ = false;
}

void Channel::stopPolling() noexcept {
    {
        const std::lock_guard lock(mutex_);
        polls_ = false;
    }
    park();
}

uint64_t Channel::readClock() const {
    return gpu_.readClocks(engine_).deviceTicks;
}

void Channel::sleep(uint64_t step, std::chrono::nanoseconds time) {
    requireAlive();
    try {
        context_->sleep(shared_->progress, step, time);
    } catch (const Error &error) {
        gpu_.lose(error.what(), this);
        gpu_.failLost();
    }
}

void Channel::requireAlive() const {
    if (stopped_ || gpu_.isLost())
        gpu_.failLost();
}

void Channel::releaseLaunchMemory() noexcept {
    const std::lock_guard lock(mutex_);
    dispatcher_.reset();
}

void Channel::releaseCommands() noexcept {
    const std::lock_guard lock(mutex_);
    ring_.reset();
    heap_.reset();
}

} // namespace nadir::intel
