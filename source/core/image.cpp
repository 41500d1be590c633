#include "core/image.h"

#include "base/numbers.h"
#include "base/structures.h"
#include "core/external_memory.h"
#include "core/image_rules.h"

namespace nadir::core {
namespace {

using backend::Extent;
using backend::ImageSpec;
using backend::Pitch;

constexpr auto invalidImage = ZE_RESULT_ERROR_INVALID_ARGUMENT;

/// All but the format and the place.
ImageSpec specOf(const Device &device, const ze_image_desc_t &desc) {
    ImageSpec spec{.type = desc.type, .size = sizeOf(device, desc)};
    const auto *bindless = findInChain<const ze_image_bindless_exp_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC);
    const ze_image_bindless_exp_flags_t flags = bindless != nullptr ? bindless->flags : 0;
    spec.isBindless = flags != 0;
    if ((flags & ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE) != 0) {
        const auto *sampler =
            findInChain<const ze_sampler_desc_t>(desc.pNext, ZE_STRUCTURE_TYPE_SAMPLER_DESC);
        if (sampler == nullptr)
            fail(invalidImage, "a sampled image needs a ze_sampler_desc_t in its pNext chain");
        spec.sampler = samplerOf(*sampler);
    }
    return spec;
}

Extent sizeOfPlane(Extent size, ze_image_type_t type, const backend::Plane &plane) {
    if (plane.halvesWidth)
        size[0] = (size[0] + 1) / 2;
    if (plane.halvesHeight && type != ZE_IMAGE_TYPE_1DARRAY)
        size[1] = (size[1] + 1) / 2;
    return size;
}

/// A pitch of `given` that is 0 is chosen here.
Pitch pitchOf(const ImageSpec &spec, Pitch given, const backend::ImageLimits &limits) {
    const size_t rowBytes = size_t{spec.size[0]} * spec.format.bytes;
    Pitch pitch{given.row != 0 ? given.row : roundUp(rowBytes, limits.pitchAlignment), given.slice};
    if (pitch.row < rowBytes || pitch.row % limits.pitchAlignment != 0 ||
        (pitch.row > limits.maxPitch && spec.type != ZE_IMAGE_TYPE_BUFFER))
        fail(invalidImage, "the row pitch is {}; it must be a multiple of {}, from a row's {} bytes up to {}",
             pitch.row, limits.pitchAlignment, rowBytes, limits.maxPitch);
    const size_t rowsAlignment = spec.size[2] > 1 ? limits.rowsAlignment : 1;
    if (pitch.slice == 0 || spec.size[2] == 1)
        pitch.slice = pitch.row * roundUp(size_t{spec.size[1]}, rowsAlignment);
    if (pitch.slice % (pitch.row * rowsAlignment) != 0 || pitch.slice / pitch.row < spec.size[1] ||
        pitch.slice > PTRDIFF_MAX / 4 / spec.size[2])
        fail(invalidImage, "the slice pitch is {}; it must be a multiple of {} that holds {} rows",
             pitch.slice, pitch.row * rowsAlignment, spec.size[1]);
    return pitch;
}

/// From the first texel to the end of the last.
size_t spanOf(const ImageSpec &spec) {
    return (spec.size[2] - 1) * spec.pitch.slice + (spec.size[1] - 1) * spec.pitch.row +
           size_t{spec.size[0]} * spec.format.bytes;
}

/// Returns what keeps the application's memory alive, which is null for a virtual mapping and for plain
/// memory.
std::shared_ptr<const void> borrow(Context &context, const Device &device, const void *start, size_t bytes,
                                   size_t alignment) {
    const bool reachesPlainMemory = device.description().access.sharedSystemAllocCapabilities != 0;
    const std::optional<Allocation> allocation =
        reachesPlainMemory && start != nullptr ? context.allocations().find(start)
                                               : context.allocations().require(start, "the image's ptr");
    context.allocations().checkRange(start, bytes, "the image's ptr");
    if (numberOf(start) % alignment != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "the image's ptr is {}, which is no multiple of {}",
             start, alignment);
    return allocation ? context.allocations().blockAt(allocation->base) : nullptr;
}

uint32_t planeOfView(const void *chain) {
    // The experimental structure has the same members.
    for (const auto type :
         {ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXT_DESC, ZE_STRUCTURE_TYPE_IMAGE_VIEW_PLANAR_EXP_DESC})
        if (const auto *planar = findInChain<const ze_image_view_planar_ext_desc_t>(chain, type))
            return planar->planeIndex;
    return 0;
}

} // namespace

