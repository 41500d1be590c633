#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace nadir::emulator {

/// Work owns a token while it is in flight, and its fence is signalled when that is gone.
using Fence = std::weak_ptr<void>;

/// A timeline of fences. Point 0 stands for the object as a whole.
class SyncObject {
public:
    void attach(std::uint64_t point, const Fence &fence);
    bool submitted(std::uint64_t point) const { return fences_.lower_bound(point) != fences_.end(); }
    bool signalled(std::uint64_t point) const;
    std::uint64_t lastPoint(bool signalledOnly) const;

private:
    std::map<std::uint64_t, Fence> fences_;
};

} // namespace nadir::emulator
