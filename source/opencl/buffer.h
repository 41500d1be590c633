#pragma once

#include "opencl/memory.h"

namespace nadir::opencl {

class Buffer : public Memory {
public:
    static constexpr const char *noun = "a buffer";
    static constexpr bool isBuffer = true;
    static Buffer *find(const void *handle) { return findMemory<Buffer>(handle); }

    /// `contents` may be null.
    Buffer(Context &context, Origin origin, size_t bytes, const void *contents);
    /// A sub-buffer.
    Buffer(Buffer &parent, Origin origin, size_t bytes);

    size_t bytes() const override { return bytes_; }
    /// As commands and kernels see it.
    std::byte *data() const { return data_; }
    /// Refuses a range that it does not hold.
    std::byte *range(size_t offset, size_t size) const;

    Grid view() override;
    void synchronize(Submission &submission, Direction direction, const Box &box) override;

private:
    size_t bytes_;
    Allocation own_;
    std::byte *data_ = nullptr;
    bool isHostVisible_ = false;
};

} // namespace nadir::opencl
