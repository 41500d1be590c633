#include "devices/intel/kernels/indirect_counts.h"

#include "devices/intel/commands/compute_walker.h"
#include "devices/intel/commands/streamer.h"
#include "devices/intel/kernels/implicit_block.h"

#include <bit>
#include <cstring>

namespace nadir::intel::kernels {
namespace {

constexpr uint32_t wordBytes = sizeof(uint32_t);

class CountWriter {
public:
    CountWriter(Batch &batch, const CommandLayout &layout, const backend::Launch &launch)
        : batch_(batch),
          layout_(layout),
          launch_(launch),
          kernel_(LinkedProgram::of(launch).kernel(launch.kernel)) {}

    bool hasStored() const { return hasStored_; }

    /// Those of a launch that is past the number of launches are 0.
    void readCounts() {
        const backend::IndirectCounts &indirect = launch_.indirect;
        for (uint32_t d = 0; d < 3; ++d)
            load(count(d), addressOf(indirect.groups) + uint64_t{d} * wordBytes);
        if (indirect.launches == nullptr)
            return;
        load(Result, addressOf(indirect.launches));
        set(Constant, indirect.position);
        isBelow(Mask, Constant, Result);
        for (uint32_t d = 0; d < 3; ++d)
            compute(count(d), And, count(d), Mask);
    }

    void setDispatchDimensions() {
        constexpr uint32_t dispatchDimensions = 0x2500;
        for (uint32_t d = 0; d < 3; ++d)
            emit(batch_, layout_,
                 MiLoadRegisterReg{.sourceRegisterAddress = offsetOf(count(d)),
                                   .destinationRegisterAddress = dispatchDimensions + d * wordBytes,
                                   .mmioRemapEnable = true});
    }

    void writePayload(const CountPlaces &places) {
        const uint64_t block = places.heap + places.payload.offset;
        const uint64_t inlined = places.walker + ComputeWalker::inlineDataOffset(layout_);
        // Where the payload takes a word of Implicit.
        const auto placesOf = [&](size_t from) {
            std::vector<uint64_t> addresses;
            for (const Piece &piece : kernel_.implicit) {
                if (from < piece.from || from >= piece.from + piece.size)
                    continue;
                const uint64_t to = piece.to + (from - piece.from);
                addresses.push_back(to < kernel_.inlinedBytes
                                        ? inlined + to
                                        : block + kernel_.blockBytes() + (to - kernel_.inlinedBytes));
            }
            return addresses;
        };
        for (uint32_t d = 0; d < 3; ++d) {
            store(count(d), placesOf(offsetof(Implicit, groupCount) + size_t{d} * wordBytes));
            const std::vector<uint64_t> sizes =
                placesOf(offsetof(Implicit, globalSize) + size_t{d} * wordBytes);
            if (!sizes.empty() || kernel_.takesBlock)
                multiply(count(d), launch_.groupSize[d]);
            store(Result, sizes);
            if (!kernel_.takesBlock)
                continue;
            const uint64_t globalSize = block + offsetof(ImplicitBlock, globalSize) + d * sizeof(uint64_t);
            storeWord(offsetOf(Result), globalSize);
            storeWord(offsetOf(Result) + wordBytes, globalSize + wordBytes);
            storeWord(offsetOf(count(d)),
                      block + offsetof(ImplicitBlock, groupCount) + size_t{d} * wordBytes);
        }
        if (const std::vector<uint64_t> dimensions = placesOf(offsetof(Implicit, dimensions));
            !dimensions.empty()) {
            countDimensions(0, 1);
            store(Result, dimensions);
        }
        if (kernel_.takesBlock) {
            const ImplicitBlock empty = ImplicitBlock::emptyFor(kernel_);
            uint32_t firstWord = 0;
            std::memcpy(&firstWord, &empty, sizeof firstWord);
            countDimensions(firstWord, 1U << 8 * offsetof(ImplicitBlock, dimensions));
            storeWord(offsetOf(Result), block);
        }
    }

