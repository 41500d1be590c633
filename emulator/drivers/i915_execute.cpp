// EXECBUFFER2, without relocations.
#include "drivers/i915_client.h"
#include "drivers/shared_files.h"

#include <bit>

namespace nadir::emulator {
namespace {

using ListedObject = drm_i915_gem_exec_object2;

constexpr unsigned i915AddressBits = 48;
constexpr std::uint64_t i915AddressEnd = std::uint64_t{1} << i915AddressBits;

std::uint64_t canonical(std::uint64_t address) {
    return static_cast<std::int64_t>(address << (64 - i915AddressBits)) >> (64 - i915AddressBits);
}

void checkListed(const ListedObject &entry) {
    require(entry.relocation_count == 0 &&
            !(entry.flags & (__EXEC_OBJECT_UNKNOWN_FLAGS | EXEC_OBJECT_NEEDS_GTT)));
    require(std::popcount(entry.alignment) <= 1);
    require(!(entry.flags & EXEC_OBJECT_PINNED) ||
            entry.offset == canonical(entry.offset & ~std::uint64_t{4095}));
    require(!(entry.flags & EXEC_OBJECT_PAD_TO_SIZE) || entry.pad_to_size % 4096 == 0);
}

} // namespace

void I915Client::checkRequest(const drm_i915_gem_execbuffer2 &request) {
    constexpr std::uint64_t illegal =
        __I915_EXEC_UNKNOWN_FLAGS | I915_EXEC_CONSTANTS_MASK | I915_EXEC_RESOURCE_STREAMER;
    require(request.buffer_count > 0 && !(request.flags & illegal));
    require((request.flags & (I915_EXEC_FENCE_ARRAY | I915_EXEC_USE_EXTENSIONS)) ||
            zero(request.num_cliprects, request.cliprects_ptr));
    require(request.DR1 == 0 && (request.DR4 == 0 || request.DR4 == UINT32_MAX));
    require((request.batch_start_offset | request.batch_len) % 8 == 0);
    require(!(request.flags & I915_EXEC_SECURE), ENODEV);
}

I915Client::Fences I915Client::readFences(const Caller &caller, const drm_i915_gem_execbuffer2 &request) {
    Fences fences;
    const auto add = [&](const drm_i915_gem_exec_fence &fence, std::uint64_t point, bool waits) {
        require(!(fence.flags & __I915_EXEC_FENCE_UNKNOWN_FLAGS));
        const std::shared_ptr<SyncObject> &object = syncObjects.at(fence.handle);
        if (waits)
            fences.after.add(object->fenceAt(point));
        if (fence.flags & I915_EXEC_FENCE_SIGNAL)
            fences.signalled.emplace_back(object, point);
    };
    if (request.flags & I915_EXEC_USE_EXTENSIONS) {
        require(!(request.flags & I915_EXEC_FENCE_ARRAY) && request.num_cliprects == 0);
        forEachExtension(caller, request.cliprects_ptr, [&](std::uint32_t name, std::uint64_t address) {
            require(name == DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES);
            const auto list = caller.read<drm_i915_gem_execbuffer_ext_timeline_fences>(address);
            const auto handles =
                caller.readArray<drm_i915_gem_exec_fence>(list.handles_ptr, list.fence_count);
            const auto points = caller.readArray<std::uint64_t>(list.values_ptr, list.fence_count);
            for (size_t index = 0; index < handles.size(); ++index) {
                const bool waits = handles[index].flags & I915_EXEC_FENCE_WAIT;
                const bool signals = handles[index].flags & I915_EXEC_FENCE_SIGNAL;
                require(!(waits && signals && points[index] != 0));
                add(handles[index], points[index],
                    waits && (!signals || syncObjects.at(handles[index].handle)->submitted(0)));
            }
        });
    } else if (request.flags & I915_EXEC_FENCE_ARRAY) {
        for (const auto &fence :
             caller.readArray<drm_i915_gem_exec_fence>(request.cliprects_ptr, request.num_cliprects))
            add(fence, 0, fence.flags & I915_EXEC_FENCE_WAIT);
    }
    if (const std::uint64_t which = request.flags & (I915_EXEC_FENCE_IN | I915_EXEC_FENCE_SUBMIT)) {
        require(std::has_single_bit(which));
        // Waiting for the other batch to start is not emulated.
        require(which == I915_EXEC_FENCE_IN, EOPNOTSUPP);
        fences.after.add(fenceOfSyncFile(machine, caller, static_cast<int>(request.rsvd2)));
    }
    return fences;
}

/// Leaves the address of each object in its entry.
std::shared_ptr<AddressSpace> I915Client::makeResident(std::vector<ListedObject> &list) {
    auto memory = std::make_shared<AddressSpace>(i915AddressBits);
    std::map<const BufferObject *, std::uint64_t> placed;
    for (const bool pinned : {true, false})
        for (ListedObject &entry : list) {
            if (pinned != ((entry.flags & EXEC_OBJECT_PINNED) != 0))
                continue;
            const std::shared_ptr<BufferObject> &object = objects.at(entry.handle);
            checkListed(entry);
            if (object->owner && !object->pinned)
                require(SharedMemory::canPin(object->owner, object->start, object->size, true), EFAULT);
            object->pinned = true;
            const std::uint64_t page =
                object->mayBeInVram && !isForeign(*object) ? card.gpu().vramPageSize() : 4096;
            const std::uint64_t alignment = std::max<std::uint64_t>(entry.alignment, page);
            const std::uint64_t size = std::max<std::uint64_t>(
                object->size, entry.flags & EXEC_OBJECT_PAD_TO_SIZE ? entry.pad_to_size : 0);
            const std::uint64_t end = entry.flags & EXEC_OBJECT_SUPPORTS_48B_ADDRESS
                                          ? i915AddressEnd
                                          : (std::uint64_t{1} << 32) - 4096;
            require(size <= end, ENOSPC);
            std::uint64_t address = entry.offset % i915AddressEnd;
            const auto fits = [&] {
                return address % alignment == 0 && address <= end - size &&
                       !memory->endOfOverlap(address, size);
            };
            if (const auto twice = placed.find(object.get()); twice != placed.end()) {
                require(!pinned || twice->second == address);
                address = twice->second;
            } else if (pinned) {
                require(fits());
            } else if (!fits()) {
                for (address = 0; !fits(); require(address <= end - size, ENOSPC))
                    address = (memory->endOfOverlap(address, size) + alignment - 1) / alignment * alignment;
            }
            note("{}@{:#x} ", entry.handle, address);
            placed[object.get()] = address;
            memory->map(address, {.size = size});
            memory->map(address, {object, 0, object->size});
            entry.offset = canonical(address);
        }
    return memory;
}

Reply I915Client::execute(const Caller &caller, drm_i915_gem_execbuffer2 &request) {
    checkRequest(request);
    const auto given = caller.readArray<ListedObject>(request.buffers_ptr, request.buffer_count);
    const Fences fences = readFences(caller, request);
    Context &of = settledContext(static_cast<std::uint32_t>(request.rsvd1));
    Queue &queue = selectQueue(of, request.flags);
    require(!queue.banned(), EIO);
    card.wake("ioctl EXECBUFFER2");

    std::vector<ListedObject> list = given;
    Job job{fences.after, makeResident(list)};
    const ListedObject &batch = request.flags & I915_EXEC_BATCH_FIRST ? list.front() : list.back();
    const std::uint64_t batchSize = objects.at(batch.handle)->size;
    require(!(batch.flags & EXEC_OBJECT_WRITE));
    require(request.batch_start_offset < batchSize &&
            request.batch_len <= batchSize - request.batch_start_offset);
    job.batch = batch.offset + request.batch_start_offset;

    for (size_t index = 0; index < list.size(); ++index) {
        const ListedObject &entry = list[index];
        require(!(entry.flags & EXEC_OBJECT_CAPTURE) || !of.record->recoverable ||
                card.gpu().version <= 1200);
        const Fence earlier = objects.at(entry.handle)->busyUntil(entry.flags & EXEC_OBJECT_WRITE);
        if (!(entry.flags & EXEC_OBJECT_ASYNC))
            job.after.add(earlier);
        if (entry.offset != given[index].offset)
            caller.write(request.buffers_ptr + index * sizeof entry + offsetof(ListedObject, offset),
                         entry.offset);
    }
    if (of.singleTimeline)
        for (const auto &[place, other] : of.queues)
            job.after.add(other->lastFence());
    if (request.flags & I915_EXEC_FENCE_OUT)
        request.rsvd2 = static_cast<std::uint32_t>(request.rsvd2) |
                        static_cast<std::uint64_t>(installSyncFile(machine, caller, job.done())) << 32;

    for (const ListedObject &entry : list)
        objects.at(entry.handle)
            ->noteUse({job.done(), &queue, queue.engine().value_or(Engine()).type,
                       (entry.flags & EXEC_OBJECT_WRITE) != 0});
    for (const auto &[object, point] : fences.signalled)
        object->attach(point, job.done());
    queue.submit(std::move(job));
    return 0;
}

} // namespace nadir::emulator
