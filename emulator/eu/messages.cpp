// send: messages to the load-store cache, to the older data cache and to the gateway.
#include "eu/atomics.h"
#include "eu/block_2d.h"
#include "eu/data_port.h"
#include "eu/group.h"
#include "eu/image_messages.h"
#include "eu/media_payload.h"

#include <atomic>

namespace nadir::emulator::eu {
namespace {

bool isStateless(std::uint32_t index) {
    constexpr std::uint32_t incoherent = 253, coherent = 255;
    return index == coherent || index == incoherent;
}

/// What the addresses of a message count from.
class Window {
public:
    static Window local(Thread &thread) { return {thread, Kind::local}; }
    static Window flat(Thread &thread, std::uint64_t base) { return {thread, Kind::flat, base}; }
    static Window of(Thread &thread, const Surface &surface) {
        if (surface.image)
            refuse("{} surface {:#x} is an image, and the message is untyped", surface.heap, surface.name);
        if (surface.type != Surface::Type::scratch)
            return {thread, Kind::surface, surface.base, surface.elements, &surface};
        if (thread.scratchSlot >= surface.elements)
            refuse("the thread has slot {} of scratch space, and the surface has {}", thread.scratchSlot,
                   surface.elements);
        return {thread, Kind::surface, surface.base + std::uint64_t{thread.scratchSlot} * surface.pitch,
                surface.pitch, &surface};
    }
    /// Of the binding table, or one of the indices that stand for no surface.
    static Window indexed(Thread &thread, std::uint32_t index, std::uint32_t statelessOffset = 0) {
        constexpr std::uint32_t sharedLocal = 254;
        if (isStateless(index))
            return flat(thread, thread.shared->launch.pipeline.generalStateBase + statelessOffset);
        return index == sharedLocal ? local(thread) : of(thread, thread.shared->port.boundSurface(index));
    }

    void read(std::uint64_t offset, std::byte *bytes, std::size_t size) const {
        if (kind_ == Kind::local)
            std::memcpy(bytes, group_.localMemory(offset, size), size);
        else
            port_.read(address(offset, size), bytes, size);
    }
    void write(std::uint64_t offset, const std::byte *bytes, std::size_t size) const {
        if (kind_ == Kind::local)
            std::memcpy(group_.localMemory(offset, size), bytes, size);
        else
            port_.write(address(offset, size), bytes, size);
    }
    std::byte *find(std::uint64_t offset, std::size_t size) const {
        return kind_ == Kind::local ? group_.localMemory(offset, size)
                                    : port_.find(address(offset, size), size);
    }
    void checkAtomic(std::uint64_t offset, std::size_t size) const {
        if (kind_ != Kind::local)
            port_.checkAtomic(address(offset, size));
    }

private:
    enum class Kind : std::uint8_t { local, flat, surface };

    Window(Thread &thread, Kind kind, std::uint64_t base = 0, std::uint64_t size = 0,
           const Surface *surface = nullptr)
        : group_(*thread.group),
          port_(thread.shared->port),
          kind_(kind),
          base_(base),
          size_(size),
          surface_(surface) {}

    std::uint64_t address(std::uint64_t offset, std::size_t size) const {
        if (kind_ == Kind::flat)
            return port_.plainAddress(base_ + offset);
        // The hardware would read zeros and drop writes.
        if (offset + size > size_)
            refuse("{} bytes at {:#x} are outside the {} bytes of {} surface {:#x}{}", size, offset, size_,
                   surface_->heap, surface_->name,
                   surface_->type == Surface::Type::scratch ? " that a thread has as scratch space" : "");
        return base_ + offset;
    }

