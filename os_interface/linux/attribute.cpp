#include "os_interface/linux/attribute.h"

#include "base/text.h"

#include <fcntl.h>

#include <array>

namespace nadir::os {

size_t Attribute::readBytes(std::span<char> bytes) {
    const std::lock_guard lock(mutex_);
    const auto read = [&] {
        return uninterrupted([&] { return pread(file_.get(), bytes.data(), bytes.size(), 0); });
    };
    // An open file dies with its device's driver. The next driver makes a new one under the same name.
    ssize_t size = file_ ? read() : -1;
    if (size < 0) {
        file_ = Descriptor();
        const std::filesystem::path now = locate_ != nullptr ? locate_(path_) : path_;
        file_ = Descriptor(uninterrupted([&] { return open(now.c_str(), O_RDONLY | O_CLOEXEC); }));
        size = file_ ? read() : -1;
    }
    if (const int error = errno; size < 0)
        failSystem(error, "read", quote(path_.native()));
    return static_cast<size_t>(size);
}

std::string Attribute::readText() {
    std::array<char, 4096> page; // The read fills what is used.
    return std::string(trim({page.data(), readBytes(page)}));
}

AttributeWriter::AttributeWriter(std::filesystem::path path)
    : path_(std::move(path)),
      file_(uninterrupted([&] { return open(path_.c_str(), O_WRONLY | O_CLOEXEC); })) {
    if (const int error = errno; !file_)
        failSystem(error, "write to", quote(path_.native()));
}

void AttributeWriter::write(std::string_view value) const {
    const bool written =
        uninterrupted([&] { return pwrite(file_.get(), value.data(), value.size(), 0); }) >= 0;
    if (const int error = errno; !written)
        failSystem(error, "write", text("{} to {}", quote(value), quote(path_.native())));
}

} // namespace nadir::os
