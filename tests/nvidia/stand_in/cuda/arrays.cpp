// Arrays, and texture and surface objects. Those are only checked and counted, as no kernel here reads them.

#include "arrays.h"

#include "address_space.h"
#include "contexts.h"
#include "controls.h"
#include "devices.h"
#include "pages.h"
#include "stream.h"

#include <algorithm>

namespace stand_in {
namespace {

struct Texture {
    CUarray array;
};
struct Surface {
    CUarray array;
};
using Textures = Handles<CUtexObject, Texture>;
using Surfaces = Handles<CUsurfObject, Surface>;

bool isNormalized(CUarray_format format) {
    return format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4;
}

size_t texelBytesOf(CUarray_format format, unsigned channels) {
    require(channels == 1 || channels == 2 || channels == 4);
    if (isNormalized(format)) {
        // They come in threes, of 8 and of 16 bits in turn.
        const unsigned position = format - CU_AD_FORMAT_UNORM_INT8X1;
        require(channels == 1U << position % 3);
        return size_t{channels} << position / 3 % 2;
    }
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return size_t{2} * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return size_t{4} * channels;
    default:
        failUnsupported("the array format " + std::to_string(format));
    }
}

size_t limitOf(CUdevice_attribute attribute) {
    return attributeOf(currentContext()->device, attribute);
}

void checkLinearMemory(const CUDA_RESOURCE_DESC &resource) {
    const auto &box = resource.res.pitch2D;
    require(!isNormalized(box.format) && box.devPtr % limitOf(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0);
    size_t bytes = resource.res.linear.sizeInBytes;
    if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
        const size_t rowBytes = box.width * texelBytesOf(box.format, box.numChannels);
        require(box.pitchInBytes >= rowBytes &&
                box.pitchInBytes % limitOf(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0);
        bytes = (box.height - 1) * box.pitchInBytes + rowBytes;
    }
    require(findRegion(box.devPtr, bytes) != nullptr);
}

template <class Objects>
bool anyUses(CUarray array) {
    return std::ranges::any_of(Objects::all(),
                               [&](const auto &entry) { return entry.second->array == array; });
}

} // namespace

ImageObjects countImageObjects() {
    return {Arrays::all().size(), Textures::all().size(), Surfaces::all().size()};
}

} // namespace stand_in

using namespace stand_in;

CUresult cuArray3DCreate(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor) {
    return callUnsafe([&] {
        const bool isLayered = (descriptor->Flags & CUDA_ARRAY3D_LAYERED) != 0;
        require(descriptor->Width != 0);
        require(isLayered ? descriptor->Depth != 0 : descriptor->Height != 0 || descriptor->Depth == 0);
        const size_t texelBytes = texelBytesOf(descriptor->Format, descriptor->NumChannels);
        Array array{*descriptor, texelBytes, descriptor->Width * texelBytes,
                    std::max<size_t>(descriptor->Height, 1), std::max<size_t>(descriptor->Depth, 1)};
        const size_t bytes = array.rowBytes * array.rows * array.slices;
        array.charge = chargeDevice(bytes);
        array.texels = MemoryFile::create(bytes)->map(0, bytes);
        *handle = Arrays::add(std::make_shared<Array>(std::move(array)));
    });
}

CUresult cuArrayDestroy(CUarray array) {
    return callUnsafe([&] {
        Stream::synchronizeAll();
        require(!anyUses<Textures>(array) && !anyUses<Surfaces>(array), CUDA_ERROR_ARRAY_IS_MAPPED);
        Arrays::remove(array);
    });
}

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *desc, const CUDA_RESOURCE_VIEW_DESC *view) {
    return callUnsafe([&] {
        if (view != nullptr)
            failUnsupported("resource views");
        const bool isArray = resource->resType == CU_RESOURCE_TYPE_ARRAY;
        if (isArray)
            Arrays::find(resource->res.array.hArray);
        else
            checkLinearMemory(*resource);
        require(desc->filterMode == CU_TR_FILTER_MODE_POINT || (desc->flags & CU_TRSF_READ_AS_INTEGER) == 0);
        // CUDA would clamp instead, without a word.
        for (const CUaddress_mode mode : desc->addressMode)
            require((desc->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 || mode == CU_TR_ADDRESS_MODE_CLAMP ||
                    mode == CU_TR_ADDRESS_MODE_BORDER);
        *texture =
            Textures::add(std::make_shared<Texture>(Texture{isArray ? resource->res.array.hArray : nullptr}));
    });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
    return callUnsafe([&] { Textures::remove(texture); });
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource) {
    return callUnsafe([&] {
        require(resource->resType == CU_RESOURCE_TYPE_ARRAY);
        const CUarray array = resource->res.array.hArray;
        require((Arrays::find(array)->descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0);
        *surface = Surfaces::add(std::make_shared<Surface>(Surface{array}));
    });
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
    return callUnsafe([&] { Surfaces::remove(surface); });
}
