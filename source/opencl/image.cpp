#include "opencl/image.h"

#include "opencl/buffer.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

bool isArray(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

bool hasHeight(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
}

Extent sizeOf(const cl_image_desc &desc, const ze_device_image_properties_t &limits) {
    const auto checked = [](const char *name, size_t value, uint64_t most) {
        if (value == 0 || value > most)
            refuse(value == 0 ? CL_INVALID_IMAGE_DESCRIPTOR : CL_INVALID_IMAGE_SIZE,
                   "{} is {}; it must be from 1 to {}", name, value, most);
        return value;
    };
    const cl_mem_object_type type = desc.image_type;
    const uint64_t side = type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? limits.maxImageBufferSize
                          : type == CL_MEM_OBJECT_IMAGE3D      ? limits.maxImageDims3D
                                                               : limits.maxImageDims2D;
    Extent size{checked("image_width", desc.image_width, side),
                hasHeight(type) ? checked("image_height", desc.image_height, side) : 1,
                type == CL_MEM_OBJECT_IMAGE3D ? checked("image_depth", desc.image_depth, side) : 1};
    if (isArray(type))
        size[hasHeight(type) ? 2 : 1] =
            checked("image_array_size", desc.image_array_size, limits.maxImageArraySlices);
    return size;
}

Ref<Image> clCreateImageWithProperties(Context &context, const cl_mem_properties *properties,
                                       cl_mem_flags flags, const cl_image_format *givenFormat,
                                       const cl_image_desc *desc, void *hostPointer) {
    constexpr cl_int badDesc = CL_INVALID_IMAGE_DESCRIPTOR;
    const DeviceFacts &facts = context.home().facts();
    if (!facts.hasImages())
        refuse(CL_INVALID_OPERATION, "the device has no images");
    const std::optional<ImageFormat> format = ImageFormat::of(givenFormat);
    requirePointer(desc, "image_desc", badDesc);
    const cl_mem_object_type type = desc->image_type;
    imageTypeOf(type, badDesc);
    if (desc->num_mip_levels != 0 || desc->num_samples != 0)
        refuse(badDesc, "num_mip_levels and num_samples must be 0");
    if (type != CL_MEM_OBJECT_IMAGE1D_BUFFER && desc->buffer != nullptr)
        refuse(type == CL_MEM_OBJECT_IMAGE2D ? CL_INVALID_OPERATION : badDesc,
               "only an image of type CL_MEM_OBJECT_IMAGE1D_BUFFER lies in another object");

    Memory::Origin origin = originOf(properties, flags, hostPointer);
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        Memory::Origin within =
            originWithin(context.requireOwn(objectOf<Buffer>(desc->buffer, badDesc)), flags, 0);
        within.properties = std::move(origin.properties);
        origin = std::move(within);
    }
    const Extent size = sizeOf(*desc, facts.images);
    // Only a kernel that writes to an sRGB image is at fault, so such an image may have any flags.
    if (!format || !format->isSupported(context, type, CL_MEM_READ_ONLY))
        refuse(CL_IMAGE_FORMAT_NOT_SUPPORTED,
               "the device has no such image with the channel order {:#x} and the type {:#x}",
               givenFormat->image_channel_order, givenFormat->image_channel_data_type);
    if (origin.parent && size[0] * format->texelBytes > origin.parent->bytes())
        refuse(badDesc, "the image has {} bytes, and its buffer {}", size[0] * format->texelBytes,
               origin.parent->bytes());

    const bool hasSlices = isArray(type) || type == CL_MEM_OBJECT_IMAGE3D;
    const size_t rowPitch = origin.parent ? 0 : desc->image_row_pitch,
                 slicePitch = hasSlices ? desc->image_slice_pitch : 0;
    if (hostPointer == nullptr && (rowPitch != 0 || slicePitch != 0))
        refuse(badDesc, "the pitches must be 0 where there is no host_ptr");
    const Grid contents = gridOf(hostPointer, rowPitch, slicePitch, type, size, format->texelBytes, badDesc);
    if (contents.rowPitch % format->texelBytes != 0 || contents.slicePitch % contents.rowPitch != 0)
        refuse(badDesc, "the pitches are {} and {}; a row must have whole texels, and a slice whole rows",
               rowPitch, slicePitch);
    return make<Image>(context, type, std::move(origin), *format, size, contents);
}

Ref<Image> clCreateImage(Context &context, cl_mem_flags flags, const cl_image_format *format,
                         const cl_image_desc *desc, void *hostPointer) {
    return clCreateImageWithProperties(context, nullptr, flags, format, desc, hostPointer);
}

