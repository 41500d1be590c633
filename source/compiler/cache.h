#pragma once

#include "base/hash.h"

#include <filesystem>
#include <optional>
#include <string>

namespace nadir::compiler {

/// Compiled modules on disk, shared between processes. Whatever goes wrong here is a miss, never a failure.
class Cache {
public:
    /// No caching where `directory` is empty, or `mostBytes` is 0.
    Cache(const std::filesystem::path &directory, uint64_t mostBytes)
        : directory_(mostBytes != 0 ? directory : ""), mostBytes_(mostBytes) {}

    std::optional<std::string> find(const Digest &key) const;
    void store(const Digest &key, std::string_view contents) const;

private:
    /// Throws unless the folder can be trusted: what it holds will be executed.
    std::filesystem::path entryPath(const Digest &key) const;
    /// Removes the entries that were used longest ago, and the remains of writers that were killed.
    void prune() const;

    std::filesystem::path directory_;
    uint64_t mostBytes_;
};

} // namespace nadir::compiler
