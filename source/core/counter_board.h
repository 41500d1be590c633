#pragma once

#include "common/sync/watcher.h"
#include "core/ipc_handle.h"

namespace nadir::core {

/// Counters in shared memory that follow signals, for kernels and other processes to watch. A counter is used
/// again once it has reached its goal; it only rises, so an old goal stays reached and an old address valid.
/// It lives as long as the process, and any thread may use it.
class CounterBoard {
public:
    struct Mark {
        uint32_t index = 0;
        uint64_t goal = 0;
    };

    explicit CounterBoard(backend::Backend &backend);

    /// A counter that reaches its goal when `state` is signalled.
    Mark follow(const backend::EventRef &state);

    uint64_t *address(Mark mark) const;
    IpcHandle ipcHandle(Mark mark) const;
    /// The state that a handle's counter stands for.
    static backend::EventRef open(const IpcHandle &handle);

    /// For the counters in the application's memory.
    const std::shared_ptr<backend::Watcher> &poller() const { return poller_; }

private:
    using Key = std::weak_ptr<backend::EventState>;

    void reach(const Key &state, Mark mark, bool signalled) noexcept;

    /// A notifier, then the counters.
    const std::shared_ptr<backend::Block> memory_;
    backend::Notifier &notifier_;
    const std::shared_ptr<backend::Watcher> poller_;
    std::mutex mutex_;
    std::map<Key, Mark, std::owner_less<>> following_;
    std::vector<uint32_t> idle_;
    uint32_t used_ = 0;
};

} // namespace nadir::core
