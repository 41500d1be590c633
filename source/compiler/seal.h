// A checksum around the helper's replies and the cache's entries, either of which may be cut or damaged.
#pragma once

#include "base/hash.h"

#include <optional>
#include <string>

namespace nadir::compiler {

inline std::string_view asBytes(const Digest &digest) {
    return {reinterpret_cast<const char *>(digest.data()), digest.size()};
}

inline std::string seal(std::string payload) {
    return payload.append(asBytes(digestOf(payload)));
}

/// The payload, if it is whole.
inline std::optional<std::string_view> unseal(std::string_view sealed) {
    if (sealed.size() < sizeof(Digest))
        return std::nullopt;
    const std::string_view payload = sealed.substr(0, sealed.size() - sizeof(Digest));
    return sealed.ends_with(asBytes(digestOf(payload))) ? std::optional(payload) : std::nullopt;
}

} // namespace nadir::compiler
