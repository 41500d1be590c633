#include "devices/nvidia/images/image.h"

#include "base/lazy.h"
#include "devices/nvidia/images/array.h"
#include "devices/nvidia/memory/residence.h"

#include <bit>
#include <cstring>
#include <unordered_map>

namespace nadir::nvidia {
namespace {

using backend::ImageSpec;
using backend::Sampler;
using backend::TexelFormat;
using compiler::PtxImage;
using compiler::PtxImageUse;

bool hasIntegers(const TexelFormat &format) {
    return format.type == ZE_IMAGE_FORMAT_TYPE_UINT || format.type == ZE_IMAGE_FORMAT_TYPE_SINT;
}

/// Nothing if the texture units cannot read the image. The caller has a Gpu::Use.
std::optional<Cuda::ResourceDesc> resourceOf(const Gpu &gpu, const ImageSpec &spec) {
    if (spec.storage) {
        const Array &array = Array::of(spec);
        if (arrayFormatOf(spec.format) != array.format())
            return std::nullopt;
        return Cuda::ResourceDesc{.start = array.handle()};
    }
    const auto format = linearFormatOf(spec.format);
    const size_t alignment = attributeOf(gpu.device(), Cuda::DeviceAttribute::TextureAlignment);
    const bool isFlat =
        spec.type == ZE_IMAGE_TYPE_1D || spec.type == ZE_IMAGE_TYPE_2D || spec.type == ZE_IMAGE_TYPE_BUFFER;
    if (!format || spec.yuv || !isFlat || reinterpret_cast<uintptr_t>(spec.data) % alignment != 0 ||
        residenceOf(spec.data) != Residence::Device)
        return std::nullopt;
    if (spec.type == ZE_IMAGE_TYPE_BUFFER)
        return Cuda::ResourceDesc{Cuda::ResourceDesc::linear, spec.data, format->channel, format->channels,
                                  size_t{spec.size[0]} * spec.format.bytes};
    return Cuda::ResourceDesc{Cuda::ResourceDesc::pitched,
                              spec.data,
                              format->channel,
                              format->channels,
                              spec.size[0],
                              spec.size[1],
                              spec.pitch.row};
}

/// Whether CUDA has such a texture, and the image may meet the sampler.
bool needsTexture(const ImageSpec &spec, const Sampler &sampler) {
    const bool wraps = sampler.addressMode == ZE_SAMPLER_ADDRESS_MODE_REPEAT ||
                       sampler.addressMode == ZE_SAMPLER_ADDRESS_MODE_MIRROR;
    if ((wraps && !sampler.isNormalized) ||
        (sampler.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR && hasIntegers(spec.format)))
        return false;
    if (sampler.bits() == Sampler{}.bits())
        return true;
    // A program may have very many bindless images, each with a sampler of its own.
    return spec.type != ZE_IMAGE_TYPE_BUFFER && (!spec.sampler || spec.sampler->bits() == sampler.bits());
}

Cuda::TextureDesc describeTexture(const TexelFormat &format, const Sampler &sampler) {
    using Desc = Cuda::TextureDesc;
    // By ze_sampler_address_mode_t.
    constexpr std::array modes{Desc::clamp, Desc::wrap, Desc::clamp, Desc::border, Desc::mirror};
    const int mode = modes.at(sampler.addressMode);
    return {.addressModes = {mode, mode, mode},
            .filter = sampler.filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR ? Desc::linear : Desc::nearest,
            .flags = (hasIntegers(format) ? Desc::readsIntegers : 0) |
                     (sampler.isNormalized ? Desc::isNormalized : 0) | (format.isSrgb ? Desc::isSrgb : 0)};
}

void describeSwizzle(const TexelFormat &format, PtxImage &image) {
    auto reads = format.reads;
    if (format.bits[3] == 0 && reads[3] == TexelFormat::one) {
        image.alpha = hasIntegers(format) ? 1 : std::bit_cast<uint32_t>(1.0F);
        reads[3] = TexelFormat::zero;
    }
    for (uint8_t channel = 0; channel < 4; ++channel)
        if (reads[channel] != (format.bits[channel] != 0 ? channel : TexelFormat::zero))
            image.isSwizzled = 1;
}

/// A surface converts to its array's format. It knows no swizzle, and no sRGB.
bool suitsFormattedStores(const ImageSpec &spec) {
    for (uint8_t channel = 0; channel < 4; ++channel)
        if (spec.format.bits[channel] != 0 && spec.format.writes[channel] != channel)
            return false;
    return !spec.format.isSrgb && arrayFormatOf(spec.format) == Array::of(spec).format();
}

/// Texture objects, which CUDA makes and destroys without waiting for kernels.
class Textures {
public:
    explicit Textures(Gpu &gpu) : gpu_(gpu) {}
    Textures(const Textures &) = delete;
    Textures &operator=(const Textures &) = delete;
    ~Textures() {
        const Gpu::Use use(gpu_);
        for (const auto &[desc, object] : made_)
            cuda().texObjectDestroy.attempt(object);
    }

