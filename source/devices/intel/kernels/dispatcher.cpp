#include "devices/intel/kernels/dispatcher.h"

#include "devices/intel/commands/media.h"
#include "devices/intel/commands/pipeline.h"
#include "devices/intel/commands/streamer.h"
#include "devices/intel/kernels/indirect_counts.h"
#include "devices/intel/kernels/output.h"
#include "devices/intel/kernels/surfaces.h"
#include "devices/intel/kernels/walker.h"

#include <cstring>
#include <utility>

namespace nadir::intel {
namespace kernels {
namespace {

constexpr uint64_t pageBytes = 4096;

uint64_t firstPageOf(const backend::Block &block) {
    return roundUp(addressOf(block.data()), pageBytes);
}

/// Room for every thread of the tile. The context's launches run one at a time, so they all share it.
class ThreadMemory {
public:
    explicit ThreadMemory(uint32_t slots) : slots_(slots) {}

    void reserve(OwnMemory &memory, uint32_t slotBytes) {
        if (slotBytes <= slotBytes_)
            return;
        // Earlier launches may still be using the smaller blocks. Growing by half bounds what those waste.
        const uint32_t grown = std::max(slotBytes, slotBytes_ + slotBytes_ / 2);
        blocks_.push_back(memory.allocate(OwnMemory::Use::Scratch, uint64_t{grown} * slots_ + pageBytes));
        slotBytes_ = grown;
    }

    uint32_t slots() const { return slots_; }
    uint32_t slotBytes() const { return slotBytes_; }
    uint64_t address() const { return blocks_.empty() ? 0 : firstPageOf(*blocks_.back()); }

private:
    uint32_t slots_;
    uint32_t slotBytes_ = 0;
    std::vector<std::shared_ptr<backend::Block>> blocks_;
};

/// Threads are numbered by where they run, so what is fused off leaves gaps.
uint32_t countThreadSlots(const Facts &facts, const Tile &tile) {
    const uint32_t highest = tile.subSlices.empty() ? 0 : tile.subSlices.back();
    return std::max(facts.subSlices, roundUp(highest + 1, 4)) * facts.core().threadSlots;
}

Capacity capacityOf(const Hardware &hardware, uint32_t tile) {
    const Tile &own = hardware.tiles[tile];
    const Generation &generation = hardware.generation();
    // The media pipeline counts eight threads for an EU that has seven.
    const uint32_t threadsPerEu = generation.threadsPerEu + (generation.commands.hasMediaPipeline ? 1 : 0);
    return {factsOf(hardware), std::max(static_cast<uint32_t>(own.subSlices.size()), 1U),
            own.eus * threadsPerEu, countComputeEngines(hardware, tile)};
}

class ContextDispatcher final : public Dispatcher {
public:
    ContextDispatcher(const Hardware &hardware, uint32_t tile, OwnMemory &memory, uint64_t heap)
        : capacity_(capacityOf(hardware, tile)),
          facts_(capacity_.facts),
          layout_(facts_.layout()),
          memory_(memory),
          heap_(heap),
          payloads_(facts_, memory, heap),
          private_(countThreadSlots(facts_, hardware.tiles[tile])),
          scratch_(private_.slots() * (facts_.needs(SparseScratchSlots) ? 2 : 1)),
          flushDataPort_(PipeControl::HdcPipelineFlush |
                         (layout_.hasMediaPipeline ? 0 : PipeControl::UntypedDataPortCacheFlush)),
          invalidateReadOnly_(PipeControl::StateCacheInvalidation | PipeControl::ConstantCacheInvalidation |
                              (facts_.core().hasSampler ? PipeControl::TextureCacheInvalidation : 0)),
          flushForHost_(facts_.needs(FlushL3ForHost) ? PipeControl::DcFlush : 0) {}

    void enableThreadPreemption(Preemption preemption) override {
        preemption_ = std::move(preemption);
        capacity_.preemptsThreads = true;
    }

    void prepare(const backend::Launch &launch) override {
        const Kernel &kernel = LinkedProgram::of(launch).kernel(launch.kernel);
        private_.reserve(memory_, kernel.privateBytes);
        scratch_.reserve(memory_, kernel.scratchBytes[0] + kernel.scratchBytes[1]);
    }

    void startOver(uint64_t heap) override {
        payloads_.moveTo(heap_ = heap);
        state_.reset();
        mediaState_.reset();
    }

