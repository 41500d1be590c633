#include "opencl/memory.h"

#include "opencl/thunk.h"

#include <bit>

namespace nadir::opencl {
namespace {

constexpr cl_mem_flags hostAccessFlags =
    CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;

void clGetMemObjectInfo(Memory &memory, cl_mem_info name, Query query) {
    const Memory::Origin &origin = memory.origin();
    switch (name) {
    case CL_MEM_TYPE:
        return query.give<cl_mem_object_type>(memory.type());
    case CL_MEM_FLAGS:
        return query.give<cl_mem_flags>(origin.flags);
    case CL_MEM_SIZE:
        return query.give<size_t>(memory.bytes());
    case CL_MEM_HOST_PTR:
        return query.give<void *>(origin.hostPointer);
    case CL_MEM_MAP_COUNT:
        return query.give<cl_uint>(memory.mapCount());
    case CL_MEM_REFERENCE_COUNT:
        return query.give<cl_uint>(memory.references());
    case CL_MEM_CONTEXT:
        return query.give<cl_context>(memory.context().handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return query.give<cl_mem>(handleOf(origin.parent));
    case CL_MEM_OFFSET:
        return query.give<size_t>(origin.offset);
    case CL_MEM_USES_SVM_POINTER:
        return query.give<cl_bool>(memory.context().typeOf(origin.hostPointer) == ZE_MEMORY_TYPE_SHARED);
    case CL_MEM_PROPERTIES:
        return query.giveAll(origin.properties);
    default:
        refuseQuery(name);
    }
}

void clSetMemObjectDestructorCallback(Memory &memory, DestructorCallbacks<cl_mem>::Function function,
                                      void *userData) {
    memory.destructorCallbacks().add(function, userData);
}

} // namespace

Memory::Memory(Context &context, cl_mem_object_type type, Origin origin)
    : context_(&context),
      type_(type),
      origin_(std::move(origin)),
      callbacks_(new Farewell{context_, origin_.parent, handle()}) {}

// A callback may free the memory of CL_MEM_USE_HOST_PTR, which a command may still be using.
Memory::~Memory() {
    if (callbacks_->list.isEmpty())
        return;
    try {
        context_->keepUntilIdle(callbacks_);
    } catch (const std::exception &) {
        context_->waitUntilIdle();
    }
}

void Memory::checkHostAccess(Direction direction) const {
    const bool reads = direction == Direction::ToHost;
    if ((origin_.flags &
         (CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY))) != 0)
        refuse(CL_INVALID_OPERATION, "the object's flags are {:#x}, which forbid the host to {} it",
               origin_.flags, reads ? "read" : "write");
}

std::byte *Memory::shadow(size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (!shadow_)
        shadow_ = context_->allocate(ZE_MEMORY_TYPE_HOST, nullptr, bytes, sizeof(cl_long16), CL_MAP_FAILURE);
    return shadow_.get();
}

void Memory::addMapping(const Mapping &mapping) {
    const std::lock_guard lock(mutex_);
    mappings_.push_back(mapping);
}

Memory::Mapping Memory::takeMapping(const void *address) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(mappings_, address, &Mapping::address);
    if (found == mappings_.end())
        refuse(CL_INVALID_VALUE, "no map of this object has given {}", address);
    const Mapping mapping = *found;
    mappings_.erase(found);
    return mapping;
}

cl_uint Memory::mapCount() {
    const std::lock_guard lock(mutex_);
    return static_cast<cl_uint>(mappings_.size());
}

void checkMemoryFlags(cl_mem_flags flags) {
    if ((flags & ~(kernelAccessFlags | hostPointerFlags | hostAccessFlags)) != 0)
        refuse(CL_INVALID_VALUE, "flags is {:#x}, which has unknown bits", flags);
    if (std::popcount(flags & kernelAccessFlags) > 1 || std::popcount(flags & hostAccessFlags) > 1 ||
        ((flags & CL_MEM_USE_HOST_PTR) != 0 && std::popcount(flags & hostPointerFlags) > 1))
        refuse(CL_INVALID_VALUE, "flags is {:#x}, which has bits that exclude each other", flags);
}

Memory::Origin originOf(const cl_mem_properties *properties, cl_mem_flags flags, void *hostPointer) {
    Memory::Origin origin{readProperties(properties, CL_INVALID_PROPERTY, [](auto, auto) { return false; }),
                          flags != 0 ? flags : CL_MEM_READ_WRITE};
    checkMemoryFlags(flags);
    if ((hostPointer != nullptr) != ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0))
        refuse(CL_INVALID_HOST_PTR, "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and "
                                    "here one of the two is missing");
    if ((flags & CL_MEM_USE_HOST_PTR) != 0)
        origin.hostPointer = static_cast<std::byte *>(hostPointer);
    return origin;
}

Memory::Origin originWithin(Memory &parent, cl_mem_flags flags, size_t offset) {
    checkMemoryFlags(flags);
    if ((flags & hostPointerFlags) != 0)
        refuse(CL_INVALID_VALUE, "flags is {:#x}, but only the buffer itself has flags for host_ptr", flags);
    const Memory::Origin &outer = parent.origin();
    const auto inherit = [&](cl_mem_flags group, cl_mem_flags widest, cl_mem_flags narrowest) {
        const cl_mem_flags own = flags & group, given = outer.flags & group;
        if (own != 0 && own != given && own != narrowest && (given & ~widest) != 0)
            refuse(CL_INVALID_VALUE, "flags is {:#x}, which allows more than the buffer's {:#x}", flags,
                   outer.flags);
        return own != 0 ? own : given;
    };
    return {.flags = inherit(kernelAccessFlags, CL_MEM_READ_WRITE, 0) |
                     inherit(hostAccessFlags, 0, CL_MEM_HOST_NO_ACCESS) | (outer.flags & hostPointerFlags),
            .hostPointer = outer.hostPointer != nullptr ? outer.hostPointer + offset : nullptr,
            .parent = &parent,
            .offset = offset};
}

void bindMemories(EntryPoints &entries) {
    BIND_AS(clRetainMemObject, retainObject<Memory>);
    BIND_AS(clReleaseMemObject, releaseObject<Memory>);
    BIND(clGetMemObjectInfo);
    BIND(clSetMemObjectDestructorCallback);
}

} // namespace nadir::opencl
