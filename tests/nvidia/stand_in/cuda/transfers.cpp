#include "transfers.h"

#include "address_space.h"
#include "arrays.h"

#include <cstring>

namespace stand_in {
namespace {

struct Shape {
    size_t width, height, depth;
};

/// The source or the destination of a copy.
struct Side {
    CUdeviceptr start;
    size_t rowPitch, slicePitch;
    bool isPageable = false;
    bool isOnHost = false;
    /// If there is one, `start` counts from its first texel.
    CUarray array = nullptr;

    size_t span(const Shape &shape) const {
        return (shape.depth - 1) * slicePitch + (shape.height - 1) * rowPitch + shape.width;
    }

    std::byte *reach(GpuView &view, const Shape &shape, CUmemAccess_flags access) const {
        if (array != nullptr)
            return Arrays::find(array)->texels.get() + start;
        return isPageable ? std::bit_cast<std::byte *>(start) : view.bytes(start, span(shape), access);
    }
};

Side makeSide(CUdeviceptr start, size_t pitch, size_t rows, const Shape &shape) {
    require(start != 0 && pitch >= shape.width && rows >= shape.height);
    require(pitch <= INT32_MAX || shape.height * shape.depth == 1);
    Side side{start, pitch, pitch * rows};
    const auto region = findRegion(start, side.span(shape));
    side.isPageable = region == nullptr;
    side.isOnHost = side.isPageable || region->kind == Region::Kind::Pinned;
    return side;
}

Side makeSide(CUarray handle, size_t x, size_t y, size_t z, const Shape &shape) {
    const auto array = Arrays::find(handle);
    require(x % array->texelBytes == 0 && shape.width % array->texelBytes == 0);
    require(x + shape.width <= array->rowBytes && y + shape.height <= array->rows &&
            z + shape.depth <= array->slices);
    return {.start = (z * array->rows + y) * array->rowBytes + x,
            .rowPitch = array->rowBytes,
            .slicePitch = array->rows * array->rowBytes,
            .array = handle};
}

struct Copy {
    explicit Copy(const CUDA_MEMCPY3D &box) : shape{box.WidthInBytes, box.Height, box.Depth} {
        for (const CUmemorytype type : {box.srcMemoryType, box.dstMemoryType})
            if (type != CU_MEMORYTYPE_UNIFIED && type != CU_MEMORYTYPE_ARRAY)
                failUnsupported("copies whose memory type is CU_MEMORYTYPE_HOST or CU_MEMORYTYPE_DEVICE");
        require(shape.width != 0 && shape.height != 0 && shape.depth != 0);
        from = box.srcMemoryType == CU_MEMORYTYPE_ARRAY
                   ? makeSide(box.srcArray, box.srcXInBytes, box.srcY, box.srcZ, shape)
                   : makeSide(box.srcDevice + (box.srcZ * box.srcHeight + box.srcY) * box.srcPitch +
                                  box.srcXInBytes,
                              box.srcPitch, box.srcHeight, shape);
        to = box.dstMemoryType == CU_MEMORYTYPE_ARRAY
                 ? makeSide(box.dstArray, box.dstXInBytes, box.dstY, box.dstZ, shape)
                 : makeSide(box.dstDevice + (box.dstZ * box.dstHeight + box.dstY) * box.dstPitch +
                                box.dstXInBytes,
                            box.dstPitch, box.dstHeight, shape);
    }

    void operator()() const {
        GpuView view;
        const std::byte *source = from.reach(view, shape, CU_MEM_ACCESS_FLAGS_PROT_READ);
        std::byte *target = to.reach(view, shape, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        for (size_t z = 0; z < shape.depth; ++z)
            for (size_t y = 0; y < shape.height; ++y)
                std::memmove(target + z * to.slicePitch + y * to.rowPitch,
                             source + z * from.slicePitch + y * from.rowPitch, shape.width);
    }

    Shape shape;
    Side from{}, to{};
};

/// CUDA reads a pageable source during the call. It returns from a copy to pageable memory, or within the
/// host, only when that is done.
void submitCopy(Copy copy, CUstream stream) {
    if (copy.to.isPageable || (copy.to.isOnHost && copy.from.isOnHost)) {
        const auto found = Stream::find(stream);
        found->enqueue(copy);
        found->synchronize();
    } else if (copy.from.isPageable) {
        const auto *source = std::bit_cast<const std::byte *>(copy.from.start);
        const auto staged = std::make_shared<std::vector<std::byte>>(copy.from.span(copy.shape));
        // Only the rows are the caller's to give.
        for (size_t z = 0; z < copy.shape.depth; ++z) {
            for (size_t y = 0; y < copy.shape.height; ++y) {
                const size_t offset = z * copy.from.slicePitch + y * copy.from.rowPitch;
                std::memcpy(staged->data() + offset, source + offset, copy.shape.width);
            }
        }
        copy.from.start = std::bit_cast<CUdeviceptr>(staged->data());
        submit(stream, [copy, staged] { copy(); });
    } else {
        submit(stream, copy);
    }
}

CUresult submitMemset(CUdeviceptr start, unsigned value, unsigned valueBytes, size_t count, CUstream stream) {
    return callInContext([&] {
        if (count != 0)
            submit(stream, makeMemset({start, 0, value, valueBytes, count, 1}));
    });
}

} // namespace

Work makeCopy(const CUDA_MEMCPY3D &copy) {
    const Copy work(copy);
    if (work.from.isPageable || work.to.isPageable)
        failUnsupported("graphs that copy pageable memory");
    return work;
}

Work makeMemset(const CUDA_MEMSET_NODE_PARAMS &memset) {
    if (memset.height != 1)
        failUnsupported("memsets of several rows");
    const size_t element = memset.elementSize;
    const size_t size = memset.width * element;
    require((element == 1 || element == 2 || element == 4) && size != 0 && memset.dst % element == 0 &&
            findRegion(memset.dst, size) != nullptr);
    return [=] {
        GpuView view;
        std::byte *start = view.bytes(memset.dst, size, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        std::memcpy(start, &memset.value, element);
        for (size_t done = element; done < size; done *= 2)
            std::memcpy(start + done, start, std::min(done, size - done));
    };
}

} // namespace stand_in

using namespace stand_in;

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *copy, CUstream stream) {
    return callInContext([&] { submitCopy(Copy(*copy), stream); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    const CUDA_MEMCPY3D row{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .srcDevice = from,
                            .srcPitch = size,
                            .srcHeight = 1,
                            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .dstDevice = to,
                            .dstPitch = size,
                            .dstHeight = 1,
                            .WidthInBytes = size,
                            .Height = 1,
                            .Depth = 1};
    return callInContext([&] {
        if (size != 0)
            submitCopy(Copy(row), stream);
    });
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, size_t count, CUstream stream) {
    return submitMemset(start, value, sizeof value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr start, unsigned short value, size_t count, CUstream stream) {
    return submitMemset(start, value, sizeof value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr start, unsigned value, size_t count, CUstream stream) {
    return submitMemset(start, value, sizeof value, count, stream);
}
