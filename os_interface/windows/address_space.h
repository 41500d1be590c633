// The address ranges that the driver holds. Windows frees a range only whole, and maps a view only where
// nothing is. So to put a view into a reservation, that is freed, and the rest of it is reserved again.
#pragma once

#include "os_interface/memory.h"
#include "os_interface/windows/system.h"

#include <map>
#include <mutex>

namespace nadir::os {

DWORD protectionFor(Access access);

/// Any thread may use it. Addresses are multiples of mappingSize(), and sizes of pageSize().
class AddressSpace {
public:
    static AddressSpace &get();

    /// Null if there is no room. `wish` may be null.
    std::byte *claim(const void *wish, size_t size, size_t alignment, bool committed);
    void release(std::byte *start, size_t size) noexcept;

    /// These two take the place of reserved addresses, and of whole views or committed ranges.
    void mapView(std::byte *start, size_t size, HANDLE section, size_t offset);
    void vacate(std::byte *start, size_t size);

    void protect(std::byte *start, size_t size, Access access);

private:
    enum class Kind : uint8_t { Reserved, Committed, View };
    struct Piece {
        std::byte *end;
        Kind kind;
    };
    using Pieces = std::map<std::byte *, Piece>;

    Pieces::iterator firstAfter(std::byte *start);
    Pieces::iterator drop(Pieces::iterator piece) noexcept;
    void reserveAt(std::byte *start, std::byte *end);
    void clear(std::byte *start, std::byte *end);

    std::mutex mutex_;
    Pieces pieces_;
};

} // namespace nadir::os
