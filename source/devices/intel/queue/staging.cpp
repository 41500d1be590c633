#include "devices/intel/queue/staging.h"

#include "base/error.h"
#include "devices/intel/queue/channel_group.h"
#include "os_interface/machine.h"

#include <cstring>

namespace nadir::intel {
namespace {

/// Of each of the two buffers: one is filled while the other is emptied.
constexpr uint64_t stageBytes = backend::Pool::mostPooledBytes;

bool takesPatternOf(const Channel &channel, const Transfer &transfer) {
    return transfer.pattern.size() <= (channel.computes() ? CopyKernels::mostPatternBytes : 1);
}

void transferOnCpu(const Transfer &transfer) {
    if (transfer.from == nullptr) {
        std::ranges::copy(transfer.pattern, transfer.to);
        for (size_t done = transfer.pattern.size(); done < transfer.width; done *= 2)
            std::memcpy(transfer.to + done, transfer.to, std::min(done, transfer.width - done));
        return;
    }
    const Transfer::Corner oneRow{transfer.width, 1, 1};
    for (uint64_t z = 0; z < transfer.depth; ++z) {
        for (uint64_t y = 0; y < transfer.height; ++y) {
            const Transfer row = transfer.part({0, y, z}, oneRow);
            std::memmove(row.to, row.from, row.width);
        }
    }
}

/// Whoever reaches one side of a transfer: the CPU, or else an engine.
class Mover {
public:
    Mover(Gpu &asker, Channel &own, const void *start, size_t size) {
        const AddressMap::Reach reach = asker.addresses().reach(asker, start, size);
        if (reach.cpu)
            return;
        Gpu &gpu = *reach.gpu;
        isGuest_ = &gpu != &asker;
        channels_ = std::make_unique<ChannelGroup>(
            gpu, std::vector{isGuest_ ? &gpu.channel(*gpu.hardware().queueGroups(0)[0][0]) : &own});
    }
    Mover(const Mover &) = delete;
    Mover &operator=(const Mover &) = delete;
    ~Mover() {
        // No queue of the other GPU may be there to do it.
        if (isGuest_)
            channels_->park();
    }

    bool isCpu() const { return !channels_; }
    bool isOwnEngine() const { return channels_ && !isGuest_; }
    bool canFill(const Transfer &fill) const { return isCpu() || takesPatternOf(channels_->first(), fill); }

    backend::FenceValue start(const Transfer &transfer) {
        if (channels_)
            return channels_->start(transfer);
        transferOnCpu(transfer);
        return {};
    }

    void wait(const backend::FenceValue &fence) const {
        if (channels_)
            channels_->wait(fence);
    }

private:
    std::unique_ptr<ChannelGroup> channels_;
    bool isGuest_ = false;
};

void copyThroughStage(Gpu &gpu, Mover &reader, Mover &writer, const Transfer &transfer) {
    const uint64_t width = std::min(transfer.width, stageBytes);
    const uint64_t height = std::min<uint64_t>(transfer.height, stageBytes / width);
    const uint64_t depth = std::min<uint64_t>(transfer.depth, stageBytes / (width * height));
    const Transfer::Corner most{width, height, depth};
    const Transfer::Pitch packed{width, width * height};
    const uint64_t parts = transfer.countParts(most);

    struct Stage {
        std::shared_ptr<backend::Block> block;
        backend::FenceValue filled{}, emptied{};
    };
    std::array<Stage, 2> stages;
    for (Stage &stage : std::span(stages).first(std::min(parts, stages.size())))
        stage.block = gpu.ownMemory().allocate(OwnMemory::Use::Exchange, width * height * depth);

    // An engine that reads stays one part ahead of the writer.
    const uint64_t lead = reader.isCpu() ? 0 : 1;
    for (uint64_t next = 0; next < parts + lead; ++next) {
        if (next < parts) {
            Stage &stage = stages[next % 2];
            Transfer in = transfer.partNumber(next, most);
            in.to = stage.block->data();
            in.toPitch = packed;
            writer.wait(stage.emptied);
            stage.filled = reader.start(in);
        }
        if (next >= lead) {
            Stage &stage = stages[(next - lead) % 2];
            Transfer out = transfer.partNumber(next - lead, most);
            out.from = stage.block->data();
            out.fromPitch = packed;
            reader.wait(stage.filled);
            stage.emptied = writer.start(out);
        }
    }
    writer.wait(stages[(parts - 1) % 2].emptied);
}

/// The application's pages, bound for the time of one copy. They get addresses of their own, so other copies
/// and imports of the same pages do not collide with them.
class LentPages {
public:
    LentPages(Connection &connection, const std::byte *pages, size_t size, bool readOnly)
        : connection_(connection), addresses_(reserveAligned(size, 0)), size_(size) {
        connection.bind(
            {.address = data(), .size = size, .whole = true, .readOnly = readOnly, .elsewhere = pages});
    }
    LentPages(const LentPages &) = delete;
    LentPages &operator=(const LentPages &) = delete;
    ~LentPages() { connection_.unbind(data(), size_); }

