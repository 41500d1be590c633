// Intel's out-of-tree i915: binding, batches that see what is bound, and user fences.
#include "drivers/prelim_client.h"

#include <bit>

namespace nadir::emulator {
namespace {

std::uint64_t withoutSign(const Gpu &gpu, std::uint64_t address) {
    return address & ((std::uint64_t{1} << gpu.addressBits()) - 1);
}

/// The binding that holds an address, or the end.
template <class Ranges>
auto findBound(Ranges &ranges, std::uint64_t address) {
    const auto next = ranges.upper_bound(address);
    return next != ranges.begin() && address - std::prev(next)->first < std::prev(next)->second.size
               ? std::prev(next)
               : ranges.end();
}

} // namespace

Reply PrelimClient::bind(const Caller &caller, const prelim::Bind &request) {
    enum Extension : std::uint8_t { oldUserFence, uuid, pageAttributes, userFence };
    note("vm={} obj={} offset={:#x} addr={:#x} range={:#x} flags={:#x} ", request.vm, request.handle,
         request.offset, request.start, request.length, request.flags);
    const Gpu &gpu = card.gpu();
    const std::shared_ptr<Vm> &vm = addressSpaces_.at(request.vm);
    require(vm->memory && !(request.flags & prelim::bindDescriptor));
    const std::shared_ptr<BufferObject> &object = objects.at(request.handle);
    const bool local = object->mayBeInVram && !isForeign(*object);
    const std::uint64_t start = withoutSign(gpu, request.start);
    require(request.length != 0 &&
            (start | request.offset | request.length) % (local ? gpu.vramPageSize() : 4096) == 0);
    require(request.length <= object->size && request.offset <= object->size - request.length);
    require(!object->privateTo || object->privateTo == vm, EPERM);

    std::optional<prelim::UserFence> fence;
    forEachExtension(caller, request.extensions, [&](std::uint16_t name, std::uint64_t address) {
        require(name <= userFence);
        require(name != uuid, ENOENT);
        if (name == pageAttributes) {
            const auto index = caller.read<std::uint64_t>(address + sizeof(i915_user_extension));
            note("pat_index={} ", index);
            return require(index <= (gpu.isPonteVecchio() ? 7 : 3));
        }
        require(!fence);
        fence = caller.read<prelim::UserFence>(address);
        require(fence->address % 8 == 0);
        caller.read<std::uint64_t>(fence->address);
    });
    // The last page is the kernel's.
    require(start + request.length <= (std::uint64_t{1} << gpu.addressBits()) - 65536);
    require(findBound(vm->bound, start) == vm->bound.end() &&
                !vm->memory->endOfOverlap(start, request.length),
            EEXIST);
    require(!fence || (request.flags & prelim::bindImmediately));
    // On Xe-HPG a page table is for one kind of memory. The kernel would evict the neighbour instead.
    constexpr std::uint64_t tableSpan = 2 << 20;
    const auto mixes = [&](std::uint64_t address) {
        const std::uint64_t table = address / tableSpan * tableSpan;
        const auto covering = findBound(vm->bound, table);
        const auto other = covering != vm->bound.end() ? covering : vm->bound.lower_bound(table);
        return other != vm->bound.end() && other->first < table + tableSpan && other->second.local != local;
    };
    require(gpu.isPonteVecchio() || !(mixes(start) || mixes(start + request.length - 1)), ENOSPC);

    card.wake("ioctl VM_BIND");
    vm->bound[start] = {request.length, local};
    // Pages are pinned after the call has returned, so nobody hears of a failure until the GPU faults.
    const bool isPinned =
        !object->owner || SharedMemory::canPin(object->owner, object->start + request.offset, request.length,
                                               !object->readOnly);
    if (isPinned)
        vm->memory->map(start, {object, request.offset, request.length,
                                object->readOnly || (request.flags & prelim::bindReadOnly),
                                !gpu.isPonteVecchio() || (object->region != 0 && !isForeign(*object)) ||
                                    (vm->faults && local)});
    if (fence)
        caller.write(fence->address, fence->value);
    ++binding->interrupts;
    return 0;
}

Reply PrelimClient::unbind(const prelim::Bind &request) {
    note("vm={} addr={:#x} range={:#x} ", request.vm, request.start, request.length);
    Vm &vm = *addressSpaces_.at(request.vm);
    require(request.handle == 0 && !(request.flags & prelim::bindDescriptor));
    const auto found = findBound(vm.bound, withoutSign(card.gpu(), request.start));
    require(found != vm.bound.end(), ENOENT);
    require(found->second.size == request.length);
    vm.memory->unmap(found->first, request.length);
    vm.bound.erase(found);
    return 0;
}

Reply PrelimClient::waitForUserFence(const Caller &caller, prelim::Wait &request) {
    constexpr std::uint16_t withoutContext = 1 << 15, absoluteTime = 1 << 14, firstComparison = 1 << 8;
    const unsigned comparison = request.comparison ^ firstComparison;
    require(!(request.flags & ~(withoutContext | absoluteTime)) && comparison < 8 && request.mask != 0);
    const unsigned bytes = std::max(std::bit_ceil<unsigned>(std::bit_width(request.mask)) / 8, 1U);
    require(request.address % bytes == 0);
    const bool absolute = request.flags & absoluteTime;
    const std::int64_t passed = nowNs() - (absolute ? 0 : caller.startNs);
    const bool late = request.timeoutNs >= 0 && passed >= request.timeoutNs;
    // The kernel does not poll: a store that no interrupt follows is seen only when the time is up.
    if (!caller.resumed)
        caller.kept = std::make_shared<std::uint64_t>();
    std::uint64_t &seen = *std::static_pointer_cast<std::uint64_t>(caller.kept);
    if (std::exchange(seen, binding->interrupts) == binding->interrupts && caller.resumed && !late)
        return Reply::Kind::retry;

    std::uint64_t found = 0;
    caller.copyIn(&found, request.address, bytes);
    found &= request.mask;
    const std::uint64_t wanted = request.value & request.mask;
    const auto ahead = static_cast<std::int64_t>((found - wanted) << (64 - 8 * bytes));
    const std::array outcomes{found == wanted, found != wanted, found > wanted, found >= wanted,
                              found < wanted,  found <= wanted, (ahead < 0),    (ahead > 0)};
    const bool reached = outcomes.at(comparison);
    if (!reached) {
        const bool banned = !(request.flags & withoutContext) && context(request.context).banned();
        require(request.extensions == 0);
        // A wait that does not sleep never hears of a ban, and none hears that the card is wedged.
        require(!banned || request.timeoutNs == 0, EIO);
        if (!late)
            return Reply::Kind::retry;
    }
    if (!absolute && request.timeoutNs > 0)
        request.timeoutNs = std::max<std::int64_t>(request.timeoutNs - passed, 0);
    return reached ? 0 : -ETIME;
}

void PrelimClient::takeComputeSlices(const Context &of, const Engine &engine, const Job &job) {
    if (engine.type != compute || !card.gpu().isPonteVecchio() || !of.engines)
        return;
    unsigned wanted = 0;
    for (const std::optional<Engine> &each : *of.engines)
        if (each && each->type == compute && each->gt == engine.gt)
            wanted |= 1U << each->instance;
    Binding::ComputeMode &mode = binding->computeModes.at(engine.gt);
    std::erase_if(mode.batches, [](const std::weak_ptr<void> &batch) { return batch.expired(); });
    if (mode.batches.empty())
        mode.engines = std::popcount(wanted) == 3 ? 0xf : wanted;
    require(!(wanted & ~mode.engines), EBUSY);
    mode.batches.push_back(job.token);
}

/// Only contexts whose address space has bindings are emulated, and only objects that are bound there.
Reply PrelimClient::executeBound(const Caller &caller, drm_i915_gem_execbuffer2 &request) {
    constexpr std::uint16_t userFence = 1;
    checkRequest(request);
    require(!(request.flags &
              (I915_EXEC_FENCE_ARRAY | I915_EXEC_FENCE_IN | I915_EXEC_FENCE_SUBMIT | I915_EXEC_FENCE_OUT)),
            EOPNOTSUPP);
    std::optional<prelim::UserFence> fence;
    if (request.flags & I915_EXEC_USE_EXTENSIONS) {
        require(request.num_cliprects == 0);
        forEachExtension(caller, request.cliprects_ptr, [&](std::uint16_t name, std::uint64_t address) {
            require(name <= userFence);
            require(name == userFence, EOPNOTSUPP);
            fence = caller.read<prelim::UserFence>(address);
            require(fence->address % 8 == 0);
        });
    }
    Context &of = context(static_cast<std::uint32_t>(request.rsvd1));
    Queue &queue = selectQueue(of, request.flags);
    require(!queue.banned(), EIO);
    require(of.vm && of.vm->memory, EOPNOTSUPP);

    const auto list = caller.readArray<drm_i915_gem_exec_object2>(request.buffers_ptr, request.buffer_count);
    const drm_i915_gem_exec_object2 &batch =
        request.flags & I915_EXEC_BATCH_FIRST ? list.front() : list.back();
    for (const drm_i915_gem_exec_object2 &entry : list) {
        require(entry.relocation_count == 0 && !(entry.flags & __EXEC_OBJECT_UNKNOWN_FLAGS));
        const auto bound = of.vm->bound.find(withoutSign(card.gpu(), entry.offset));
        require((entry.flags & EXEC_OBJECT_PINNED) && bound != of.vm->bound.end(),
                entry.handle ? EOPNOTSUPP : ENOENT);
        if (&entry == &batch)
            require(!(batch.flags & EXEC_OBJECT_WRITE) && request.batch_start_offset < bound->second.size &&
                    request.batch_len <= bound->second.size - request.batch_start_offset);
    }
    card.wake("ioctl EXECBUFFER2");
    Job job{.memory = of.vm->memory, .batch = batch.offset + request.batch_start_offset};
    takeComputeSlices(of, queue.engine().value_or(Engine()), job);
    if (fence)
        job.finish = [memory = job.memory, at = *fence] { memory->store(at.address, at.value); };
    for (const drm_i915_gem_exec_object2 &entry : list)
        if (entry.handle)
            objects.at(entry.handle)
                ->noteUse({job.done(), &queue, queue.engine().value_or(Engine()).type, false});
    queue.submit(std::move(job));
    return 0;
}

} // namespace nadir::emulator
