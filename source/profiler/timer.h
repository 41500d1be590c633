#pragma once

#include "profiler/runs.h"

#include <optional>
#include <span>
#include <unordered_set>
#include <utility>

namespace nadir::profiler {

/// Follows the program's lists, kernels and events, and has each kernel and transfer signal a timestamp
/// event. Any thread may use it. It holds no lock while a call of the program's is in the driver, as that may
/// block.
///
/// The command signals an event of the profiler's, and a barrier after it the program's. But the program may
/// read the times of its event, so unless that is known to have none, the command keeps it and is timed by
/// two barriers.
class Timer {
public:
    explicit Timer(Journal &journal) : journal_(journal), runs_(journal) {}

    void addList(ze_command_list_handle_t list, ze_context_handle_t context, ze_device_handle_t device,
                 bool immediate);
    void addQueue(ze_command_queue_handle_t queue, ze_device_handle_t device);
    void addKernel(ze_kernel_handle_t kernel, const char *name);
    /// A pool or event without timestamps.
    void addPlain(const void *poolOrEvent);
    void addEvent(ze_event_pool_handle_t pool, ze_event_handle_t event);

    /// These come before the driver is told.
    void clearList(ze_command_list_handle_t list);
    void resetEvent(ze_event_handle_t event);
    void dropEvent(ze_event_handle_t event);
    void dropPool(ze_event_pool_handle_t pool);
    void dropContext(ze_context_handle_t context);

    struct Work {
        /// Null for a transfer.
        ze_kernel_handle_t kernel;
        const char *transfer;
    };
    /// Empty if it cannot be timed.
    std::optional<Timed> prepare(ze_command_list_handle_t list, Work work, ze_event_handle_t signal);
    void conclude(ze_command_list_handle_t list, const Timed &command, bool appended);

    /// Around the execution of recorded lists. `executor` is a queue or an immediate list.
    void prepareLists(std::span<const ze_command_list_handle_t> lists);
    void concludeLists(const void *executor, std::span<const ze_command_list_handle_t> lists);

    void collect();
    void finish();

private:
    struct List {
        ze_context_handle_t context;
        bool immediate;
        std::vector<Timed> recorded;
        /// Until a wait for it has been in vain.
        bool worthWaitingFor = true;
    };
    struct Executor {
        ze_device_handle_t device;
        const char *kind;
        /// From its first use on.
        std::optional<uint32_t> track;
    };

    uint32_t nameId(Record::Kind kind, const char *name);
    uint32_t trackOf(const void *executor);
    void prepareList(ze_command_list_handle_t list);

    std::mutex mutex_;
    Journal &journal_;
    Runs runs_;
    std::unordered_map<ze_command_list_handle_t, List> lists_;
    std::unordered_map<const void *, Executor> executors_;
    std::unordered_map<ze_kernel_handle_t, uint32_t> kernels_;
    std::map<std::pair<Record::Kind, std::string>, uint32_t> names_;
    std::unordered_set<const void *> plain_;
};

} // namespace nadir::profiler
