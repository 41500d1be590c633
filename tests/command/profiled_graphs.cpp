// A program for the profiler's tests. It updates a mutable list and replays a graph, and checks their
// results.

#include "zello_common.h"

namespace {

using zello::forever, zello::Group;

class Program : zello::Session {
public:
    /// One launch changes its kernel, and the other its signal.
    void updateAList() const {
        const ze_mutable_command_list_exp_desc_t isMutable{
            .stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC};
        const ze_command_list_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, .pNext = &isMutable};
        zello::Owned list(zeCommandListDestroy);
        CHECK(zeCommandListCreate(context, device, &desc, list.address()));
        auto other = zello::createKernel(module_, "collatz", &values_[2]);
        ze_mutable_command_id_exp_desc_t wanted{.stype = ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_ID_EXP_DESC,
                                                .flags = ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION};
        uint64_t switched = 0;
        CHECK(zeCommandListGetNextCommandIdWithKernelsExp(list, &wanted, 1, other.address(), &switched));
        CHECK(zeCommandListAppendLaunchKernel(list, add_, &one_, nullptr, 0, nullptr));
        wanted.flags = 0;
        uint64_t signalling = 0;
        CHECK(zeCommandListGetNextCommandIdExp(list, &wanted, &signalling));
        CHECK(zeCommandListAppendLaunchKernel(list, add_, &one_, first_, 0, nullptr));

        const auto queue = createQueue(Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
        const auto execute = [&] {
            CHECK(zeCommandListClose(list));
            CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        };
        reset();
        execute();
        CHECK(zeEventHostReset(first_));
        CHECK(zeCommandListUpdateMutableCommandKernelsExp(list, 1, &switched, other.address()));
        CHECK(zeCommandListUpdateMutableCommandSignalEventExp(list, signalling, second_));
        execute();
        zello::require(values_[0] == 3, "three additions");
        zello::require(zeEventQueryStatus(first_) == ZE_RESULT_NOT_READY &&
                           zeEventQueryStatus(second_) == ZE_RESULT_SUCCESS,
                       "only the new event to be signalled");
    }

    void replayAGraph() const {
        const auto primary = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        const auto fork = createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
        ze_event_handle_t forked = first_;
        ze_event_handle_t joined = second_;
        ze_graph_handle_t graph = nullptr;
        ze_executable_graph_handle_t executable = nullptr;
        CHECK(DRIVER_FUNCTION(driver, zeCommandListBeginGraphCaptureExt)(primary, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(primary, add_, &one_, forked, 0, nullptr));
        CHECK(zeCommandListAppendLaunchKernel(fork, add_, &one_, joined, 1, &forked));
        CHECK(zeCommandListAppendLaunchKernel(primary, add_, &one_, nullptr, 1, &joined));
        CHECK(DRIVER_FUNCTION(driver, zeCommandListEndGraphCaptureExt)(primary, nullptr, &graph));
        CHECK(DRIVER_FUNCTION(driver, zeGraphInstantiateExt)(graph, nullptr, &executable));
        reset();
        for (int round = 0; round < 3; ++round)
            CHECK(DRIVER_FUNCTION(driver, zeCommandListAppendGraphExt)(primary, executable, nullptr, nullptr,
                                                                       0, nullptr));
        CHECK(zeCommandListHostSynchronize(primary, forever));
        zello::require(values_[0] == 9, "nine additions");
        CHECK(DRIVER_FUNCTION(driver, zeExecutableGraphDestroyExt)(executable));
        CHECK(DRIVER_FUNCTION(driver, zeGraphDestroyExt)(graph));
    }

private:
    void reset() const {
        values_[0] = 0;
        values_[1] = 1;
    }

    const zello::Buffer<int> values_ = allocate<int>(ZE_MEMORY_TYPE_SHARED, 3);
    const zello::Owned<ze_module_handle_t> module_ = createModule("samples");
    const zello::Owned<ze_kernel_handle_t> add_ =
        zello::createKernel(module_, "scale_and_add", &values_[0], &values_[1], 1);
    const ze_group_count_t one_{1, 1, 1};
    const zello::Owned<ze_event_pool_handle_t> pool_ = createEventPool(2);
    const zello::Owned<ze_event_handle_t> first_ = zello::createEvent(pool_, 0);
    const zello::Owned<ze_event_handle_t> second_ = zello::createEvent(pool_, 1);
};

} // namespace

int main() try {
    const Program program;
    program.updateAList();
    program.replayAGraph();
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