    /// The tiles share the first dimension.
    void writePartitionSize(const CountPlaces &places) {
        set(Constant, std::countr_zero(std::bit_floor(places.tiles)));
        compute(Result, ShiftRight, count(0), Constant);
        set(Constant, 1);
        compute(Result, Add, Result, Constant);
        storeWord(offsetOf(Result), places.walker + uint64_t{ComputeWalker::partitionSizeWord} * wordBytes);
    }

private:
    using enum MiMath::Operation;
    /// The counts are in the first three.
    enum Register : uint8_t { Result = 3, Constant, Mask, Other };

    static Register count(uint32_t dimension) { return static_cast<Register>(dimension); }
    static uint32_t offsetOf(Register name) { return 0x2600 + name * sizeof(uint64_t); }

    void setWord(uint32_t offset, uint32_t value) {
        emit(batch_, layout_,
             MiLoadRegisterImm{.registerOffset = offset, .dataDword = value, .mmioRemapEnable = true});
    }

    void set(Register to, uint32_t value) {
        setWord(offsetOf(to), value);
        setWord(offsetOf(to) + wordBytes, 0);
    }

    void load(Register to, uint64_t address) {
        emit(batch_, layout_,
             MiLoadRegisterMem{
                 .registerAddress = offsetOf(to), .memoryAddress = address, .mmioRemapEnable = true});
        setWord(offsetOf(to) + wordBytes, 0);
    }

    void storeWord(uint32_t offset, uint64_t address) {
        emit(
            batch_, layout_,
            MiStoreRegisterMem{.registerAddress = offset, .memoryAddress = address, .mmioRemapEnable = true});
        hasStored_ = true;
    }

    void store(Register from, std::span<const uint64_t> addresses) {
        for (const uint64_t address : addresses)
            storeWord(offsetOf(from), address);
    }

    void compute(Register to, MiMath::Operation operation, Register a, Register b) {
        emit(batch_, layout_, MiMath{to, operation, a, b});
    }

    /// Gives all ones or 0.
    void isBelow(Register to, Register a, Register b) {
        emit(batch_, layout_, MiMath{to, Subtract, a, b, MiMath::Output::Carry});
    }

    /// The engine cannot multiply, so this doubles and adds. The product is in Result.
    void multiply(Register value, uint32_t factor) {
        compute(Result, Or, value, value);
        for (int bit = static_cast<int>(std::bit_width(factor)) - 2; bit >= 0; --bit) {
            compute(Result, Add, Result, Result);
            if ((factor >> bit & 1) != 0)
                compute(Result, Add, Result, value);
        }
    }

    /// Result becomes `base`, plus `unit` for each dimension up to the last that has over one work-item.
    void countDimensions(uint32_t base, uint32_t unit) {
        set(Result, base + unit);
        set(Mask, 0);
        for (const uint32_t d : {2, 1}) {
            set(Constant, launch_.groupSize[d] > 1 ? 0 : 1);
            isBelow(Other, Constant, count(d));
            compute(Mask, Or, Mask, Other);
            set(Constant, unit);
            compute(Other, And, Mask, Constant);
            compute(Result, Add, Result, Other);
        }
    }

    Batch &batch_;
    const CommandLayout &layout_;
    const backend::Launch &launch_;
    const Kernel &kernel_;
    bool hasStored_ = false;
};

} // namespace

bool emitIndirectCounts(Batch &batch, const CommandLayout &layout, const backend::Launch &launch,
                        const CountPlaces &places) {
    CountWriter writer(batch, layout, launch);
    writer.readCounts();
    writer.setDispatchDimensions();
    writer.writePayload(places);
    if (places.tiles > 1)
        writer.writePartitionSize(places);
    return writer.hasStored();
}

} // namespace nadir::intel::kernels
