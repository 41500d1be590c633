#pragma once

#include "os_interface/linux/descriptor.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace nadir::os {

/// A connection to one of the kernel's generic netlink families. Any thread may use it, and failures are
/// Errors: NOT_AVAILABLE where the kernel has no such family.
class GenericNetlink {
public:
    /// The bytes of each attribute, by its type.
    struct Attributes : std::map<uint16_t, std::string> {
        Attributes &set(uint16_t type, uint32_t number);
        uint32_t number(uint16_t type) const;
        std::string name(uint16_t type) const;
    };

    explicit GenericNetlink(const std::string &family);

    /// Returns the attributes of each reply. `dump` asks for all of something.
    std::vector<Attributes> request(uint8_t command, const Attributes &attributes, bool dump = false);

private:
    std::string name_;
    std::mutex mutex_;
    Descriptor socket_;
    uint16_t family_;
    uint32_t sequence_ = 0;
};

} // namespace nadir::os
