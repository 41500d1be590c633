#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace nadir::intel::kernels {

/// A node of a zebin's YAML. Whatever is not as it is asked for is thrown as malformed().
struct Yaml {
    static Yaml parse(std::string_view document);

    /// An empty node where there is none.
    const Yaml &operator[](std::string_view name) const;
    explicit operator bool() const { return !key.empty(); }

    /// 0 where there is no such node.
    uint32_t number(uint32_t most) const;
    bool isTrue() const;

    /// Empty in a sequence.
    std::string key;
    std::string value;
    std::vector<Yaml> children;
};

} // namespace nadir::intel::kernels
