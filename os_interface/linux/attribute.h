#pragma once

#include "os_interface/linux/descriptor.h"

#include <filesystem>
#include <mutex>
#include <span>
#include <string>

namespace nadir::os {

/// A file of /sys that is read again and again. It stays open, so a reading is one system call. Any thread
/// may use it, and failures are Errors.
class Attribute {
public:
    /// Says where a file is now.
    using Locate = std::filesystem::path (*)(const std::filesystem::path &);

    explicit Attribute(std::filesystem::path path, Locate locate = nullptr)
        : path_(std::move(path)), locate_(locate) {}

    const std::filesystem::path &path() const { return path_; }

    /// Trimmed.
    std::string readText();
    /// The start of a binary file. Returns how many bytes it has of those asked for.
    size_t readBytes(std::span<char> bytes);

private:
    std::filesystem::path path_;
    Locate locate_;
    std::mutex mutex_;
    Descriptor file_;
};

/// A file of /sys, open for writing. Making one is the check of permission, and changes nothing.
class AttributeWriter {
public:
    explicit AttributeWriter(std::filesystem::path path);

    void write(std::string_view value) const;

private:
    std::filesystem::path path_;
    Descriptor file_;
};

} // namespace nadir::os
