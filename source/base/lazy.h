// Things that are made on first use.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace nadir {

/// Makes its value once, on whichever thread asks first. If making it throws, the next caller tries again.
template <class T>
class Lazy {
public:
    /// `make` returns a std::unique_ptr to the value.
    template <class Make>
    T &get(Make make) {
        T *ready = ready_.load(std::memory_order_acquire);
        return ready != nullptr ? *ready : makeOnce(make);
    }

    /// Null until it has been made.
    T *peek() const { return ready_.load(std::memory_order_acquire); }

private:
    template <class Make>
    [[gnu::noinline]] T &makeOnce(Make make) {
        const std::lock_guard lock(mutex_);
        if (!value_) {
            value_ = make();
            ready_.store(value_.get(), std::memory_order_release);
        }
        return *value_;
    }

    std::mutex mutex_;
    std::unique_ptr<T> value_;
    std::atomic<T *> ready_{nullptr};
};

/// How many forks lie between this process and the one that loaded the driver. The OS layer counts them.
inline std::atomic<unsigned> forkDepth{0};

/// The process's one T. It is never destroyed, as clients still call the driver while the process exits.
/// A forked child gets a new one: its parent's has threads that are gone and locks that may be held.
template <class T>
T &perProcess() {
    struct Instance {
        unsigned depth = forkDepth;
        Lazy<T> value;
    };
    static std::atomic<Instance *> current{nullptr};
    Instance *instance = current.load(std::memory_order_acquire);
    if (instance == nullptr || instance->depth != forkDepth.load(std::memory_order_relaxed)) {
        auto fresh = std::make_unique<Instance>();
        if (current.compare_exchange_strong(instance, fresh.get()))
            instance = fresh.release();
    }
    return instance->value.get([] { return std::make_unique<T>(); });
}

} // namespace nadir