    /// Returns 0 if CUDA refuses the resource, as it does a pitched image beyond its limits.
    uint64_t get(const Cuda::ResourceDesc &resource, const Cuda::TextureDesc &desc) {
        for (const auto &[other, object] : made_)
            if (other == desc)
                return object;
        made_.reserve(made_.size() + 1);
        uint64_t object = 0;
        const int result = cuda().texObjectCreate.attempt(&object, &resource, &desc, nullptr);
        if (result == Cuda::invalidValue && resource.type != Cuda::ResourceDesc::array)
            return 0;
        cuda().texObjectCreate.check(result);
        return made_.emplace_back(desc, object).second;
    }

private:
    Gpu &gpu_;
    std::vector<std::pair<Cuda::TextureDesc, uint64_t>> made_;
};

class CudaImage;

/// A launch finds its images here, as a bindless one is only a number among the arguments.
struct LiveImages {
    std::mutex mutex;
    std::unordered_map<uint64_t, const CudaImage *> byHandle;
};

class CudaImage final : public backend::Image {
public:
    CudaImage(Gpu &gpu, const ImageSpec &spec)
        : Image(spec),
          textures_(gpu),
          record_{.descriptor = compiler::describeImage(spec)},
          memory_(gpu.own().allocateOnDevice(sizeof record_, alignof(std::max_align_t))) {
        const Gpu::Use use(gpu);
        describeSwizzle(spec.format, record_);
        if (spec.storage) {
            record_.surface = Array::of(spec).surface();
            record_.formattedSurface = suitsFormattedStores(spec) ? record_.surface : 0;
        }
        if (const auto resource = resourceOf(gpu, spec))
            addTextures(*resource);
        gpu.copyNow(memory_->data(), &record_, sizeof record_);
        auto &live = perProcess<LiveImages>();
        const std::lock_guard lock(live.mutex);
        live.byHandle[handle()] = this;
    }
    CudaImage(const CudaImage &) = delete;
    CudaImage &operator=(const CudaImage &) = delete;
    ~CudaImage() override {
        auto &live = perProcess<LiveImages>();
        const std::lock_guard lock(live.mutex);
        live.byHandle.erase(handle());
    }

    uint64_t handle() const override { return reinterpret_cast<uintptr_t>(memory_->data()); }

    /// Its value is 0 if the texture units cannot serve the use by themselves.
    compiler::PtxImageSlot slotFor(PtxImageUse::Kind kind, uint32_t detail) const {
        if (kind == PtxImageUse::Kind::Size)
            return {spec().size.at(detail)};
        if (kind == PtxImageUse::Kind::Surface)
            return {record_.formattedSurface};
        return {record_.isSwizzled != 0 ? 0 : record_.textures[compiler::ptxTextureIndex(detail)],
                record_.alpha};
    }

private:
    void addTextures(const Cuda::ResourceDesc &resource) {
        for (int mode = ZE_SAMPLER_ADDRESS_MODE_NONE; mode <= ZE_SAMPLER_ADDRESS_MODE_MIRROR; ++mode)
            for (const auto filter : {ZE_SAMPLER_FILTER_MODE_NEAREST, ZE_SAMPLER_FILTER_MODE_LINEAR})
                for (const bool isNormalized : {false, true})
                    if (const Sampler sampler{static_cast<ze_sampler_address_mode_t>(mode), filter,
                                              isNormalized};
                        needsTexture(spec(), sampler))
                        record_.textures[compiler::ptxTextureIndex(sampler.bits())] =
                            textures_.get(resource, describeTexture(spec().format, sampler));
    }

