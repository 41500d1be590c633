// Many threads build, launch, update lists, replay graphs, share, read sensors and measure at once, on one
// context, one pool and the same Sysman handles. Between rounds, what the process holds must stay level.
//
// usage: nadir_soak SECONDS

#include "support/driver_function.h"
#include "support/usage.h"
#include "zello_profiler.h"

#include <level_zero/zes_api.h>

#include <atomic>
#include <cstring>
#include <future>

namespace {

using namespace std::chrono_literals;
using zello::Group, zello::require;

constexpr uint32_t launchers = 4;
constexpr uint32_t items = 512;

class Soak : zello::Session {
public:
    void runRound() {
        std::vector<std::future<void>> jobs;
        jobs.reserve(launchers);
        for (uint32_t launcher = 0; launcher < launchers; ++launcher)
            jobs.push_back(std::async(std::launch::async, &Soak::launch, this, launcher));
        for (const auto job : {&Soak::build, &Soak::mutate, &Soak::replay, &Soak::replay, &Soak::share,
                               &Soak::share, &Soak::watch, &Soak::watch, &Soak::measure})
            jobs.push_back(std::async(std::launch::async, job, this));
        for (std::future<void> &job : jobs)
            job.get();
    }

private:
    void add(ze_module_handle_t module, ze_command_list_handle_t list, int *values, ze_event_handle_t signal,
             ze_event_handle_t wait = nullptr) const {
        const auto kernel = zello::createKernel(module, "add", values, 1);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, wait != nullptr ? 1 : 0, &wait));
    }

    zello::Buffer<int> zeros() const {
        auto values = allocate<int>(ZE_MEMORY_TYPE_SHARED, items);
        std::fill_n(values.get(), items, 0);
        return values;
    }

    void launch(uint32_t launcher) const {
        const auto first = zello::createEvent(pool_, 2 * launcher);
        const auto second = zello::createEvent(pool_, 2 * launcher + 1);
        const auto immediate = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        for (int turn = 0; turn < 20; ++turn) {
            const auto values = zeros();
            add(module_, immediate, values.get(), second, first);
            auto list = createList(Group::Compute);
            add(module_, list, values.get(), first);
            CHECK(zeCommandListClose(list));
            CHECK(zeCommandQueueExecuteCommandLists(queue_, 1, list.address(), nullptr));
            CHECK(zeEventHostSynchronize(second, zello::forever));
            require(values[items - 1] == 2, "both launches to have run");
            CHECK(zeEventHostReset(first));
            CHECK(zeEventHostReset(second));
        }
    }

    /// One list lasts through all rounds, and names new memory in each turn.
    void mutate() {
        const auto immediate = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
        for (int turn = 0; turn < 10; ++turn) {
            const auto values = zeros();
            int *const address = values.get();
            const ze_mutable_kernel_argument_exp_desc_t argument{
                ZE_STRUCTURE_TYPE_MUTABLE_KERNEL_ARGUMENT_EXP_DESC,
                nullptr,
                commandId_,
                0,
                sizeof address,
                static_cast<const void *>(&address)};
            const ze_mutable_commands_exp_desc_t updates{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMANDS_EXP_DESC,
                                                         .pNext = &argument};
            CHECK(zeCommandListUpdateMutableCommandsExp(mutable_, &updates));
            CHECK(zeCommandListClose(mutable_));
            CHECK(zeCommandListImmediateAppendCommandListsExp(immediate, 1, mutable_.address(), nullptr, 0,
                                                              nullptr));
            require(values[items - 1] == 1, "the updated launch to have run");
        }
    }

    zello::Owned<ze_command_list_handle_t> recordMutable() {
        const ze_mutable_command_list_exp_desc_t extension{
            .stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
        const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          .pNext = &extension,
                                          .commandQueueGroupOrdinal = ordinal(Group::Compute)};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreate(context, device, &desc, list.address()));
        const ze_mutable_command_id_exp_desc_t idDesc{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC};
        CHECK(zeCommandListGetNextCommandIdExp(list, &idDesc, &commandId_));
        add(module_, list, nullptr, nullptr);
        return list;
    }

    void replay() {
        const auto primary = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        const auto fork = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        const auto pool = createEventPool(1);
        auto edge = zello::createEvent(pool, 0);
        const auto values = zeros();
        const auto kernel = zello::createKernel(module_, "add", values.get(), 1);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
        CHECK(FROM_DRIVER(zeCommandListBeginGraphCaptureExt)(primary, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(primary, kernel, &groups, edge, 0, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(fork, kernel, &groups, edge, 1, edge.address()));
        CHECK(zeCommandListAppendWaitOnEvents(primary, 1, edge.address()));
        zello::Owned graph(FROM_DRIVER(zeGraphDestroyExt));
        CHECK(FROM_DRIVER(zeCommandListEndGraphCaptureExt)(primary, nullptr, graph.address()));
        zello::Owned executable(FROM_DRIVER(zeExecutableGraphDestroyExt));
        CHECK(FROM_DRIVER(zeGraphInstantiateExt)(graph, nullptr, executable.address()));
        for (int turn = 0; turn < 10; ++turn)
            CHECK(
                FROM_DRIVER(zeCommandListAppendGraphExt)(primary, executable, nullptr, nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(primary, zello::forever));
        require(values[items - 1] == 20, "both branches to have run in each replay");
    }

    /// Each eighth module is one that the cache has not seen.
    void build() {
        std::string spirv = zello::readSpirv("add");
        const uint32_t generator = ++builds_ / 8;
        std::memcpy(&spirv[8], &generator, sizeof generator);
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data())};
        zello::Owned module(zeModuleDestroy);
        CHECK(zeModuleCreate(context, device, &desc, module.address(), nullptr));
        const auto values = zeros();
        add(module, createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS), values.get(),
            nullptr);
        require(values[0] == 1, "the new module to have run");
    }

    void share() {
        for (int turn = 0; turn < 5; ++turn) {
            const auto values = allocate<int>(ZE_MEMORY_TYPE_HOST, items);
            values[7] = turn;
            ze_ipc_mem_handle_t handle{};
            void *opened = nullptr;
            CHECK(zeMemGetIpcHandle(context, values.get(), &handle));
            CHECK(zeMemOpenIpcHandle(context, device, handle, 0, &opened));
            require(static_cast<int *>(opened)[7] == turn, "the handle to open its allocation");
            CHECK(zeMemCloseIpcHandle(context, opened));

            const auto pool = createEventPool(1, ZE_EVENT_POOL_FLAG_IPC);
            const auto event = zello::createEvent(pool, 0);
            ze_ipc_event_pool_handle_t poolHandle{};
            zello::Owned twin(zeEventPoolCloseIpcHandle);
            CHECK(zeEventPoolGetIpcHandle(pool, &poolHandle));
            CHECK(zeEventPoolOpenIpcHandle(context, poolHandle, twin.address()));
            const auto list = createImmediateList(Group::CopyOnly, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
            CHECK(zeCommandListAppendWaitOnEvents(list, 1, zello::createEvent(twin, 0).address()));
            CHECK(zeEventHostSignal(event));
            CHECK(zeCommandListHostSynchronize(list, zello::forever));
        }
    }

    template <class Handle, class Reading>
    void readAll(ze_result_t (*list)(zes_device_handle_t, uint32_t *, Handle *),
                 ze_result_t (*read)(Handle, Reading *)) {
        Reading reading{};
        for (Handle handle : zello::enumerate(list, device))
            if (const ze_result_t result = read(handle, &reading);
                result != ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
                CHECK(result);
    }

    void watch() {
        for (int turn = 0; turn < 5; ++turn) {
            readAll(zesDeviceEnumMemoryModules, zesMemoryGetState);
            readAll(zesDeviceEnumEngineGroups, zesEngineGetActivity);
            readAll(zesDeviceEnumFrequencyDomains, zesFrequencyGetState);
            readAll(zesDeviceEnumTemperatureSensors, zesTemperatureGetState);
            readAll(zesDeviceEnumPowerDomains, zesPowerGetEnergyCounter);
        }
    }

    void measure() {
        if (!counters_)
            return;
        zello::Streamer streamer(*this, *counters_, 1ms);
        std::this_thread::sleep_for(10ms);
        counters_->calculate(streamer.read(100));
    }

    std::optional<zello::MetricGroup> findCounters() const try {
        CHECK(zetDeviceEnableMetricsExp(device));
        auto group = zello::findCounters(device, zello::timeBased);
        if (group)
            const zello::Streamer trial(*this, *group, 1ms);
        return group;
    } catch (const std::runtime_error &error) {
        std::cout << "Without metrics: " << error.what() << '\n';
        return std::nullopt;
    }

    const zello::Owned<ze_module_handle_t> module_ = createModule("add");
    const zello::Owned<ze_event_pool_handle_t> pool_ = createEventPool(2 * launchers);
    const zello::Owned<ze_command_queue_handle_t> queue_ =
        createQueue(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    const std::optional<zello::MetricGroup> counters_ = findCounters();
    uint32_t builds_ = 0;
    uint64_t commandId_ = 0;
    zello::Owned<ze_command_list_handle_t> mutable_ = recordMutable();
};

} // namespace

int main(int count, char **values) try {
    require(count == 2, "the number of seconds");
    const std::chrono::seconds length(std::stoi(values[1]));
    // A sanitizer keeps freed memory for a while, and finds leaks itself.
    const bool isSanitized = mallinfo2().uordblks == 0;
    Soak soak;
    long rounds = 0;
    const auto runFor = [&](std::chrono::milliseconds time) {
        for (const auto end = std::chrono::steady_clock::now() + time; std::chrono::steady_clock::now() < end;
             ++rounds) {
            soak.runRound();
            std::this_thread::sleep_for(length / 10'000.0);
        }
    };
    // The first sixth fills the pools.
    const auto sixth = std::chrono::milliseconds(length) / 6;
    runFor(sixth);
    std::this_thread::sleep_for(300ms);
    const Usage level = Usage::now();
    std::cout << "After " << rounds << " rounds: " << level << '\n';
    for (int part = 1; part < 6; ++part) {
        runFor(sixth);
        const Usage usage = Usage::settledTo(level);
        std::cout << "After " << rounds << " rounds: " << usage << '\n' << std::flush;
        require(usage.isLevelWith(level) || isSanitized, "the process to hold no more than it did");
    }
} catch (const std::exception &error) {
    std::cerr << "nadir_soak: " << error.what() << '\n';
    return 1;
}