    Site emitLaunch(Batch &batch, const backend::Launch &launch, LaunchResources *resources,
                    Share share) override {
        const Kernel &kernel = LinkedProgram::of(launch).kernel(launch.kernel);
        Implicit implicit{.privateMemory = private_.address()};
        if (resources != nullptr)
            static_cast<const LaunchBuffers &>(*resources).addTo(implicit);
        const uint32_t stateOffset = batch.stateEnd();
        const Payload payload = payloads_.write(batch, launch, implicit);

        // The heap's bytes are used again, and so are those of instructions.
        const bool usesSurfaces = !kernel.surfaces.empty() || kernel.usesImages;
        unsigned stale = hasScratchSurfaces(kernel) || usesSurfaces ? PipeControl::StateCacheInvalidation : 0;
        // The sampler's cache does not see what earlier launches have written.
        if (kernel.usesImages)
            stale |= PipeControl::TextureCacheInvalidation;
        if (const uint64_t revision = Image::codeRevision();
            std::exchange(codeRevision_, revision) != revision)
            stale |= PipeControl::InstructionCacheInvalidate | PipeControl::ConstantCacheInvalidation;
        if (!state_ && !mediaState_)
            stale |= invalidateReadOnly_ | PipeControl::InstructionCacheInvalidate;
        if (layout_.hasMediaPipeline) {
            if (const MediaState wanted = mediaStateFor(kernel, payload); mediaState_ != wanted)
                stale |= change(batch, wanted);
        } else if (const State wanted = stateFor(batch, kernel, launch); state_ != wanted) {
            change(batch, wanted);
        }
        if (stale != 0)
            emitPipeControl(batch, stale);
        const Site site{batch.end(), stateOffset, mustUnfuse(kernel, launch)};
        if (launch.isIndirect())
            emitIndirectWalker(batch, launch, payload, share);
        else
            emitWalker(batch, capacity_, launch, payload, share);
        if (usesSurfaces && facts_.needs(InvalidateStateAfterSurfaces))
            emitPipeControl(batch, PipeControl::StateCacheInvalidation);
        return site;
    }

    bool rewriteLaunch(const Site &site, std::byte *heap, const backend::Launch &launch,
                       Share share) override {
        if (mustUnfuse(LinkedProgram::of(launch).kernel(launch.kernel), launch) != site.unfused)
            return false;
        Batch batch(site.walker, heap, site.stateOffset);
        Implicit implicit{.privateMemory = private_.address()};
        const Payload payload =
            PayloadWriter(facts_, memory_, addressOf(heap)).write(batch, launch, implicit);
        emitWalker(batch, capacity_, launch, payload, share);
        return true;
    }

    void emitAcquire(Batch &batch) override {
        if (facts_.needs(AcquireFence))
            emit(batch, layout_, MiMemFence{MiMemFence::Type::Acquire});
        emitPipeControl(batch, flushDataPort_ | flushForHost_ | invalidateReadOnly_);
    }

    void emitCompletion(Batch &batch, Reach reach, std::optional<Store> store) override {
        const unsigned flushes = flushDataPort_ | (reach == Reach::System ? flushForHost_ : 0);
        const bool fences = reach == Reach::System && facts_.needs(ReleaseFence);
        const bool stallsFirst = !store || fences || facts_.needs(StallBeforeStore) ||
                                 (!store->value && facts_.needs(StallBeforeTimestamp));
        if (stallsFirst)
            emitPipeControl(batch, flushes);
        if (fences)
            emit(batch, layout_, MiMemFence{MiMemFence::Type::Release});
        if (!store)
            return;
        emit(batch, layout_,
             PipeControl{.flags = stallsFirst ? 0 : flushes,
                         .postSyncOperation = store->operation(),
                         .address = store->address,
                         .immediateData = store->value.value_or(0)});
        if (fences)
            emit(batch, layout_, MiMemFence{MiMemFence::Type::Release});
    }

private:
    /// What differs between kernels, and only non-pipelined commands can set.
    struct State {
        bool matrixUnits = false;
        bool manyRegisters = false;
        CfeState frontEnd;

        bool operator==(const State &) const = default;
    };

    /// The same for the media pipeline. All kernels get the largest scratch memory so far, so it seldom
    /// changes.
    struct MediaState {
        uint64_t generalBase = 0;
        uint32_t surfaceBase = 0;
        MediaVfeState frontEnd;

        bool operator==(const MediaState &) const = default;
    };

    bool hasScratchSurfaces(const Kernel &kernel) const {
        return !layout_.hasMediaPipeline && kernel.scratchBytes != std::array<uint32_t, 2>{};
    }

