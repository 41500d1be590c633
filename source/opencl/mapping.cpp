// The commands that map, unmap and migrate buffers and images.

#include "opencl/mapping.h"

#include "opencl/buffer.h"
#include "opencl/image.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

/// `texelBytes` is 1 for a buffer.
void *map(Queue &queue, const Command &command, const Ref<Memory> &memory, cl_map_flags flags, const Box &box,
          size_t texelBytes) {
    queue.context().requireOwn(*memory);
    checkMapFlags(flags);
    if ((flags & CL_MAP_READ) != 0)
        memory->checkHostAccess(Direction::ToHost);
    if ((flags & ~cl_map_flags{CL_MAP_READ}) != 0)
        memory->checkHostAccess(Direction::FromHost);

    std::byte *address = memory->view().from(box.origin, texelBytes).start;
    memory->addMapping({address, box, flags != CL_MAP_READ});
    try {
        queue.enqueue(command, [=](Submission &submission) {
            if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
                memory->synchronize(submission, Direction::ToHost, box);
        });
    } catch (...) {
        memory->takeMapping(address);
        throw;
    }
    return address;
}

void *clEnqueueMapBuffer(Queue &queue, Buffer &buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                         size_t size, Events events) {
    buffer.range(offset, size);
    if (size == 0)
        refuse(CL_INVALID_VALUE, "size is 0");
    return map(queue, {CL_COMMAND_MAP_BUFFER, events, blocks}, &buffer, flags, {{offset}, {size, 1, 1}}, 1);
}

void *clEnqueueMapImage(Queue &queue, Image &image, cl_bool blocks, cl_map_flags flags, const size_t *origin,
                        const size_t *region, size_t *rowPitch, size_t *slicePitch, Events events) {
    const Box box = image.boxOf(origin, region);
    requirePointer(rowPitch, "image_row_pitch");
    if (image.slicePitch() != 0)
        requirePointer(slicePitch, "image_slice_pitch");
    *rowPitch = image.rowPitch();
    if (slicePitch != nullptr)
        *slicePitch = image.slicePitch();
    return map(queue, {CL_COMMAND_MAP_IMAGE, events, blocks}, &image, flags, box, image.format().texelBytes);
}

void clEnqueueUnmapMemObject(Queue &queue, Memory &given, void *address, Events events) {
    const Ref<Memory> memory = &queue.context().requireOwn(given);
    const Memory::Mapping mapping = memory->takeMapping(address);
    try {
        queue.enqueue({CL_COMMAND_UNMAP_MEM_OBJECT, events}, [=](Submission &submission) {
            if (mapping.writes)
                memory->synchronize(submission, Direction::FromHost, mapping.box);
        });
    } catch (...) {
        memory->addMapping(mapping);
        throw;
    }
}

// Each device of a context reaches an object where it lies.
void clEnqueueMigrateMemObjects(Queue &queue, cl_uint count, const cl_mem *objects,
                                cl_mem_migration_flags flags, Events events) {
    for (auto *object : requiredList(count, objects, "mem_objects"))
        queue.context().requireOwn(objectOf<Memory>(object));
    checkMigrationFlags(flags);
    queue.enqueue({CL_COMMAND_MIGRATE_MEM_OBJECTS, events}, [](Submission &) {});
}

} // namespace

void checkMapFlags(cl_map_flags flags) {
    if ((flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) != 0 && flags != CL_MAP_WRITE_INVALIDATE_REGION)
        refuse(CL_INVALID_VALUE, "map_flags is {:#x}, which has bits that are unknown or exclude each other",
               flags);
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
    if ((flags &
         ~cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}) != 0)
        refuse(CL_INVALID_VALUE, "flags is {:#x}, which has unknown bits", flags);
}

void bindMappings(EntryPoints &entries) {
    BIND(clEnqueueMapBuffer);
    BIND(clEnqueueMapImage);
    BIND(clEnqueueUnmapMemObject);
    BIND(clEnqueueMigrateMemObjects);
}

} // namespace nadir::opencl
