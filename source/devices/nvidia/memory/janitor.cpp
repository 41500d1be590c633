#include "devices/nvidia/memory/janitor.h"

#include "os_interface/thread.h"

namespace nadir::nvidia {
namespace {

constexpr size_t mostOwedBytes = size_t{1} << 30;
constexpr size_t mostChores = 1024;

} // namespace

void Janitor::add(const std::function<void()> &chore, size_t bytes) noexcept {
    try {
        const std::lock_guard lock(mutex_);
        if (!hasThread_)
            os::startThread("nadir-janitor", {}, [this] { serve(); });
        hasThread_ = true;
        chores_.emplace_back(chore, bytes);
        owedBytes_ += bytes;
        changed_.notify_all();
    } catch (const std::exception &) {
        chore();
    }
}

void Janitor::catchUp() {
    std::unique_lock lock(mutex_);
    ++waiters_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return owedBytes_ == 0; });
    --waiters_;
}

void Janitor::catchUpIfBehind() {
    if (std::unique_lock lock(mutex_); owedBytes_ > mostOwedBytes) {
        lock.unlock();
        catchUp();
    }
}

void Janitor::serve() noexcept {
    for (std::unique_lock lock(mutex_);;) {
        changed_.wait(lock, [&] { return !chores_.empty(); });
        const auto isUrgent = [&] {
            return waiters_ != 0 || owedBytes_ > mostOwedBytes || chores_.size() > mostChores;
        };
        while (!isUrgent()) {
            lock.unlock();
            const bool isIdle = isGpuIdle_();
            lock.lock();
            if (isIdle)
                break;
            changed_.wait_for(lock, std::chrono::milliseconds(20), isUrgent);
        }
        auto [chore, bytes] = std::move(chores_.front());
        chores_.pop_front();
        lock.unlock();
        std::exchange(chore, nullptr)();
        lock.lock();
        owedBytes_ -= bytes;
        changed_.notify_all();
    }
}

} // namespace nadir::nvidia
