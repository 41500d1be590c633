#pragma once

#include "call.h"

#include <bit>
#include <map>
#include <memory>
#include <mutex>

namespace stand_in {

/// The live objects of one kind. No handle is given twice, so the use of a destroyed one always fails.
template <class Handle, class Object>
class Handles {
public:
    static Handle add(std::shared_ptr<Object> object) {
        Handles &self = instance();
        const std::lock_guard lock(self.mutex_);
        const auto handle = std::bit_cast<Handle>(self.last_ += 0x100);
        self.objects_[handle] = std::move(object);
        return handle;
    }

    static std::shared_ptr<Object> find(Handle handle) {
        Handles &self = instance();
        const std::lock_guard lock(self.mutex_);
        const auto found = self.objects_.find(handle);
        require(found != self.objects_.end(), CUDA_ERROR_INVALID_HANDLE);
        return found->second;
    }

    static std::shared_ptr<Object> remove(Handle handle) {
        Handles &self = instance();
        const std::lock_guard lock(self.mutex_);
        auto entry = self.objects_.extract(handle);
        require(!entry.empty(), CUDA_ERROR_INVALID_HANDLE);
        return std::move(entry.mapped());
    }

    static std::map<Handle, std::shared_ptr<Object>> all() {
        const std::lock_guard lock(instance().mutex_);
        return instance().objects_;
    }

private:
    /// It is never destroyed, as the driver's threads may still call while the process exits.
    static Handles &instance() {
        static Handles &only = *new Handles;
        return only;
    }

    std::mutex mutex_;
    uint64_t last_ = 0;
    std::map<Handle, std::shared_ptr<Object>> objects_;
};

} // namespace stand_in