    Group &group_;
    DataPort &port_;
    Kind kind_;
    std::uint64_t base_, size_;
    const Surface *surface_;
};

void requireAlignment(std::uint64_t address, unsigned alignment) {
    if ((address & (alignment - 1)) != 0)
        refuse("the address {:#x} is not aligned to {} bytes", address, alignment);
}

void requirePayload(std::span<const std::byte> payload, std::size_t size) {
    if (payload.size() < size)
        refuse("the message needs {} bytes of registers where it has {}", size, payload.size());
}

class Message {
public:
    Message(Thread &thread, const Instruction &instruction, std::uint32_t mask)
        : thread_(thread), instruction_(instruction), launch_(thread.shared->launch), mask_(mask) {
        const Send &send = instruction.send;
        descriptor_ = send.descriptorPlace != 0 ? thread.word(send.descriptorPlace) : send.descriptor;
        extended_ = send.extendedPlace != 0 ? thread.word(send.extendedPlace) : send.extended;
        result_ = payload(instruction.destination, field(descriptor_, 24, 20));
        if (send.gathers) {
            addresses_ = gather(instruction.sources[0], field(descriptor_, 28, 25));
            return;
        }
        addresses_ = payload(instruction.sources[0], field(descriptor_, 28, 25));
        data_ =
            payload(instruction.sources[1], send.dataLength >= 0 ? send.dataLength : field(extended_, 10, 6));
    }

    void toGateway() const {
        constexpr std::uint32_t signalBarrier = 4;
        if (field(descriptor_, 2, 0) != signalBarrier)
            refuse("this message to the gateway is not emulated");
        if (!launch_.isMedia())
            return thread_.group->signalBarrier(thread_, headerWord(2));
        // The interface descriptor says how many threads take part.
        if (field(headerWord(2), 30, 24) != mediaBarrierId)
            refuse("it signals barrier {}, which is not its group's", field(headerWord(2), 30, 24));
        thread_.group->signalBarrier(thread_, (launch_.threads << 24) | (launch_.threads << 16));
    }

    /// The older data port's first half. From Xe-HPG on kernels only load their payload and spill with it.
    /// Returns whether it was a fence.
    bool toDataCache() {
        constexpr std::uint32_t readOwords = 0, readBytes = 1, gatherBytes = 4, fence = 7, writeOwords = 8,
                                scatterBytes = 12;
        const std::uint32_t type = field(descriptor_, 18, 14);
        if (bit(descriptor_, 18)) {
            moveScratchBlock();
        } else if (type == fence) {
            std::atomic_thread_fence(std::memory_order_seq_cst);
        } else if (type == readOwords || type == readBytes || type == writeOwords) {
            moveBlock(indexedWindow(), std::uint64_t{headerWord(2)} * (type == readBytes ? 1 : 16),
                      owordBlockBytes(), type == writeOwords);
        } else if (launch_.isMedia() && (type == gatherBytes || type == scatterBytes)) {
            const Window window = indexedWindow();
            readScattered(4, bit(descriptor_, 8) ? 16 : 8, bytesInDword());
            moveLanes(window, 1, type == scatterBytes);
        } else {
            refuse("this message to the data cache is not emulated");
        }
        return type == fence;
    }

    void toSampler() const {
        constexpr std::uint32_t cacheFlush = 0x1f;
        if (field(descriptor_, 16, 12) != cacheFlush)
            imageMessage(indexedSurface()).toSampler();
    }

    /// Returns whether it was a fence.
    bool toTypedCache() const {
        constexpr std::uint32_t loadChannels = 2, storeChannels = 6, fence = 0x1f;
        const std::uint32_t operation = field(descriptor_, 5, 0);
        if (operation == fence)
            std::atomic_thread_fence(std::memory_order_seq_cst);
        else if ((operation == loadChannels || operation == storeChannels) &&
                 addressing() != Addressing::flat)
            imageMessage(namedSurface()).toLoadStoreCache(operation == storeChannels);
        else
            refuse("operation {:#x} on images is not emulated", operation);
        return operation == fence;
    }

