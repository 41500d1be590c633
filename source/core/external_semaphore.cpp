// To a queue, an external semaphore is an event of the driver's own. So a wait holds commands back on the
// host, and ties up no engine.

#include "core/external_semaphore.h"

#include "base/log.h"
#include "base/structures.h"
#include "core/captures.h"
#include "core/command_list.h"
#include "core/counter_board.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

using backend::EventState;

const std::shared_ptr<backend::Semaphore> &semaphoreOf(ze_external_semaphore_ext_handle_t handle) {
    return fromHandle<ExternalSemaphore>(handle, "an element of phSemaphores").backend();
}

/// The watcher polls it only once its command is the first that the stream holds back. So waits take the
/// signals of a binary semaphore in their order.
backend::EventRef eventAfter(const std::shared_ptr<backend::Semaphore> &semaphore, uint64_t value,
                             Driver &driver) {
    const auto word = std::make_shared<uint64_t>(0);
    const auto poll = [=] {
        const std::atomic_ref isOver(*word);
        if (isOver == 0 && semaphore->tryWait(value))
            isOver = 1;
        return isOver.load();
    };
    return std::make_shared<EventState>(EventState::Counter{.word = word, .goal = 1, .readDeviceWord = poll},
                                        false, driver.counterBoard().poller());
}

/// Work that is lost leaves the semaphore as it is.
backend::EventRef eventBefore(const std::shared_ptr<backend::Semaphore> &semaphore, uint64_t value) {
    auto event = std::make_shared<EventState>(false);
    event->listen([=](bool signalled) {
        try {
            if (signalled)
                semaphore->signal(value);
        } catch (const std::exception &failure) {
            log(LogLevel::Error, failure.what());
        }
    });
    return event;
}

void submit(CommandList &list, std::vector<backend::Command> commands, const Synchronization &events) {
    const Submitter &submitter = list.submitter();
    if (Captures::areActive()) {
        const auto refuse = [](GraphBuilder &, size_t) {
            fail(ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED, "a graph cannot hold external semaphores");
        };
        auto span = makeSpan(events.signal);
        Captures::get().append(list, {span, refuse}, events, {});
    }
    submitter.finishIfSynchronous(list.submitBetween(events, [&](Execution &execution) {
        for (backend::Command &command : commands)
            execution.add(std::move(command));
    }));
}

} // namespace

ExternalSemaphore::ExternalSemaphore(Device &device, const ze_external_semaphore_ext_desc_t &desc) {
    if (!device.driver().backend().features().semaphores)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "only Intel GPUs on Linux have external semaphores");
    const bool isTimeline = desc.flags == ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_VK_TIMELINE_SEMAPHORE_FD;
    if (!isTimeline && desc.flags != ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
             "desc->flags is {:#x}; it must be either OPAQUE_FD or VK_TIMELINE_SEMAPHORE_FD", desc.flags);
    const auto *descriptor = findInChain<const ze_external_semaphore_fd_ext_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_FD_EXT_DESC);
    if (descriptor == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc->pNext has no ze_external_semaphore_fd_ext_desc_t");
    using enum backend::Semaphore::Kind;
    semaphore_ = device.backend().importSemaphore(descriptor->fd, isTimeline ? Timeline : Binary);
}

void zeDeviceImportExternalSemaphoreExt(Device &device, const ze_external_semaphore_ext_desc_t &desc,
                                        ze_external_semaphore_ext_handle_t &semaphore) {
    semaphore = createObject<ExternalSemaphore>(device, desc);
}

void zeDeviceReleaseExternalSemaphoreExt(ExternalSemaphore &semaphore) {
    destroyObject(semaphore);
}

void zeCommandListAppendWaitExternalSemaphoreExt(CommandList &list, uint32_t count,
                                                 ze_external_semaphore_ext_handle_t *semaphores,
                                                 ze_external_semaphore_wait_params_ext_t *values,
                                                 Event *signal, uint32_t waitCount,
                                                 ze_event_handle_t *waits) {
    std::vector<backend::Command> commands(1);
    for (uint32_t i = 0; i < count; ++i)
        commands[0].waits.push_back(
            eventAfter(semaphoreOf(semaphores[i]), values[i].value, list.device().driver()));
    submit(list, std::move(commands), {signal, waitCount, waits});
}

void zeCommandListAppendSignalExternalSemaphoreExt(CommandList &list, uint32_t count,
                                                   ze_external_semaphore_ext_handle_t *semaphores,
                                                   ze_external_semaphore_signal_params_ext_t *values,
                                                   Event *signal, uint32_t waitCount,
                                                   ze_event_handle_t *waits) {
    std::vector<backend::Command> commands(std::max(count, 1U));
    for (uint32_t i = 0; i < count; ++i)
        commands[i].signal = eventBefore(semaphoreOf(semaphores[i]), values[i].value);
    submit(list, std::move(commands), {signal, waitCount, waits});
}

} // namespace nadir::core
