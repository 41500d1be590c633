#pragma once

#include "base/hash.h"

#include <filesystem>
#include <optional>
#include <string>

namespace nadir::compiler {

/// Compiled modules on disk, shared between processes. Whatever goes wrong here is a miss, never a failure.
class Cache {
public:
    /// No caching where `directory` is empty.
    explicit Cache(std::filesystem::path directory) : directory_(std::move(directory)) {}

    std::optional<std::string> find(const Digest &key) const;
    void store(const Digest &key, std::string_view contents) const;

private:
    /// Throws unless the folder can be trusted: what it holds will be executed.
    std::filesystem::path entryPath(const Digest &key) const;

    std::filesystem::path directory_;
};

} // namespace nadir::compiler
