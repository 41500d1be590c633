#include "opencl/buffer.h"

#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

Ref<Buffer> clCreateBufferWithProperties(Context &context, const cl_mem_properties *properties,
                                         cl_mem_flags flags, size_t size, void *hostPointer) {
    Memory::Origin origin = originOf(properties, flags, hostPointer);
    if (size == 0 || size > context.maxAllocationBytes())
        refuse(CL_INVALID_BUFFER_SIZE, "size is {}; it must be from 1 to {}", size,
               context.maxAllocationBytes());
    void *base = nullptr;
    if (size_t room = 0; context.typeOf(origin.hostPointer) != ZE_MEMORY_TYPE_UNKNOWN) {
        check(ze.MemGetAddressRange(context.native(), hostPointer, &base, &room));
        if (room -= origin.hostPointer - static_cast<std::byte *>(base); size > room)
            refuse(CL_INVALID_BUFFER_SIZE, "size is {}, and the allocation has {} bytes from host_ptr on",
                   size, room);
    }
    return make<Buffer>(context, std::move(origin), size, hostPointer);
}

Ref<Buffer> clCreateBuffer(Context &context, cl_mem_flags flags, size_t size, void *hostPointer) {
    return clCreateBufferWithProperties(context, nullptr, flags, size, hostPointer);
}

Ref<Buffer> clCreateSubBuffer(Buffer &buffer, cl_mem_flags flags, cl_buffer_create_type type,
                              const void *info) {
    if (buffer.origin().parent)
        refuse(CL_INVALID_MEM_OBJECT, "the buffer is a sub-buffer itself");
    if (type != CL_BUFFER_CREATE_TYPE_REGION)
        refuse(CL_INVALID_VALUE, "buffer_create_type is {:#x}, not CL_BUFFER_CREATE_TYPE_REGION", type);
    requirePointer(info, "buffer_create_info");
    const auto &[offset, size] = *static_cast<const cl_buffer_region *>(info);
    if (size == 0)
        refuse(CL_INVALID_BUFFER_SIZE, "the region's size is 0");
    buffer.range(offset, size);
    Memory::Origin origin = originWithin(buffer, flags, offset);
    if (const size_t alignment = buffer.context().home().facts().bufferAlignment(); offset % alignment != 0)
        refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, "the region's origin is {}, which is no multiple of {}",
               offset, alignment);
    return make<Buffer>(buffer, std::move(origin), size);
}

} // namespace

Buffer::Buffer(Context &context, Origin given, size_t bytes, const void *contents)
    : Memory(context, CL_MEM_OBJECT_BUFFER, std::move(given)), bytes_(bytes) {
    const DeviceFacts &facts = context.home().facts();
    if (std::byte *lent = origin().hostPointer;
        lent != nullptr && (facts.reachesPlainMemory() || context.typeOf(lent) != ZE_MEMORY_TYPE_UNKNOWN)) {
        data_ = lent;
        return;
    }
    own_ = context.allocate(context.bufferMemoryType(), &context.home(), bytes, facts.bufferAlignment(),
                            CL_MEM_OBJECT_ALLOCATION_FAILURE);
    data_ = own_.get();
    isHostVisible_ = context.bufferMemoryType() == ZE_MEMORY_TYPE_HOST;
    if (contents != nullptr && isHostVisible_)
        std::memcpy(data_, contents, bytes);
    else if (contents != nullptr)
        context.runNow([&](ze_command_list_handle_t list) {
            check(ze.CommandListAppendMemoryCopy(list, data_, contents, bytes, nullptr, 0, nullptr));
        });
}

Buffer::Buffer(Buffer &parent, Origin given, size_t bytes)
    : Memory(parent.context(), CL_MEM_OBJECT_BUFFER, std::move(given)),
      bytes_(bytes),
      data_(parent.data_ + origin().offset) {}

std::byte *Buffer::range(size_t offset, size_t size) const {
    if (offset > bytes_ || size > bytes_ - offset)
        refuse(CL_INVALID_VALUE, "{} bytes from offset {} do not lie within the buffer's {}", size, offset,
               bytes_);
    return data_ + offset;
}

Grid Buffer::view() {
    if (origin().parent)
        return origin().parent->view().from({origin().offset});
    return {origin().hostPointer != nullptr ? origin().hostPointer : isHostVisible_ ? data_ : shadow(bytes_)};
}

void Buffer::synchronize(Submission &submission, Direction direction, const Box &box) {
    std::byte *own = data_ + box.origin[0], *viewed = view().start + box.origin[0];
    if (direction == Direction::FromHost)
        std::swap(own, viewed);
    copyAction(viewed, own, box.size[0])(submission);
}

void bindBuffers(EntryPoints &entries) {
    BIND(clCreateBuffer);
    BIND(clCreateBufferWithProperties);
    BIND(clCreateSubBuffer);
}

} // namespace nadir::opencl