    /// The second half. From Xe-HPG on kernels use only its typed messages. Returns whether it was atomic.
    bool toSecondDataCache() {
        // The names that end in 64 take addresses of that many bits.
        enum Type : std::uint8_t {
            readChannels = 0x01,
            atomic = 0x02,
            halfAtomic = 0x03,
            readTyped = 0x05,
            writeChannels = 0x09,
            writeTyped = 0x0d,
            gather64 = 0x10,
            readChannels64 = 0x11,
            atomic64 = 0x12,
            halfAtomic64 = 0x13,
            readBlock64 = 0x14,
            writeBlock64 = 0x15,
            writeChannels64 = 0x19,
            scatter64 = 0x1a,
            floatAtomic = 0x1b,
            halfFloatAtomic = 0x1c,
            floatAtomic64 = 0x1d,
            halfFloatAtomic64 = 0x1e,
        };
        const std::uint32_t type = field(descriptor_, 18, 14);
        if (type == readTyped || type == writeTyped) {
            imageMessage(indexedSurface()).toDataCache(type == writeTyped);
            return false;
        }
        if (!launch_.isMedia())
            refuse("this message to the data cache is not emulated");
        const bool isWide = type >= gather64 && type != floatAtomic && type != halfFloatAtomic;
        const Window window = isWide ? statelessWindow() : indexedWindow();
        const unsigned addressSize = isWide ? 8 : 4;
        const unsigned atomicSimd = isWide || bit(descriptor_, 12) ? 8 : 16;
        switch (type) {
        case readChannels:
        case writeChannels:
        case readChannels64:
        case writeChannels64:
            readScattered(addressSize, field(descriptor_, 13, 12) == 1 ? 16 : 8, 4);
            requireAlignedLanes();
            moveChannels(window, field(~descriptor_, 11, 8),
                         type == writeChannels || type == writeChannels64);
            return false;
        case gather64:
        case scatter64:
            moveScattered64(window, type == scatter64);
            return false;
        case readBlock64:
        case writeBlock64:
            moveBlock64(window, type == writeBlock64);
            return false;
        case atomic:
        case atomic64:
        case halfAtomic:
        case halfAtomic64:
            readScattered(addressSize, atomicSimd,
                          type == halfAtomic || type == halfAtomic64 ? 2
                          : type == atomic64 && bit(descriptor_, 12) ? 8
                                                                     : 4);
            updateLanes(window, olderIntegerAtomic(field(descriptor_, 11, 8)));
            return true;
        case floatAtomic:
        case floatAtomic64:
        case halfFloatAtomic:
        case halfFloatAtomic64:
            readScattered(addressSize, atomicSimd, type == floatAtomic || type == floatAtomic64 ? 4 : 2);
            updateLanes(window, olderFloatAtomic(field(descriptor_, 10, 8)));
            return true;
        default:
            refuse("this message to the data cache is not emulated");
        }
    }

    /// Returns whether it was atomic or a fence.
    bool toLoadStoreCache(bool isLocal) {
        constexpr std::uint32_t load = 0, loadChannels = 2, loadBlock2d = 3, store = 4, storeChannels = 6,
                                storeBlock2d = 7, storeUncompressed = 0x1c, fence = 0x1f;
        const std::uint32_t operation = field(descriptor_, 5, 0);
        if (operation == fence) {
            std::atomic_thread_fence(std::memory_order_seq_cst);
            return true;
        }
        if (operation == loadBlock2d || operation == storeBlock2d) {
            moveBlock2d(isLocal, operation == storeBlock2d);
            return false;
        }
        const bool loads = operation == load || operation == loadChannels;
        const bool stores =
            operation == store || operation == storeChannels || operation == storeUncompressed;
        const auto atomic = static_cast<Atomic>(operation);
        if (!loads && !stores && (atomic < Atomic::increment || atomic > Atomic::bitXor))
            refuse("operation {:#x} of the load-store cache is not emulated", operation);
        // A prefetch does not fault.
        if (loads && result_.empty())
            return false;

        const bool hasChannels = operation == loadChannels || operation == storeChannels;
        const bool isBlock = (loads || stores) && !hasChannels && bit(descriptor_, 15);
        readLayout(isBlock);
        const Window window = isLocal ? Window::local(thread_) : globalWindow();
        constexpr std::array<unsigned, 8> vectorSizes{1, 2, 3, 4, 8, 16, 32, 64};
        const unsigned count = vectorSizes[field(descriptor_, 14, 12)];
        if (!loads && !stores)
            updateLanes(window, atomic);
        else if (hasChannels)
            moveChannels(window, field(descriptor_, 15, 12), stores);
        else if (isBlock)
            moveBlock(window, laneAddresses_[0], count * memorySize_, stores);
        else
            moveLanes(window, count, stores);
        return !loads && !stores;
    }

private:
    std::span<std::byte> payload(const Operand &operand, unsigned registers) const {
        if (operand.kind == Operand::Kind::null)
            return {};
        const unsigned size = registers * launch_.registerSize;
        launch_.checkRegisters(operand.offset + size);
        return {thread_.at(operand.offset), size};
    }

