#include "devices/host/image.h"

#include "base/lazy.h"

#include <mutex>
#include <unordered_map>

namespace nadir::host {
namespace {

/// A bindless image reaches a launch as a number, which may be anything if the kernel does not use it.
struct LiveImages {
    std::mutex mutex;
    std::unordered_map<uint64_t, const compiler::ImageDescriptor *> byHandle;
};

class PlainImage final : public backend::Image {
public:
    explicit PlainImage(const backend::ImageSpec &spec)
        : Image(spec), descriptor_(compiler::describeImage(spec)) {
        auto &live = perProcess<LiveImages>();
        const std::lock_guard lock(live.mutex);
        live.byHandle.emplace(handle(), &descriptor_);
    }
    PlainImage(const PlainImage &) = delete;
    PlainImage &operator=(const PlainImage &) = delete;

    ~PlainImage() override {
        auto &live = perProcess<LiveImages>();
        const std::lock_guard lock(live.mutex);
        live.byHandle.erase(handle());
    }

    uint64_t handle() const override { return reinterpret_cast<uintptr_t>(&descriptor_); }

private:
    const compiler::ImageDescriptor descriptor_;
};

} // namespace

backend::ImageRef makeImage(const backend::ImageSpec &spec) {
    return std::make_shared<PlainImage>(spec);
}

std::optional<compiler::ImageDescriptor> findImage(uint64_t handle) {
    auto &live = perProcess<LiveImages>();
    const std::lock_guard lock(live.mutex);
    const auto found = live.byHandle.find(handle);
    return found != live.byHandle.end() ? std::optional(*found->second) : std::nullopt;
}

} // namespace nadir::host
