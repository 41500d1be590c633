#pragma once

#include "core/append.h"
#include "core/recording.h"

#include <deque>

namespace nadir::core {

class CommandList;

/// The commands of a mutable list that have ids, and what an update needs to know of each.
///
/// Updates of events go into the recording at once. Those of launches are collected until the list is closed,
/// as a launch may be incomplete between two calls, and making one may compile a kernel. An update that
/// throws has changed nothing. Any thread may call nextId(); the rest is for the list's one thread.
class MutableCommands {
public:
    static constexpr ze_mutable_command_exp_flags_t supportedFlags =
        ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS | ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT |
        ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE | ZE_MUTABLE_COMMAND_EXP_FLAG_GLOBAL_OFFSET |
        ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT | ZE_MUTABLE_COMMAND_EXP_FLAG_WAIT_EVENTS |
        ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION;

    MutableCommands(const CommandList &list, Recording &recording) : list_(list), recording_(recording) {}

    /// An id for the next append. Each list counts from 1, as on Intel's driver, whose programs rely on that.
    uint64_t nextId(ze_mutable_command_exp_flags_t flags, std::span<const ze_kernel_handle_t> kernels);
    /// An append has added the recording's commands from `first` on.
    void noteAppend(size_t first, const Synchronization &events, const Origin &origin);

    /// `chain` holds the descriptors of arguments, group counts, group sizes and offsets.
    void update(const void *chain);
    void updateKernels(std::span<const uint64_t> ids, const ze_kernel_handle_t *kernels);
    /// `signal` may be null.
    void updateSignal(uint64_t id, const Event *signal);
    void updateWaits(uint64_t id, uint32_t count, const ze_event_handle_t *waits);

    bool hasPendingUpdates() const { return !pending_.empty(); }
    /// Puts the launches that have been updated into the recording.
    void applyUpdates();
    /// The list has been reset.
    void clear() noexcept;

private:
    struct LaunchState {
        KernelState kernel;
        backend::Extent groupCount;
    };

    /// What two signal events must agree in.
    struct SignalKind {
        bool isCounterBased;
        bool timed;
        bool operator==(const SignalKind &) const = default;
    };

    struct Entry {
        ze_mutable_command_exp_flags_t flags = 0;
        /// Those that it may be switched to.
        std::vector<WeakHandle> kernels;
        /// The commands that have its waits and its signal.
        size_t first = 0;
        size_t last = 0;
        uint32_t waitCount = 0;
        std::optional<SignalKind> signalKind;
        /// Empty unless it is a single launch.
        std::optional<LaunchState> launch;
        bool isPending = false;
    };
    /// The new states of the entries that one call changes.
    using Changes = std::map<Entry *, LaunchState>;

    /// Throws unless the id is of a command that was given `flag`. `what` is the flag in words.
    Entry &entryOf(uint64_t id, ze_mutable_command_exp_flag_t flag, const char *what);
    LaunchState &change(Changes &changes, uint64_t id, ze_mutable_command_exp_flag_t flag, const char *what);
    void applyDescriptor(Changes &changes, const ze_base_desc_t &descriptor);
    void commit(Changes &changes);
    const backend::Launch &recordedLaunch(const Entry &entry) const;

    const CommandList &list_;
    Recording &recording_;
    std::mutex idMutex_;
    std::deque<Entry> entries_;
    /// From id 1 on. Ids that were asked for in a row share their entry.
    std::vector<Entry *> byId_;
    /// The entry whose command has yet to be appended, or null.
    Entry *next_ = nullptr;
    std::vector<Entry *> pending_;
};

} // namespace nadir::core