/// These functions have no descriptor, and so another code for a wrong one.
Ref<Image> createOldImage(Context &context, cl_mem_flags flags, const cl_image_format *format,
                          const cl_image_desc &desc, void *hostPointer) try {
    return clCreateImage(context, flags, format, &desc, hostPointer);
} catch (const Refusal &refusal) {
    throw Refusal(refusal.code() == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : refusal.code(),
                  refusal.what());
}

Ref<Image> clCreateImage2D(Context &context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                           size_t height, size_t rowPitch, void *hostPointer) {
    return createOldImage(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, rowPitch},
                          hostPointer);
}

Ref<Image> clCreateImage3D(Context &context, cl_mem_flags flags, const cl_image_format *format, size_t width,
                           size_t height, size_t depth, size_t rowPitch, size_t slicePitch,
                           void *hostPointer) {
    return createOldImage(context, flags, format,
                          {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, rowPitch, slicePitch},
                          hostPointer);
}

void clGetImageInfo(Image &image, cl_image_info name, Query query) {
    const cl_mem_object_type type = image.type();
    switch (name) {
    case CL_IMAGE_FORMAT:
        return query.give<cl_image_format>(image.format().given);
    case CL_IMAGE_ELEMENT_SIZE:
        return query.give<size_t>(image.format().texelBytes);
    case CL_IMAGE_ROW_PITCH:
        return query.give<size_t>(image.rowPitch());
    case CL_IMAGE_SLICE_PITCH:
        return query.give<size_t>(image.slicePitch());
    case CL_IMAGE_WIDTH:
        return query.give<size_t>(image.size()[0]);
    case CL_IMAGE_HEIGHT:
        return query.give<size_t>(hasHeight(type) ? image.size()[1] : 0);
    case CL_IMAGE_DEPTH:
        return query.give<size_t>(type == CL_MEM_OBJECT_IMAGE3D ? image.size()[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return query.give<size_t>(isArray(type) ? image.size()[hasHeight(type) ? 2 : 1] : 0);
    case CL_IMAGE_BUFFER:
        return query.give<cl_mem>(handleOf(image.origin().parent));
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
        return query.give<cl_uint>(0);
    default:
        refuseQuery(name);
    }
}

} // namespace

Grid gridOf(const void *start, size_t rowPitch, size_t slicePitch, cl_mem_object_type type,
            const Extent &size, size_t texelBytes, cl_int code) {
    const size_t rowBytes = size[0] * texelBytes;
    Grid grid{static_cast<std::byte *>(const_cast<void *>(start)), rowPitch != 0 ? rowPitch : rowBytes,
              slicePitch};
    const size_t rows = hasHeight(type) ? size[1] : 1;
    // Nothing overflows below this.
    constexpr size_t mostPitch = size_t{1} << 47;
    if (grid.rowPitch < rowBytes || std::max(rowPitch, slicePitch) > mostPitch ||
        (slicePitch != 0 && slicePitch / grid.rowPitch < rows))
        refuse(code, "the pitches are {} and {}, which do not suit slices of {} rows of {} bytes", rowPitch,
               slicePitch, rows, rowBytes);
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slicePitch != 0)
        grid.rowPitch = std::exchange(grid.slicePitch, 0);
    if (grid.slicePitch == 0)
        grid.slicePitch = grid.rowPitch * size[1];
    return grid;
}

ze_image_region_t regionOf(const Box &box) {
    const auto narrow = [](size_t number) { return static_cast<uint32_t>(number); };
    return {narrow(box.origin[0]), narrow(box.origin[1]), narrow(box.origin[2]),
            narrow(box.size[0]),   narrow(box.size[1]),   narrow(box.size[2])};
}