Image::Image(Context &context, Device &device, const ze_image_desc_t &desc)
    : context_(context.handle()), device_(context.requireMember(device)), format_(desc.format) {
    const backend::ImageFormat format = formatOf(device, desc);
    isForKernels_ = format.isForKernels;
    const ImageSpec whole = specOf(device, desc);
    Specs specs;
    for (const backend::Plane &plane : format.planes) {
        ImageSpec &spec = specs.emplace_back(whole);
        spec.format = plane.format;
        spec.size = sizeOfPlane(whole.size, whole.type, plane);
    }
    if (const auto *custom = findInChain<const ze_custom_pitch_exp_desc_t>(
            desc.pNext, ZE_STRUCTURE_TYPE_CUSTOM_PITCH_EXP_DESC))
        customPitch_ = withLayersAsRows(desc.type, {custom->rowPitch, custom->slicePitch});
    memory_.id = id_;
    place(context, desc.pNext, specs);
    createPlanes(context, format, specs);
}

void Image::place(Context &context, const void *chain, Specs &specs) {
    // In plain memory the planes follow each other. A custom row pitch holds for all of them.
    const backend::ImageLimits &limits = imageLimitsOf(device_);
    boost::container::static_vector<size_t, 3> offsets;
    size_t used = 0;
    for (ImageSpec &spec : specs) {
        spec.pitch = pitchOf(spec, customPitch_, limits);
        offsets.push_back(roundUp(memory_.bytes, limits.baseAlignment));
        used = offsets.back() + spanOf(spec);
        memory_.bytes = offsets.back() + spec.pitch.slice * spec.size[2];
    }
    const auto placeAt = [&](void *start, const std::shared_ptr<const void> &memory) {
        for (size_t plane = 0; plane < specs.size(); ++plane) {
            specs[plane].data = static_cast<std::byte *>(start) + offsets[plane];
            specs[plane].memory = memory;
        }
    };
    if (const auto *pitched =
            findInChain<const ze_image_pitched_exp_desc_t>(chain, ZE_STRUCTURE_TYPE_PITCHED_IMAGE_EXP_DESC)) {
        placeAt(pitched->ptr, borrow(context, device_, pitched->ptr, used, limits.baseAlignment));
        return;
    }
    if (const uint64_t most = device_.description().device.maxMemAllocSize; memory_.bytes > most)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the image takes {} bytes; the device's maxMemAllocSize is {}",
             memory_.bytes, most);

    backend::MemoryManager &manager = context.driver().backend().memory();
    memory_.physical = findExternalMemory(context, &device_, chain, memory_.bytes,
                                          &backend::MemoryManager::createExportable);
    if (!memory_.physical && customPitch_.row == 0 && customPitch_.slice == 0 && isForKernels_) {
        specs[0].storage = context.withRoom([&] { return device_.backend().createImageStorage(specs[0]); });
        if (specs[0].storage)
            return;
    }
    // A sampler may fetch whole blocks of rows, also past the last one.
    const size_t padding =
        specs[0].type != ZE_IMAGE_TYPE_BUFFER ? (limits.rowsAlignment - 1) * specs.back().pitch.row : 0;
    const std::shared_ptr<backend::Block> block =
        memory_.physical ? manager.place({memory_.physical}, memory_.bytes, limits.baseAlignment)
                         : context.withRoom([&] {
                               return manager.allocate(adapterOf(&device_), ZE_MEMORY_TYPE_DEVICE,
                                                       memory_.bytes + padding, limits.baseAlignment);
                           });
    placeAt(block->data(), block);
}