    Textures textures_;
    PtxImage record_;
    const std::shared_ptr<backend::Block> memory_;
};

} // namespace

backend::ImageLimits describeImages(int device) {
    using enum Cuda::DeviceAttribute;
    // Every array has a surface, and no limit of textures is lower than that of surfaces.
    const auto least = [device](std::initializer_list<Cuda::DeviceAttribute> facts) {
        uint32_t most = UINT32_MAX;
        for (const Cuda::DeviceAttribute fact : facts)
            most = std::min(most, static_cast<uint32_t>(attributeOf(device, fact)));
        return most;
    };
    // Only the size of a kernel's arguments limits these. Together they fit it.
    constexpr uint32_t samplers = 32, readImages = 256, writtenImages = 128;
    return {
        .basic = {.maxImageDims1D = least({MostSurface2DWidth, MostSurface1DLayeredWidth}),
                  .maxImageDims2D = least({MostSurface2DWidth, MostSurface2DHeight, MostSurface2DLayeredWidth,
                                           MostSurface2DLayeredHeight}),
                  .maxImageDims3D = least({MostSurface3DWidth, MostSurface3DHeight, MostSurface3DDepth}),
                  .maxImageBufferSize = least({MostLinearTextureWidth}),
                  .maxImageArraySlices = least({MostSurface1DLayers, MostSurface2DLayers}),
                  .maxSamplers = samplers,
                  .maxReadImageArgs = readImages,
                  .maxWriteImageArgs = writtenImages},
        // The software sampler loads whole texels. It takes what is not aligned well enough for a texture.
        .baseAlignment = 16,
        .pitchAlignment = least({TexturePitchAlignment}),
        .maxPitch = least({MostTexturePitch})};
}

backend::ImageRef makeImage(Gpu &gpu, const ImageSpec &spec) {
    return std::make_shared<CudaImage>(gpu, spec);
}

ImageSlots imageSlotsFor(const backend::Launch &launch, std::span<const PtxImageUse> uses) {
    if (uses.empty())
        return {};
    const auto wordAt = [&](size_t offset) {
        uint64_t word = 0;
        if (offset + sizeof word <= launch.arguments.size())
            std::memcpy(&word, &launch.arguments[offset], sizeof word);
        return word;
    };
    ImageSlots slots;
    slots.reserve(uses.size());
    std::vector<const backend::ImageStorage *> read, written;
    auto &live = perProcess<LiveImages>();
    const std::lock_guard lock(live.mutex);
    for (const PtxImageUse &use : uses) {
        // A number that the kernel does not come to use may be anything.
        const auto found = live.byHandle.find(wordAt(use.imageOffset));
        if (found == live.byHandle.end())
            return {};
        const ImageSpec &spec = found->second->spec();
        uint32_t detail = use.detail;
        if (use.samplerOffset == PtxImageUse::ownSampler)
            detail &= spec.sampler.value_or(Sampler{}).bits();
        else if (use.samplerOffset != PtxImageUse::constantSampler)
            detail &= wordAt(use.samplerOffset);
        if (slots.emplace_back(found->second->slotFor(use.kind, detail)).value == 0)
            return {};
        if (use.kind != PtxImageUse::Kind::Size)
            (use.kind == PtxImageUse::Kind::Surface ? written : read).push_back(spec.storage.get());
    }
    // A texture would not see what the kernel writes.
    return std::ranges::find_first_of(read, written) == read.end() ? std::move(slots) : ImageSlots{};
}

} // namespace nadir::nvidia