    std::span<std::byte> gather(const Operand &list, unsigned registers) {
        const unsigned size = launch_.registerSize;
        if (list.offset + registers > place::end)
            refuse("its list of {} registers runs past s0", registers);
        for (unsigned index = 0; index < registers; ++index) {
            const unsigned offset = peek<std::uint8_t>(thread_.at(list.offset + index)) * size;
            launch_.checkRegisters(offset + size);
            std::memcpy(&gathered_[std::size_t{index} * size], thread_.at(offset), size);
        }
        return {gathered_.data(), std::size_t{registers} * size};
    }

    /// A gathered payload is all one, and its data starts at the register after the addresses.
    void requireAddresses(std::size_t size) {
        requirePayload(addresses_, size);
        if (instruction_.send.gathers)
            data_ = addresses_.subspan((size + launch_.registerSize - 1) / launch_.registerSize *
                                       launch_.registerSize);
    }

    std::uint32_t headerWord(std::size_t index) const {
        requirePayload(addresses_, 32);
        return peek<std::uint32_t>(&addresses_[4 * index]);
    }

    bool hasHeader() const { return bit(descriptor_, 19); }

    /// On Xe-LP a header moves stateless addresses, so that a copy of r0 leads to the thread's scratch space.
    Window indexedWindow() const {
        return Window::indexed(thread_, field(descriptor_, 7, 0),
                               launch_.isMedia() && hasHeader() ? headerWord(5) & ~lowBits(10) : 0);
    }

    Window statelessWindow() const {
        if (!isStateless(field(descriptor_, 7, 0)))
            refuse("a message with 64-bit addresses names surface {}", field(descriptor_, 7, 0));
        return Window::flat(thread_, 0);
    }

    unsigned owordBlockBytes() const {
        const std::uint32_t size = field(descriptor_, 10, 8);
        if (size == 1 || size > (launch_.isMedia() ? 4 : 5))
            refuse("this size of a block is not emulated");
        return size == 0 ? 16 : 8U << size;
    }

    unsigned bytesInDword() const {
        if (field(descriptor_, 11, 10) == 3)
            refuse("eight scattered bytes are not emulated");
        return 1U << field(descriptor_, 11, 10);
    }

    /// For the older data port, whose descriptor says how many lanes the payload has room for. One that is
    /// not split has its data behind the addresses.
    void readScattered(unsigned addressSize, unsigned simd, unsigned memorySize) {
        if (instruction_.lanes > simd)
            refuse("the message has {} lanes, and the instruction {}", simd, instruction_.lanes);
        if (hasHeader()) {
            requirePayload(addresses_, launch_.registerSize);
            addresses_ = addresses_.subspan(launch_.registerSize);
        }
        addressSize_ = addressSize;
        memorySize_ = memorySize;
        registerSize_ = std::max(memorySize, 4U);
        requirePayload(addresses_, std::size_t{addressSize} * simd);
        if (data_.empty())
            data_ = addresses_.subspan(std::size_t{addressSize} * simd);
        readAddresses(0);
    }

    void requireAlignedLanes() const {
        forEachBit(mask_, [&](unsigned lane) { requireAlignment(laneAddresses_[lane], 4); });
    }

    void moveScattered64(const Window &window, bool stores) {
        constexpr std::uint32_t bytes = 0, bytesWithStatus = 3;
        const std::uint32_t kind = field(descriptor_, 9, 8);
        if (kind == bytesWithStatus)
            refuse("a read with a status is not emulated");
        readScattered(8, bit(descriptor_, 12) ? 16 : 8, kind == bytes ? bytesInDword() : 4 * kind);
        if (kind != bytes)
            requireAlignedLanes();
        moveLanes(window, kind == bytes ? 1 : 1U << field(descriptor_, 11, 10), stores);
    }

    void moveBlock64(const Window &window, bool stores) {
        constexpr std::uint32_t alignedOwords = 0, dualBlock = 2, hwords = 3;
        const std::uint32_t kind = field(descriptor_, 12, 11);
        if (kind == dualBlock)
            refuse("dual blocks are not emulated");
        const std::uint64_t address = headerWord(0) | (std::uint64_t{headerWord(1)} << 32);
        if (kind == alignedOwords)
            requireAlignment(address, 16);
        moveBlock(window, address, kind == hwords ? 32U << field(descriptor_, 10, 8) : owordBlockBytes(),
                  stores);
    }

