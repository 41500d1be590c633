#pragma once

#include "backend/queue.h"
#include "backend/semaphore.h"

namespace nadir::backend {

/// A device that is open for compute. Any thread may call anything, and failures are Errors. Core has
/// checked the arguments against the device's description. It lives as long as the process.
class Device {
public:
    virtual ~Device() = default;

    /// The sentence of the Error that it may throw becomes the build log.
    virtual std::shared_ptr<const Program> build(const ProgramSource &source) = 0;

    /// The first step of a build from OpenCL C. It fails in the same way.
    virtual Translation translate(const ProgramInput &input, std::span<const Header> headers) = 0;

    virtual std::unique_ptr<Queue> createQueue(const ze_command_queue_desc_t &desc) = 0;

    /// Called only if the back end's features have semaphores. On success, the descriptor has been closed.
    virtual std::shared_ptr<Semaphore> importSemaphore(int /*descriptor*/, Semaphore::Kind) {
        return nullptr;
    }

    // These four are called only if the description has images.

    /// How images of this format can be sampled. None means that the device has no such images.
    virtual ze_image_sampler_filter_flags_t filtersOf(const TexelFormat &) const { return 0; }
    /// Whether createImage() takes a spec with such a Yuv.
    virtual bool readsYuv(ze_image_format_layout_t) const { return false; }
    /// Null to have the image in plain device memory. `spec` has no place yet. Views of a storage differ from
    /// its image only in their samplers, and in formats of the same size.
    virtual std::shared_ptr<ImageStorage> createImageStorage(const ImageSpec & /*spec*/) { return nullptr; }
    virtual ImageRef createImage(const ImageSpec &) {
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device has no images");
    }

    struct Clocks {
        std::chrono::nanoseconds host;
        uint64_t deviceTicks;
    };
    /// Both clocks at one moment; the host's is os::rawMonotonicTime().
    virtual Clocks readClocks() = 0;
};

} // namespace nadir::backend
