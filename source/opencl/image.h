#pragma once

#include "opencl/image_formats.h"
#include "opencl/memory.h"

namespace nadir::opencl {

/// As in Level Zero, the layers of a 1D array are its rows, and those of a 2D array its slices.
class Image : public Memory {
public:
    static constexpr const char *noun = "an image";
    static constexpr bool isBuffer = false;
    static Image *find(const void *handle) { return findMemory<Image>(handle); }

    /// `contents` has the pitches of its view, and may have no start.
    Image(Context &context, cl_mem_object_type type, Origin origin, const ImageFormat &format,
          const Extent &size, const Grid &contents);

    ze_image_handle_t native() const { return native_.get(); }
    const ImageFormat &format() const { return format_; }
    const Extent &size() const { return size_; }
    size_t bytes() const override { return view_.slicePitch * size_[2]; }
    /// Of its view, as OpenCL gives them.
    size_t rowPitch() const { return view_.rowPitch; }
    size_t slicePitch() const;

    /// Refuses a region that is empty, or that it does not hold.
    Box boxOf(const size_t *origin, const size_t *region) const;
    /// The whole command that copies between the image and memory.
    void transfer(Submission &submission, Direction direction, const Box &box, const Grid &memory,
                  bool isLast = true) const;

    Grid view() override;
    void synchronize(Submission &submission, Direction direction, const Box &box) override;

private:
    ImageFormat format_;
    Extent size_;
    /// It has no start if the view is a shadow or the parent's.
    Grid view_;
    bool isOwnView_ = false;
    Owned<ze_image_handle_t> native_;
};

/// The application's memory for `size` texels. A pitch of 0 leaves no gaps, and a wrong one is refused with
/// `code`.
Grid gridOf(const void *start, size_t rowPitch, size_t slicePitch, cl_mem_object_type type,
            const Extent &size, size_t texelBytes, cl_int code);

ze_image_region_t regionOf(const Box &box);

} // namespace nadir::opencl
