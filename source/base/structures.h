// Level Zero's conventions for passing structures, arrays and strings.
#pragma once

#include "base/error.h"

#include <algorithm>
#include <memory>
#include <type_traits>

namespace nadir {

inline constexpr unsigned maxChainLength = 64;

/// The structure of type `stype` in a pNext chain, or null. Structures of other types are skipped.
template <class Extension, class Void>
Extension *findInChain(Void *pNext, uint32_t stype) {
    struct Link {
        uint32_t stype;
        Void *pNext;
    };
    for (unsigned length = 0; pNext != nullptr; ++length) {
        if (length == maxChainLength)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a pNext chain is cyclic, or longer than {} structures",
                 maxChainLength);
        const auto *link = static_cast<const Link *>(pNext);
        if (link->stype == stype)
            return static_cast<Extension *>(pNext);
        pNext = link->pNext;
    }
    return nullptr;
}

/// For the pNext parameter of a function that has no extension yet, and must not ignore one.
inline void refuseExtensions(const void *pNext) {
    if (pNext != nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "pNext has a structure of type {:#x}, which Nadir does not know",
             *static_cast<const uint32_t *>(pNext));
}

/// Fills an output structure, leaving its `stype` and `pNext` as the caller set them.
template <class Structure>
void fillOutput(Structure &to, Structure from) {
    from.stype = to.stype;
    from.pNext = to.pNext;
    to = from;
}

/// Fills the structure of type `stype` in an output chain, if the caller put one there.
template <class Extension>
void fillExtension(void *pNext, uint32_t stype, const Extension &value) {
    if (auto *extension = findInChain<Extension>(pNext, stype))
        fillOutput(*extension, value);
}

/// Count, then fill: with no array or a count of 0, reports how many `items` there are; otherwise calls
/// `fill(slot, item)` for as many as fit.
template <class Slot, class Items, class Fill>
void enumerate(uint32_t &count, Slot *slots, const Items &items, Fill fill) {
    const auto available = static_cast<uint32_t>(std::size(items));
    const bool filling = slots != nullptr && count != 0;
    count = filling ? std::min(count, available) : available;
    for (uint32_t i = 0; filling && i < count; ++i)
        fill(slots[i], items[i]);
}

template <class Structure, class Items>
void enumerateStructures(uint32_t &count, Structure *slots, const Items &items) {
    enumerate(count, slots, items, [](Structure &slot, const Structure &item) { fillOutput(slot, item); });
}

template <class Value, class Items>
void enumerateValues(uint32_t &count, Value *slots, const Items &items) {
    enumerate(count, slots, items, [](Value &slot, const Value &item) { slot = item; });
}

/// `objects` holds pointers.
template <class Handle, class Objects>
void enumerateHandles(uint32_t &count, Handle *slots, const Objects &objects) {
    enumerate(count, slots, objects, [](Handle &slot, const auto &object) { slot = object->handle(); });
}

/// Size, then fill, for a string and its terminating null.
template <class Size>
void returnString(Size &size, char *buffer, std::string_view value) {
    const auto needed = static_cast<Size>(value.size() + 1);
    const bool filling = buffer != nullptr && size != 0;
    size = filling ? std::min(size, needed) : needed;
    if (filling)
        copyText({buffer, size}, value);
}

} // namespace nadir