Image::Image(Context &context, cl_mem_object_type type, Origin given, const ImageFormat &format,
             const Extent &size, const Grid &contents)
    : Memory(context, type, std::move(given)), format_(format), size_(size), view_(contents) {
    if (origin().hostPointer == nullptr)
        view_ = gridOf(nullptr, 0, 0, type, size, format.texelBytes, CL_INVALID_IMAGE_DESCRIPTOR);
    if (const size_t own = size[0] * size[1] * size[2] * format.texelBytes;
        own > context.maxAllocationBytes())
        refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the image has {} bytes; the limit is {}", own,
               context.maxAllocationBytes());

    ze_image_desc_t desc = format.describe(type);
    desc.width = size[0];
    desc.height = hasHeight(type) ? static_cast<uint32_t>(size[1]) : 1;
    desc.depth = type == CL_MEM_OBJECT_IMAGE3D ? static_cast<uint32_t>(size[2]) : 1;
    desc.arraylevels = isArray(type) ? static_cast<uint32_t>(size[hasHeight(type) ? 2 : 1]) : 0;
    const ze_custom_pitch_exp_desc_t pitch{ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC, desc.pNext,
                                           view_.rowPitch, hasHeight(type) ? view_.slicePitch : 0};
    ze_image_pitched_exp_desc_t place{ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC, desc.pNext};
    if (origin().parent) {
        place.ptr = static_cast<Buffer &>(*origin().parent).data();
    } else if (context.home().facts().reachesPlainMemory()) {
        if (view_.start == nullptr)
            view_.start = shadow(bytes());
        place.ptr = view_.start;
        place.pNext = &pitch;
        isOwnView_ = true;
    }
    if (place.ptr != nullptr)
        desc.pNext = &place;
    ze_image_handle_t handle = nullptr;
    check(ze.ImageCreate(context.native(), context.home().native(), &desc, &handle),
          CL_MEM_OBJECT_ALLOCATION_FAILURE);
    native_.reset(handle);

    if (contents.start == nullptr || contents.start == place.ptr)
        return;
    context.runNow([&](ze_command_list_handle_t list) {
        Submission submission(list, context.home());
        transfer(submission, Direction::FromHost, {{}, size}, contents);
    });
}

size_t Image::slicePitch() const {
    if (type() == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return view_.rowPitch;
    return isArray(type()) || type() == CL_MEM_OBJECT_IMAGE3D ? view_.slicePitch : 0;
}

Box Image::boxOf(const size_t *origin, const size_t *region) const {
    const Box box{extentOf(origin, "origin"), extentOf(region, "region")};
    for (size_t d = 0; d < 3; ++d)
        if (box.size[d] == 0 || box.origin[d] >= size_[d] || box.size[d] > size_[d] - box.origin[d])
            refuse(CL_INVALID_VALUE,
                   "the region is {} x {} x {} at ({}, {}, {}), which is empty or not within the image's {} "
                   "x {} x {}",
                   box.size[0], box.size[1], box.size[2], box.origin[0], box.origin[1], box.origin[2],
                   size_[0], size_[1], size_[2]);
    return box;
}

void Image::transfer(Submission &submission, Direction direction, const Box &box, const Grid &memory,
                     bool isLast) const {
    // Level Zero's pitches have 32 bits.
    const size_t outer = box.size[2] > 1 ? 2 : 1;
    if (box.size[outer] > 1 && (outer == 2 ? memory.slicePitch : memory.rowPitch) > UINT32_MAX) {
        Box part = box;
        part.size[outer] = 1;
        for (Extent step{}; step[outer] < box.size[outer]; ++step[outer], ++part.origin[outer])
            transfer(submission, direction, part, memory.from(step),
                     isLast && step[outer] + 1 == box.size[outer]);
        return;
    }
    const ze_image_region_t region = regionOf(box);
    const auto rowPitch =
        static_cast<uint32_t>(box.size[1] > 1 ? memory.rowPitch : box.size[0] * format_.texelBytes);
    const auto slicePitch = static_cast<uint32_t>(box.size[2] > 1 ? memory.slicePitch : 0);
    if (direction == Direction::ToHost)
        submission.append(isLast, ze.CommandListAppendImageCopyToMemoryExt, memory.start, native(), &region,
                          rowPitch, slicePitch);
    else
        submission.append(isLast, ze.CommandListAppendImageCopyFromMemoryExt, native(), memory.start, &region,
                          rowPitch, slicePitch);
}

Grid Image::view() {
    if (view_.start != nullptr)
        return view_;
    return {origin().parent ? origin().parent->view().start : shadow(bytes()), view_.rowPitch,
            view_.slicePitch};
}

void Image::synchronize(Submission &submission, Direction direction, const Box &box) {
    const size_t texelBytes = format_.texelBytes;
    if (origin().parent)
        origin().parent->synchronize(submission, direction,
                                     {{box.origin[0] * texelBytes}, {box.size[0] * texelBytes, 1, 1}});
    else if (!isOwnView_)
        transfer(submission, direction, box, view().from(box.origin, texelBytes));
}

void bindImages(EntryPoints &entries) {
    BIND(clCreateImage);
    BIND(clCreateImageWithProperties);
    BIND(clCreateImage2D);
    BIND(clCreateImage3D);
    BIND(clGetImageInfo);
}

} // namespace nadir::opencl