Image::Image(Context &context, Device &device, const ze_image_desc_t &desc, const Image &viewed)
    : context_(context.handle()),
      device_(context.requireMember(device)),
      format_(desc.format),
      customPitch_(viewed.customPitch_),
      memory_(viewed.memory_) {
    if (&device.card() != &viewed.device_.card())
        fail(invalidImage, "the image is on another device");
    const backend::ImageFormat format = formatOf(device, desc);
    isForKernels_ = format.isForKernels;
    if (format.planes.size() > 1)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, "a view has one plane, and {} has {}",
             backend::nameOf(desc.format), format.planes.size());
    const uint32_t index = planeOfView(desc.pNext);
    if (index >= viewed.planes_.size())
        fail(invalidImage, "planeIndex is {}, but the image's last plane is {}", index,
             viewed.planes_.size() - 1);
    const ImageSpec &plane = viewed.planes_[index]->spec();

    ImageSpec spec = specOf(device, desc);
    spec.format = format.planes[0].format;
    // Intel's driver takes the size of the whole frame for any of its planes.
    if (spec.size == viewed.planes_[0]->spec().size && spec.format.bytes == plane.format.bytes)
        spec.size = plane.size;
    const uint64_t rowBytes = uint64_t{spec.size[0]} * spec.format.bytes;
    const uint64_t planeRowBytes = uint64_t{plane.size[0]} * plane.format.bytes;
    if (rowBytes > planeRowBytes || spec.size[1] > plane.size[1] || spec.size[2] > plane.size[2])
        fail(invalidImage, "the view has {} bytes x {} x {}, and does not fit the image's {} bytes x {} x {}",
             rowBytes, spec.size[1], spec.size[2], planeRowBytes, plane.size[1], plane.size[2]);
    if (plane.storage &&
        (spec.type != plane.type || spec.size != plane.size || spec.format.bytes != plane.format.bytes))
        fail(invalidImage,
             "on this device a view of {} has the image's type, its size and its {} bytes a texel",
             nameOf(plane.type), plane.format.bytes);
    spec.data = plane.data;
    spec.pitch = plane.pitch;
    spec.storage = plane.storage;
    spec.memory = plane.memory;
    createPlanes(context, format, {spec});
}

void Image::createPlanes(Context &context, const backend::ImageFormat &format, const Specs &specs) {
    const auto create = [&](const ImageSpec &spec) {
        return context.withRoom([&] { return device_.backend().createImage(spec); });
    };
    for (const ImageSpec &spec : specs)
        planes_.push_back(create(spec));
    ImageSpec frame = specs.front();
    // With an odd width, the last pixel of a packed row would lack a part of its chroma, and a plane of
    // chroma may have longer rows than that of luma.
    if (!format.yuv || frame.type != ZE_IMAGE_TYPE_2D || frame.storage ||
        specs.back().pitch.row != frame.pitch.row || (specs.size() == 1 && frame.size[0] % 2 != 0) ||
        !device_.backend().readsYuv(format.yuv->layout))
        return;
    backend::Yuv &yuv = frame.yuv.emplace(*format.yuv);
    yuv.u += specs.back().data - frame.data;
    yuv.v += specs.back().data - frame.data;
    frame_ = create(frame);
}

const backend::ImageRef &Image::forKernels() const {
    if (frame_)
        return frame_;
    if (!isForKernels_)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
             "kernels cannot take an image of the format {}; give them views of its planes",
             backend::nameOf(format_));
    // Intel's driver refuses these too.
    if (const backend::TexelFormat &texel = planes_[0]->spec().format;
        texel.bits[0] == 32 &&
        (texel.type == ZE_IMAGE_FORMAT_TYPE_UNORM || texel.type == ZE_IMAGE_FORMAT_TYPE_SNORM))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT,
             "a kernel's floats cannot hold the 32 bits of {}; give it a view of integers",
             backend::nameOf(format_));
    return planes_[0];
}

void Image::outlastKernels() const {
    if (!planes_[0]->spec().isBindless)
        return;
    Driver &driver = device_.driver();
    driver.deferredFrees().add(frame_ ? frame_ : planes_[0], driver.streams().usersOf(id_, context_));
    driver.deferredFrees().collect();
}

} // namespace nadir::core