    Window scratchWindow(std::uint64_t end) const {
        if (launch_.isMedia()) {
            if (end > launch_.scratchBytes)
                refuse("it needs {} bytes of scratch space, and MEDIA_VFE_STATE gives a thread {}", end,
                       launch_.scratchBytes);
            return Window::flat(thread_, launch_.pipeline.generalStateBase + (headerWord(5) & ~lowBits(10)));
        }
        const Surface &scratch = thread_.shared->port.surfaceAt(field(headerWord(5), 31, 10) << 6);
        if (scratch.type != Surface::Type::scratch)
            refuse("the surface that CFE_STATE names is not scratch space");
        return Window::of(thread_, scratch);
    }

    void moveScratchBlock() {
        const std::uint64_t offset = 32ULL * field(descriptor_, 11, 0);
        const unsigned size = 32U << field(descriptor_, 13, 12);
        const Window window = scratchWindow(offset + size);
        if (bit(descriptor_, 17))
            spill(window, offset, size);
        else
            moveBlock(window, offset, size, false);
    }

    enum class Addressing : std::uint8_t { flat, bindless, surfaceState, bindingTable };
    Addressing addressing() const { return static_cast<Addressing>(field(descriptor_, 30, 29)); }

    Window globalWindow() const {
        if (addressing() == Addressing::flat)
            return Window::flat(thread_, addressSize_ == 8 ? 0 : launch_.pipeline.generalStateBase);
        if (addressing() == Addressing::bindingTable)
            return Window::indexed(thread_, field(extended_, 31, 24));
        return Window::of(thread_, namedSurface());
    }

    std::uint32_t surfaceOffset() const {
        return (extended_ >> (instruction_.send.wideSurfaceOffset ? 6 : 12)) << 6;
    }

    /// As the load-store cache names it.
    const Surface &namedSurface() const {
        DataPort &port = thread_.shared->port;
        if (addressing() == Addressing::bindingTable)
            return port.boundSurface(field(extended_, 31, 24));
        return addressing() == Addressing::bindless ? port.bindlessSurfaceAt(surfaceOffset())
                                                    : port.surfaceAt(surfaceOffset());
    }

    /// As the sampler and the older data port name it.
    const Surface &indexedSurface() const {
        constexpr std::uint32_t bindless = 252;
        DataPort &port = thread_.shared->port;
        const std::uint32_t index = field(descriptor_, 7, 0);
        return index == bindless ? port.bindlessSurfaceAt(surfaceOffset()) : port.boundSurface(index);
    }

    ImageMessage imageMessage(const Surface &surface) const {
        return {thread_, surface, {descriptor_, instruction_.lanes, mask_, addresses_, data_, result_}};
    }

    std::int64_t immediateOffset() const {
        const Send &send = instruction_.send;
        if (launch_.pipeline.generation < Generation::xe2)
            return 0;
        if (addressing() == Addressing::bindless || addressing() == Addressing::surfaceState)
            return signExtend((field(send.surfaceOffset, 31, 19) << 4) | field(send.surfaceOffset, 15, 12),
                              17);
        if (send.extendedPlace != 0)
            return 0;
        return signExtend(extended_ >> 12, addressing() == Addressing::flat ? 20 : 12);
    }

    /// Takes all addresses first, as a result may overwrite them.
    void readLayout(bool isBlock) {
        constexpr std::array<unsigned, 6> inMemory{1, 2, 4, 8, 1, 2}, inRegisters{1, 2, 4, 8, 4, 4};
        const std::uint32_t dataSize = field(descriptor_, 11, 9);
        addressSize_ = 1U << field(descriptor_, 8, 7);
        if (dataSize >= inMemory.size() || addressSize_ < 4)
            refuse("this size of data or addresses is not emulated");
        memorySize_ = inMemory[dataSize];
        registerSize_ = inRegisters[dataSize];
        // The compiler pads the addresses of a narrow gathering send to 16 lanes, unless it moves a block.
        const bool isPadded = instruction_.send.gathers && !isBlock;
        requireAddresses(std::size_t{addressSize_} *
                         std::max<unsigned>(instruction_.lanes, isPadded ? 16 : 1));
        readAddresses(immediateOffset());
    }