    State stateFor(Batch &batch, const Kernel &kernel, const backend::Launch &launch) const {
        return {
            .matrixUnits = kernel.usesMatrixUnits && layout_.hasSystolicMode,
            .manyRegisters = kernel.hasManyRegisters,
            .frontEnd = {
                .maximumNumberOfThreads = capacity_.threads,
                .scratchSpaceBuffer = hasScratchSurfaces(kernel) ? writeScratchSurfaces(batch, kernel) : 0,
                .fusedEuDispatchDisable = mustUnfuse(kernel, launch),
                .computeDispatchAllWalkerEnable =
                    launch.cooperative && layout_.dispatchAll == CommandLayout::DispatchAll::InCfeState,
                .singleSliceDispatchCcsMode = capacity_.engines > 1 && facts_.needs(SingleSliceDispatch)}};
    }

    MediaState mediaStateFor(const Kernel &kernel, const Payload &payload) const {
        MediaState state{.surfaceBase = kernel.surfaces.empty() && mediaState_ ? mediaState_->surfaceBase
                                                                               : payload.surfaceBase,
                         .frontEnd = {.maximumNumberOfThreads = capacity_.threads}};
        if (scratch_.slotBytes() != 0) {
            // A thread gets a 32-bit offset from the general state's base, and 0 would mean that it has none.
            state.generalBase = scratch_.address() - pageBytes;
            state.frontEnd.scratchSpaceBasePointer = pageBytes;
            state.frontEnd.perThreadScratchSpace = std::countr_zero(scratch_.slotBytes() / 1024);
        }
        return state;
    }

    void emitPipeControl(Batch &batch, unsigned flags) const {
        if (facts_.needs(NoConstantInvalidation) && (flags & PipeControl::ConstantCacheInvalidation) != 0)
            flags = (flags & ~unsigned{PipeControl::ConstantCacheInvalidation}) |
                    PipeControl::HdcPipelineFlush | PipeControl::StateCacheInvalidation;
        emit(batch, layout_, PipeControl{flags});
    }

    void emitIndirectWalker(Batch &batch, const backend::Launch &launch, const Payload &payload,
                            Share share) {
        // The command streamer reads past the caches in which an earlier kernel may have left the counts.
        emitCompletion(batch, Reach::System, std::nullopt);
        Batch start = batch;
        CountPlaces places{.heap = heap_, .payload = payload, .tiles = share.count};
        const bool patches = emitIndirectCounts(batch, layout_, launch, places);
        if (patches) {
            emitPipeControl(batch, flushDataPort_ | flushForHost_ | invalidateReadOnly_);
            // The pre-parser rests until the jump has discarded the walker that it has read ahead.
            emit(batch, layout_, MiArbCheck{.preParserDisable = true, .preParserDisableMask = true});
            emit(batch, layout_, MiBatchBufferStart{addressOf(batch.end() + MiBatchBufferStart::mostWords)});
            emit(batch, layout_, MiArbCheck{.preParserDisable = false, .preParserDisableMask = true});
        }
        emitWalker(batch, capacity_, launch, payload, share);
        if (patches && !layout_.hasMediaPipeline) {
            places.walker = addressOf(batch.end() - layout_.walkerWords);
            emitIndirectCounts(start, layout_, launch, places);
        }
    }

    void emitBaseAddresses(Batch &batch, uint64_t generalBase, uint64_t surfaceBase) const {
        const Core &core = facts_.core();
        const StateBaseAddress bases{.heapBaseAddress = heap_,
                                     .heapBytes = Batch::heapBytes,
                                     .generalStateBaseAddress = generalBase,
                                     .surfaceStateBaseAddress = surfaceBase,
                                     .instructionBaseAddress = memory_.instructionBase(),
                                     .bindlessBaseAddress = payloads_.bindlessBase(),
                                     .bindlessPages = facts_.generation.hasBindlessImages()
                                                          ? StateBaseAddress::mostPages
                                                          : low(Batch::heapBytes / statePageBytes),
                                     .mocsIndex = core.cachedMocs,
                                     .l1CacheControl = core.l1Policy};
        emit(batch, layout_, bases);
        if (facts_.needs(BaseAddressTwice))
            emit(batch, layout_, bases);
    }

    void emitPreemptionMode(Batch &batch) const {
        constexpr uint32_t preemptionRegister = 0x2580;
        constexpr uint32_t betweenGroups = 3 << 17 | 1 << 1;
        if (facts_.needs(PreemptBetweenGroups))
            emit(batch, layout_,
                 MiLoadRegisterImm{.registerOffset = preemptionRegister,
                                   .dataDword = betweenGroups,
                                   .mmioRemapEnable = true});
    }