    std::byte *data() const { return addresses_.get(); }

private:
    Connection &connection_;
    const Addresses addresses_;
    const size_t size_;
};

/// An integrated GPU reaches the CPU's pages as fast as its own, so it copies a long row straight from or to
/// them. The ends, which share their pages with other data, are staged. Returns false if it has done nothing.
bool copyInPlace(Gpu &gpu, Mover &reader, Mover &writer, const Transfer &transfer) {
    Mover &engine = reader.isCpu() ? writer : reader;
    if (gpu.hardware().isDiscrete() || reader.isCpu() == writer.isCpu() || !engine.isOwnEngine() ||
        transfer.height != 1 || transfer.depth != 1 || transfer.width <= 2 * stageBytes)
        return false;
    // Pinning for writing would copy a private mapping's pages, and mark a shared one's file as changed.
    if (reader.isCpu() && !gpu.hardware().hasReadOnlyPages)
        return false;
    const std::byte *plain = reader.isCpu() ? transfer.from : transfer.to;
    const uint64_t head = -addressOf(plain) % os::pageSize();
    const uint64_t tail = (transfer.width - head) % os::pageSize();
    Transfer middle = transfer.part({head, 0, 0}, {transfer.width - head - tail, 1, 1});
    std::optional<LentPages> lent;
    try {
        lent.emplace(gpu.connection(), plain + head, middle.width, reader.isCpu());
    } catch (const Error &error) {
        // The kernel cannot pin every kind of page, and staging needs less memory.
        if (error.code() == ZE_RESULT_ERROR_DEVICE_LOST)
            throw;
        return false;
    }
    if (reader.isCpu())
        middle.from = lent->data();
    else
        middle.to = lent->data();
    engine.wait(engine.start(middle));
    if (head != 0)
        copyThroughStage(gpu, reader, writer, transfer.part({0, 0, 0}, {head, 1, 1}));
    if (tail != 0)
        copyThroughStage(gpu, reader, writer, transfer.part({transfer.width - tail, 0, 0}, {tail, 1, 1}));
    return true;
}

void fillThroughStage(Gpu &gpu, Mover &writer, const Transfer &fill) {
    const Transfer::Corner most{std::min(fill.width, std::max(stageBytes, fill.pattern.size())), 1, 1};
    const auto stage = gpu.ownMemory().allocate(OwnMemory::Use::Exchange, most.x);
    transferOnCpu({.to = stage->data(), .width = most.x, .pattern = fill.pattern});
    backend::FenceValue end{};
    for (uint64_t number = 0; number < fill.countParts(most); ++number) {
        const Transfer part = fill.partNumber(number, most);
        end = writer.start({.to = part.to, .from = stage->data(), .width = part.width});
    }
    writer.wait(end);
}

} // namespace

bool managesAlone(Gpu &gpu, const Channel &channel, const Transfer &transfer) {
    if (!takesPatternOf(channel, transfer))
        return false;
    AddressMap &addresses = gpu.addresses();
    return addresses.reach(gpu, transfer.to, transfer.spanOf(transfer.toPitch)).gpu == &gpu &&
           (transfer.from == nullptr ||
            addresses.reach(gpu, transfer.from, transfer.spanOf(transfer.fromPitch)).gpu == &gpu);
}

void stageTransfer(Gpu &gpu, Channel &channel, const Transfer &transfer) {
    Mover writer(gpu, channel, transfer.to, transfer.spanOf(transfer.toPitch));
    if (transfer.from != nullptr) {
        Mover reader(gpu, channel, transfer.from, transfer.spanOf(transfer.fromPitch));
        if (!reader.isCpu() || !writer.isCpu()) {
            if (!copyInPlace(gpu, reader, writer, transfer))
                copyThroughStage(gpu, reader, writer, transfer);
            return;
        }
    } else if (!writer.canFill(transfer)) {
        fillThroughStage(gpu, writer, transfer);
        return;
    }
    writer.wait(writer.start(transfer));
}

} // namespace nadir::intel
