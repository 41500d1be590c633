#include "core/copy_rules.h"

#include "base/boxes.h"
#include "base/numbers.h"

namespace nadir::core {

void checkSide(const CommandList &list, uint32_t waitCount, Context &context, const void *start, size_t size,
               const char *name, ze_memory_access_attribute_t access) {
    if (list.isImmediate() && waitCount == 0) {
        try {
            context.allocations().checkRange(start, size, name, access);
            return;
        } catch (const Error &) {
            if (backend::Stream &stream = *list.submitter().stream(); stream.submitted() == stream.end())
                throw;
        }
    }
    context.allocations().checkRange(start, size, name);
}

void checkBox(const CommandList &list, uint32_t waitCount, const void *first, backend::Pitch pitch,
              const backend::Extent &size, const char *name, ze_memory_access_attribute_t access) {
    using Wide = unsigned __int128;
    const Wide sliceBytes = Wide{size[1] - 1} * pitch.row + size[0];
    const auto bytes =
        static_cast<size_t>(std::min<Wide>(Wide{size[2] - 1} * pitch.slice + sliceBytes, SIZE_MAX));
    // A gap that can hold a page need not be mapped.
    constexpr size_t smallestPage = 4096;
    const bool skipsPages = (size[1] > 1 && pitch.row >= size[0] + smallestPage) ||
                            (size[2] > 1 && pitch.slice >= sliceBytes + smallestPage);
    if (skipsPages)
        list.context().allocations().checkRange(first, bytes, name);
    checkSide(list, waitCount, list.context(), first, skipsPages ? size[0] : bytes, name, access);
}

bool overlapsItself(const backend::CopyRegion &copy) {
    const auto &[width, height, depth] = copy.size;
    if (copy.to == copy.from || (height > 1 && copy.toPitch.row != copy.fromPitch.row) ||
        (depth > 1 && copy.toPitch.slice != copy.fromPitch.slice))
        return false;
    const size_t to = numberOf(copy.to), from = numberOf(copy.from);
    return boxesOverlap(std::max(to, from) - std::min(to, from), {width, height, depth}, copy.toPitch.row,
                        copy.toPitch.slice);
}

} // namespace nadir::core
