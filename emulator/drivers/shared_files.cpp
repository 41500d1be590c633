#include "drivers/shared_files.h"

#include <fmt/format.h>

#include <linux/dma-buf.h>

namespace nadir::emulator {
namespace {

struct SyncFile : OpenFile, Worker {
    Progress work() override {
        if (std::exchange(readable, fence.signalled()))
            return Progress::idle;
        if (!readable)
            return Progress::waiting;
        std::ignore = ::write(backing.get(), "", 1);
        return Progress::advanced;
    }

    Fence fence;
    bool readable = false;
};

} // namespace

DmaBuf::DmaBuf(Machine &machine, std::shared_ptr<BufferObject> of) : object(std::move(of)) {
    path = "/dmabuf:";
    if (!object->exported) {
        object->exported = std::make_shared<Node>();
        object->exported->path = path;
        object->exported->mode = 0600;
        object->exported->inode = ++machine.lastDmaBufId;
        // It cannot be opened through /proc.
        object->exported->openError = ENXIO;
        object->exported->size = object->size;
    }
    node = object->exported;
}

Reply DmaBuf::ioctl(const Caller &caller) {
    require(static_cast<std::uint32_t>(caller.arguments[1]) == DMA_BUF_IOCTL_SYNC, ENOTTY);
    const std::uint64_t access = caller.read<dma_buf_sync>(caller.arguments[2]).flags;
    require(!(access & ~DMA_BUF_SYNC_VALID_FLAGS_MASK) && (access & DMA_BUF_SYNC_RW));
    if ((access & DMA_BUF_SYNC_END) || object->busyUntil(access & DMA_BUF_SYNC_WRITE).signalled())
        return 0;
    return Reply::Kind::retry;
}

Reply DmaBuf::seek(const Caller &caller) {
    const int whence = caller.integer(2);
    require(caller.arguments[1] == 0 && (whence == SEEK_SET || whence == SEEK_END));
    return whence == SEEK_END ? static_cast<std::int64_t>(object->size) : 0;
}

Reply DmaBuf::map(const Caller &caller) {
    const std::uint64_t size = caller.arguments[1];
    const std::uint64_t offset = object->binding->mapsDmaBufsFromStart ? 0 : caller.arguments[5];
    require(size <= object->size && offset <= object->size - size);
    object->mappedByProgram = true;
    Reply reply(Reply::Kind::mapElsewhere);
    reply.value = static_cast<std::int64_t>(object->start + offset);
    return reply;
}

std::string DmaBuf::fdinfo() {
    return fmt::format("size:\t{}\nexp_name:\tdrm\n", object->size);
}

int installSyncFile(Machine &machine, const Caller &caller, const Fence &fence) {
    const auto file = std::make_shared<SyncFile>();
    file->path = "anon_inode:sync_file";
    file->fence = fence;
    const int descriptor = caller.install(machine.files.add(file, O_RDONLY | O_CLOEXEC));
    if (file->work() == Progress::waiting)
        machine.workers.push_back(file);
    return descriptor;
}

Fence fenceOfSyncFile(const Machine &machine, const Caller &caller, int descriptor) {
    const auto file = std::dynamic_pointer_cast<SyncFile>(machine.files.find(caller.thread, descriptor));
    require(file != nullptr);
    return file->fence;
}

} // namespace nadir::emulator