    /// Returns what must be invalidated before the next launch.
    unsigned change(Batch &batch, const MediaState &wanted) {
        const bool movesBases = !mediaState_ || mediaState_->generalBase != wanted.generalBase ||
                                mediaState_->surfaceBase != wanted.surfaceBase;
        if (movesBases) {
            // Wa_1607854226: state that is not pipelined takes effect only in the 3D pipeline. A pipeline's
            // caches are flushed before it is left.
            emitPipeControl(batch, flushDataPort_ | PipeControl::DcFlush | invalidateReadOnly_);
            emit(batch, layout_, PipelineSelect{PipelineSelect::Pipeline::ThreeD});
            if (!mediaState_)
                emit(batch, layout_, StateComputeMode{});
            emitBaseAddresses(batch, wanted.generalBase, heap_ + wanted.surfaceBase);
            emitPipeControl(batch, flushDataPort_ | PipeControl::RenderCachesFlush);
            emit(batch, layout_, PipelineSelect{PipelineSelect::Pipeline::Gpgpu});
        }
        emitPipeControl(batch, 0);
        emit(batch, layout_, wanted.frontEnd);
        if (!mediaState_)
            emitPreemptionMode(batch);
        mediaState_ = wanted;
        return movesBases ? invalidateReadOnly_ : 0;
    }

    void change(Batch &batch, const State &wanted) {
        const auto settle = [&] {
            if (facts_.needs(FlushBeforeState))
                emitPipeControl(batch, flushDataPort_ | invalidateReadOnly_ |
                                           PipeControl::InstructionCacheInvalidate);
        };
        if (layout_.hasPipelineSelect && (!state_ || state_->matrixUnits != wanted.matrixUnits)) {
            settle();
            emit(batch, layout_, PipelineSelect{.systolicModeEnable = wanted.matrixUnits});
        }
        if (!state_) {
            emitPreemptionMode(batch);
            emitPipeControl(batch, flushDataPort_);
            emitBaseAddresses(batch, heap_, heap_);
            emit(batch, layout_,
                 BindingTablePoolAlloc{.baseAddress = heap_,
                                       .bufferBytes = Batch::heapBytes,
                                       .mocsIndex = facts_.core().cachedMocs});
            if (preemption_) {
                emit(batch, layout_, StateContextDataBaseAddress{addressOf(preemption_->saveArea->data())});
                emit(batch, layout_, StateSip{preemption_->systemRoutine - memory_.instructionBase()});
            }
        }
        if (!state_ || state_->manyRegisters != wanted.manyRegisters) {
            settle();
            emit(batch, layout_, StateComputeMode{.largeGrfMode = wanted.manyRegisters});
        }
        if (!state_ || state_->frontEnd != wanted.frontEnd) {
            settle();
            emit(batch, layout_, wanted.frontEnd);
        }
        state_ = wanted;
    }

    bool mustUnfuse(const Kernel &kernel, const backend::Launch &launch) const {
        if (!facts_.needs(UnfuseOddMatrixLaunches))
            return false;
        const uint32_t items = launch.groupSize[0] * launch.groupSize[1] * launch.groupSize[2];
        return kernel.mustRunUnfused ||
               (kernel.usesMatrixUnits && (items > 1 ? items : launch.groupCount[0]) % 2 != 0);
    }

    /// Returns where they are in the heap: never at its start, which would mean that there are none.
    uint32_t writeScratchSurfaces(Batch &batch, const Kernel &kernel) const {
        if (batch.stateEnd() == 0)
            batch.takeState(1);
        const Batch::State room = payloads_.take(batch, 2 * sizeof(SurfaceState));
        uint64_t address = scratch_.address();
        for (size_t slot = 0; slot < 2; ++slot) {
            const uint32_t bytes = kernel.scratchBytes[slot];
            const SurfaceState state = bytes != 0 ? scratchSurface(facts_, address, scratch_.slots(), bytes)
                                                  : bufferSurface(facts_, 0, 0);
            std::memcpy(&room.bytes[slot * sizeof state], state.data(), sizeof state);
            address += uint64_t{bytes} * scratch_.slots();
        }
        return room.offset;
    }

    Capacity capacity_;
    const Facts &facts_;
    const CommandLayout &layout_;
    OwnMemory &memory_;
    uint64_t heap_;
    PayloadWriter payloads_;
    ThreadMemory private_, scratch_;
    const unsigned flushDataPort_, invalidateReadOnly_, flushForHost_;
    std::optional<Preemption> preemption_;
    /// Both are empty until the first launch, and one stays so.
    std::optional<State> state_;
    std::optional<MediaState> mediaState_;
    uint64_t codeRevision_ = 0;
};

} // namespace
} // namespace kernels

std::unique_ptr<Dispatcher> Dispatcher::create(const Hardware &hardware, uint32_t tile, OwnMemory &memory,
                                               uint64_t heap) {
    return std::make_unique<kernels::ContextDispatcher>(hardware, tile, memory, heap);
}

} // namespace nadir::intel
