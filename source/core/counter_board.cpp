#include "core/counter_board.h"

#include "base/error.h"
#include "common/memory/shared_pages.h"

namespace nadir::core {
namespace {

using backend::Notifier;

// Part of the format that IpcHandle::version names.
constexpr uint32_t counters = 1 << 16;
constexpr size_t firstCounter = 64;
constexpr size_t boardBytes = firstCounter + counters * sizeof(uint64_t);
static_assert(sizeof(Notifier) <= firstCounter);

uint64_t *counterIn(const backend::Block &board, uint64_t index) {
    return reinterpret_cast<uint64_t *>(board.data() + firstCounter) + index;
}

} // namespace

// Kernels read it, and threads sleep on it, which they cannot on a GPU's own mappings.
CounterBoard::CounterBoard(backend::Backend &backend)
    : memory_(backend.memory().place({backend.memory().import(nullptr, os::SharedMemory::create(boardBytes))},
                                     boardBytes, 0)),
      notifier_(*new(memory_->data()) Notifier(Notifier::Kind::Shared)),
      poller_(std::make_shared<backend::Watcher>(std::make_shared<Notifier>(Notifier::Kind::Polling))) {
    idle_.reserve(counters); // So that reach() cannot fail.
}

CounterBoard::Mark CounterBoard::follow(const backend::EventRef &state) {
    const std::lock_guard lock(mutex_);
    if (const auto known = following_.find(state); known != following_.end())
        return known->second;
    // Signals that were recorded, and dropped before they ran.
    if (idle_.empty() && used_ == counters)
        std::erase_if(following_, [&](const auto &entry) {
            const bool isGone = entry.first.expired();
            if (isGone)
                idle_.push_back(entry.second.index);
            return isGone;
        });
    if (idle_.empty()) {
        if (used_ == counters)
            fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                 "{} signals have been shared or asked for their address, and have not happened yet",
                 counters);
        idle_.push_back(used_++);
    }
    const Mark mark{idle_.back(), *address({idle_.back()}) + 1};
    decltype(following_) entry{{state, mark}};
    if (!state->listen([this, key = Key(state), mark](bool signalled) { reach(key, mark, signalled); }))
        return {};
    idle_.pop_back();
    following_.merge(entry);
    return mark;
}

void CounterBoard::reach(const Key &state, Mark mark, bool signalled) noexcept {
    const std::lock_guard lock(mutex_);
    if (following_.erase(state) == 0 || !signalled)
        return;
    std::atomic_ref(*address(mark)) = mark.goal;
    notifier_.notifyAll();
    idle_.push_back(mark.index);
}

uint64_t *CounterBoard::address(Mark mark) const {
    return counterIn(*memory_, mark.index);
}

IpcHandle CounterBoard::ipcHandle(Mark mark) const {
    IpcHandle handle = IpcHandle::to(memory_->share({}).physical->shared(), IpcHandle::Kind::Counter);
    handle.position = mark.index;
    handle.amount = mark.goal;
    return handle;
}

backend::EventRef CounterBoard::open(const IpcHandle &handle) {
    if (handle.position >= counters)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the IPC handle is damaged: it names counter {}",
             handle.position);
    const std::shared_ptr<backend::Block> board =
        std::make_shared<backend::SharedPages>(handle.open(0, boardBytes));
    const std::shared_ptr<Notifier> notifier(board, reinterpret_cast<Notifier *>(board->data()));
    return std::make_shared<backend::EventState>(
        backend::EventState::Counter{{board, counterIn(*board, handle.position)}, handle.amount}, false,
        std::make_shared<backend::Watcher>(notifier));
}

} // namespace nadir::core
