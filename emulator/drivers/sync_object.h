#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace nadir::emulator {

/// Work owns a token while it is in flight. A fence is signalled when all of its tokens are gone.
class Fence {
public:
    Fence() = default;
    explicit Fence(const std::shared_ptr<void> &token) : tokens_{token} {}

    void add(const Fence &other);
    bool signalled() const;

private:
    std::vector<std::weak_ptr<void>> tokens_;
};

/// A timeline of fences. Point 0 stands for the object as a whole.
class SyncObject {
public:
    void attach(std::uint64_t point, const Fence &fence);
    bool submitted(std::uint64_t point) const { return fences_.lower_bound(point) != fences_.end(); }
    /// Of the point and all before it. Throws EINVAL if it has not been submitted.
    Fence fenceAt(std::uint64_t point) const;
    std::uint64_t lastPoint(bool signalledOnly) const;

private:
    std::map<std::uint64_t, Fence> fences_;
};

} // namespace nadir::emulator