    void readAddresses(std::int64_t offset) {
        for (std::size_t lane = 0; lane < instruction_.lanes; ++lane)
            laneAddresses_[lane] =
                addressSize_ == 8
                    ? peek<std::uint64_t>(&addresses_[8 * lane]) + offset
                    : static_cast<std::uint32_t>(peek<std::uint32_t>(&addresses_[4 * lane]) + offset);
    }

    /// Each component of a vector starts a register, and has all lanes.
    std::size_t componentStride(std::span<const std::byte> registers, unsigned count) const {
        const std::size_t stride = registers.size() / launch_.registerSize / count * launch_.registerSize;
        requirePayload(registers.first(stride), std::size_t{registerSize_} * instruction_.lanes);
        return stride;
    }

    /// Unlike other blocks, a write to scratch space obeys the execution mask, with a bit for each dword. The
    /// compiler relies on that where it spills within divergent control flow.
    void spill(const Window &window, std::uint64_t offset, unsigned size) const {
        const unsigned lanes = instruction_.lanes;
        if (mask_ == lowBits(lanes))
            return moveBlock(window, offset, size, true);
        requirePayload(data_, size);
        for (unsigned at = 0; at < size; at += 4)
            if (bit(mask_, at / 4 % lanes))
                window.write(offset + at, &data_[at], 4);
    }

    void moveBlock(const Window &window, std::uint64_t address, unsigned size, bool stores) const {
        requirePayload(stores ? data_ : result_, size);
        requireAlignment(address, 4);
        if (stores)
            window.write(address, data_.data(), size);
        else
            window.read(address, result_.data(), size);
    }

    void moveBlock2d(bool isLocal, bool stores) {
        if (launch_.pipeline.generation == Generation::xeHpg)
            refuse("this GPU has no 2D block messages");
        if (isLocal || addressing() != Addressing::flat)
            refuse("2D blocks lie in global memory, at 64-bit addresses");
        requireAddresses(32);
        const bool hasOffsets =
            launch_.pipeline.generation >= Generation::xe2 && instruction_.send.extendedPlace == 0;
        const Block2d block(descriptor_, hasOffsets ? extended_ : 0, addresses_, stores);
        DataPort &port = thread_.shared->port;
        if (stores) {
            requirePayload(data_, block.registerBytes());
            return block.store(port, data_);
        }
        // A prefetch touches nothing.
        if (result_.empty())
            return;
        // The descriptor's field is too narrow for 32 registers, and says 31.
        const unsigned registers = block.registerBytes() / launch_.registerSize;
        requirePayload(result_, std::size_t{std::min(registers, 31U)} * launch_.registerSize);
        block.load(port, payload(instruction_.destination, registers));
    }

    bool isContiguous() const {
        bool contiguous = mask_ == lowBits(instruction_.lanes) && memorySize_ == registerSize_;
        for (std::size_t lane = 1; contiguous && lane < instruction_.lanes; ++lane)
            contiguous = laneAddresses_[lane] == laneAddresses_[0] + lane * memorySize_;
        return contiguous;
    }

    template <typename Element>
    [[gnu::flatten]] void moveElements(const Window &window, std::byte *registers, std::size_t offset,
                                       bool stores) const {
        forEachBit(mask_, [&](std::size_t lane) {
            std::byte *element = registers + lane * registerSize_;
            if (stores)
                return window.write(laneAddresses_[lane] + offset, element, sizeof(Element));
            if (sizeof(Element) < registerSize_)
                std::memset(element, 0, registerSize_);
            window.read(laneAddresses_[lane] + offset, element, sizeof(Element));
        });
    }

    void moveComponent(const Window &window, std::byte *registers, std::size_t offset, bool stores) const {
        if (memorySize_ == 4)
            moveElements<std::uint32_t>(window, registers, offset, stores);
        else if (memorySize_ == 8)
            moveElements<std::uint64_t>(window, registers, offset, stores);
        else if (memorySize_ == 2)
            moveElements<std::uint16_t>(window, registers, offset, stores);
        else
            moveElements<std::uint8_t>(window, registers, offset, stores);
    }

