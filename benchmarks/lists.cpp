// What lists, their updates and graphs cost on the first device. Each line is a name and a median in µs.

#include "zello_common.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

namespace {

using Action = std::function<void()>;
using zello::forever, zello::Group;

constexpr auto asynchronous = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
constexpr uint32_t launches = 1000;

/// `between` is not timed.
void measure(const char *name, const Action &call, const Action &between = [] {}) {
    using Clock = std::chrono::steady_clock;
    std::vector<double> times;
    for (const auto end = Clock::now() + std::chrono::milliseconds(200);
         times.size() < 15 || Clock::now() < end;) {
        const auto start = Clock::now();
        call();
        times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
        between();
    }
    std::ranges::sort(times);
    fmt::print("{:<64}{:>10.2f}\n", name, times[times.size() / 2]);
}

class Lists : zello::Session {
public:
    void immediate() const {
        measure("Launch and wait", [&] {
            launch(first_);
            finish(first_);
        });
        measure("Launch and wait for its event", [&] {
            launch(first_, ping_);
            CHECK(zeEventHostSynchronize(ping_, forever));
            CHECK(zeEventHostReset(ping_));
        });
        measure("1,000 launches and a wait", [&] {
            launchMany(first_);
            finish(first_);
        });
    }

    void betweenQueues() const {
        constexpr uint32_t hops = 100;
        const auto pool = createEventPool(hops);
        std::vector<zello::Owned<ze_event_handle_t>> events;
        events.reserve(hops);
        for (uint32_t i = 0; i < hops; ++i)
            events.push_back(zello::createEvent(pool, i));
        const auto alternate = [&] {
            for (uint32_t i = 0; i < hops; ++i)
                launch(i % 2 == 0 ? first_ : second_, events[i],
                       i != 0 ? static_cast<ze_event_handle_t>(events[i - 1]) : nullptr);
            finish(second_);
        };
        measure("100 launches on two queues, each waiting for the last", alternate, [&] {
            for (const auto &event : events)
                CHECK(zeEventHostReset(event));
        });
    }

    void recorded() const {
        auto list = createList(Group::Compute);
        measure("Record 1,000 launches again", [&] {
            CHECK(zeCommandListReset(list));
            launchMany(list);
            CHECK(zeCommandListClose(list));
        });
        measure("Submit them again", [&] { submit(list); }, [&] { finishQueue(); });
        measure("Submit them again and wait", [&] {
            submit(list);
            finishQueue();
        });
    }

    void updated() const {
        const ze_mutable_command_list_exp_desc_t isMutable{
            .stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
        const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .pNext = &isMutable};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreate(context, device, &desc, list.address()));
        const ze_mutable_command_id_exp_desc_t all{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC};
        std::vector<uint64_t> ids(launches);
        for (uint64_t &id : ids) {
            CHECK(zeCommandListGetNextCommandIdExp(list, &all, &id));
            launch(list);
        }
        CHECK(zeCommandListClose(list));

        int factor = 0;
        const auto update = [&] {
            ++factor;
            const ze_mutable_kernel_argument_exp_desc_t argument{
                ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
                nullptr,
                ids[factor * 37 % launches],
                2,
                sizeof factor,
                &factor};
            const ze_mutable_commands_exp_desc_t updates{ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC,
                                                         &argument};
            CHECK(zeCommandListUpdateMutableCommandsExp(list, &updates));
            CHECK(zeCommandListClose(list));
        };
        measure("Update one argument of 1,000 launches, and close", update, [&] {
            submit(list);
            finishQueue();
        });
        const auto updateAndSubmit = [&] {
            update();
            submit(list);
        };
        measure("The same, and submit", updateAndSubmit, [&] { finishQueue(); });
    }

    void graphs() const {
        replay("A graph of 1,000 launches, and a wait", [&] { launchMany(first_); });
        replay("The same in two branches of 500", [&] {
            CHECK(zeCommandListAppendSignalEvent(first_, ping_));
            CHECK(
                zeCommandListAppendWaitOnEvents(second_, 1, std::array<ze_event_handle_t, 1>{ping_}.data()));
            launchMany(first_, launches / 2);
            launchMany(second_, launches / 2);
            CHECK(zeCommandListAppendSignalEvent(second_, pong_));
            CHECK(zeCommandListAppendWaitOnEvents(first_, 1, std::array<ze_event_handle_t, 1>{pong_}.data()));
        });
    }

private:
    void replay(const char *name, const Action &capture) const {
        ze_graph_handle_t graph = nullptr;
        ze_executable_graph_handle_t executable = nullptr;
        CHECK(DRIVER_FUNCTION(driver, zeCommandListBeginGraphCaptureExt)(first_, nullptr));
        capture();
        CHECK(DRIVER_FUNCTION(driver, zeCommandListEndGraphCaptureExt)(first_, nullptr, &graph));
        CHECK(DRIVER_FUNCTION(driver, zeGraphInstantiateExt)(graph, nullptr, &executable));
        const auto append = DRIVER_FUNCTION(driver, zeCommandListAppendGraphExt);
        measure(name, [&] {
            CHECK(append(first_, executable, nullptr, nullptr, 0, nullptr));
            finish(first_);
        });
        CHECK(DRIVER_FUNCTION(driver, zeExecutableGraphDestroyExt)(executable));
        CHECK(DRIVER_FUNCTION(driver, zeGraphDestroyExt)(graph));
    }

    void launch(ze_command_list_handle_t list, ze_event_handle_t signal = nullptr,
                ze_event_handle_t wait = nullptr) const {
        CHECK(
            zeCommandListAppendLaunchKernel(list, kernel_, &groups_, signal, wait != nullptr ? 1 : 0, &wait));
    }

    void launchMany(ze_command_list_handle_t list, uint32_t count = launches) const {
        for (uint32_t i = 0; i < count; ++i)
            launch(list);
    }

    void submit(ze_command_list_handle_t list) const {
        CHECK(zeCommandQueueExecuteCommandLists(queue_, 1, &list, nullptr));
    }

    static void finish(ze_command_list_handle_t list) { CHECK(zeCommandListHostSynchronize(list, forever)); }
    void finishQueue() const { CHECK(zeCommandQueueSynchronize(queue_, forever)); }

    const zello::Buffer<int> values_ = allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    const zello::Owned<ze_module_handle_t> module_ = createModule("samples");
    const zello::Owned<ze_kernel_handle_t> kernel_ =
        zello::createKernel(module_, "scale_and_add", values_.get(), values_.get(), 1);
    const ze_group_count_t groups_ = zello::divideIntoGroups(kernel_, 1);
    const zello::Owned<ze_event_pool_handle_t> pool_ = createEventPool(2);
    const zello::Owned<ze_event_handle_t> ping_ = zello::createEvent(pool_, 0);
    const zello::Owned<ze_event_handle_t> pong_ = zello::createEvent(pool_, 1);
    const zello::Owned<ze_command_list_handle_t> first_ = createImmediateList(Group::Compute, asynchronous);
    const zello::Owned<ze_command_list_handle_t> second_ = createImmediateList(Group::Compute, asynchronous);
    const zello::Owned<ze_command_queue_handle_t> queue_ = createQueue(Group::Compute, asynchronous);
};

} // namespace

int main() try {
    const Lists lists;
    lists.immediate();
    lists.betweenQueues();
    lists.recorded();
    lists.updated();
    lists.graphs();
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