    void moveLanes(const Window &window, unsigned count, bool stores) const {
        const std::span registers = stores ? data_ : result_;
        const std::size_t stride = componentStride(registers, count);
        if (count == 1 && isContiguous()) {
            const std::size_t size = std::size_t{memorySize_} * instruction_.lanes;
            return stores ? window.write(laneAddresses_[0], registers.data(), size)
                          : window.read(laneAddresses_[0], registers.data(), size);
        }
        if (count > 1)
            requireAlignedLanes();
        for (std::size_t component = 0; component < count; ++component)
            moveComponent(window, &registers[component * stride], component * memorySize_, stores);
    }

    void moveChannels(const Window &window, std::uint32_t channels, bool stores) const {
        if (channels == 0)
            refuse("the message has no channels");
        const std::span registers = stores ? data_ : result_;
        const std::size_t stride = componentStride(registers, std::popcount(channels));
        std::size_t component = 0;
        forEachBit(channels, [&](std::size_t channel) {
            moveComponent(window, &registers[component++ * stride], channel * memorySize_, stores);
        });
    }

    void updateLanes(const Window &window, Atomic operation) const {
        if (memorySize_ == 1)
            refuse("there are no atomic bytes");
        const unsigned operands = operandCount(operation);
        const std::size_t stride = operands == 0 ? 0 : componentStride(data_, operands);
        if (!result_.empty())
            requirePayload(result_, std::size_t{registerSize_} * instruction_.lanes);
        forEachBit(mask_, [&](std::size_t lane) {
            const std::uint64_t address = laneAddresses_[lane];
            requireAlignment(address, memorySize_);
            window.checkAtomic(address, memorySize_);
            std::array<std::uint64_t, 2> values{};
            for (std::size_t index = 0; index < operands; ++index)
                std::memcpy(&values[index], &data_[index * stride + lane * registerSize_], memorySize_);
            std::uint64_t old = 0;
            if (std::byte *found = window.find(address, memorySize_)) {
                old = applyAtomic(operation, found, memorySize_, values[0], values[1]);
            } else {
                alignas(8) std::array<std::byte, 8> copy{};
                window.read(address, copy.data(), memorySize_);
                old = applyAtomic(operation, copy.data(), memorySize_, values[0], values[1]);
                // Writing the same back could undo a store by the CPU.
                if (peek<std::uint64_t>(copy.data()) != old)
                    window.write(address, copy.data(), memorySize_);
            }
            if (!result_.empty())
                std::memcpy(&result_[lane * registerSize_], &old, registerSize_);
        });
    }

    Thread &thread_;
    const Instruction &instruction_;
    const Launch &launch_;
    std::uint32_t mask_, descriptor_, extended_;
    std::span<std::byte> result_, addresses_, data_;
    /// Of an address, and of an element in either place.
    unsigned addressSize_ = 0, memorySize_ = 0, registerSize_ = 0;
    std::array<std::uint64_t, 32> laneAddresses_;
    std::array<std::byte, std::size_t{15} * 64> gathered_;
};

} // namespace

bool runMessage(Thread &thread, const Instruction &instruction, std::uint32_t mask) {
    const auto target = static_cast<iga::SFID>(instruction.function);
    const bool isMedia = thread.shared->launch.isMedia();
    Message message(thread, instruction, mask);
    if (instruction.send.endsThread) {
        if (target != (isMedia ? iga::SFID::TS : iga::SFID::GTWY))
            refuse("a compute thread ends with a message to the {}", isMedia ? "thread spawner" : "gateway");
        thread.status = Thread::Status::ended;
        return false;
    }
    if (mask == 0)
        return false;
    if (target == iga::SFID::UGM || target == iga::SFID::UGML || target == iga::SFID::SLM)
        return message.toLoadStoreCache(target == iga::SFID::SLM);
    if (target == iga::SFID::TGM)
        return message.toTypedCache();
    if (target == iga::SFID::SMPL) {
        message.toSampler();
        return false;
    }
    if (target == iga::SFID::DC0)
        return message.toDataCache();
    if (target == iga::SFID::DC1)
        return message.toSecondDataCache();
    if (target != iga::SFID::GTWY)
        refuse("this shared function is not emulated");
    message.toGateway();
    return false;
}

} // namespace nadir::emulator::eu
