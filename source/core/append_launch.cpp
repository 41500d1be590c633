// The appends that run kernels.

#include "base/structures.h"
#include "core/command_list.h"
#include "core/kernel.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

using backend::Launch;

Launch launchOn(const CommandList &list, const Kernel &kernel, const ze_group_count_t &groups) {
    if ((list.queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "the list is for queue group {}, which only copies",
             list.ordinal());
    if (!list.device().isWithin(kernel.device()))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the kernel's module was built for another device than the list");
    return kernel.launch({groups.groupCountX, groups.groupCountY, groups.groupCountZ});
}

Launch cooperative(const CommandList &list, Launch launch) {
    if ((list.queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS) == 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "queue group {} has no cooperative launches",
             list.ordinal());
    const auto [x, y, z] = launch.groupCount;
    if (const uint32_t most = list.device().description().cooperativeGroups; launch.groups() > most)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the launch has {} x {} x {} groups; at most {} can cooperate on this device", x, y, z, most);
    launch.cooperative = true;
    return launch;
}

Launch withParameters(const CommandList &list, Launch launch, const void *chain) {
    const auto *parameter = findInChain<const ze_command_list_append_launch_kernel_param_cooperative_desc_t>(
        chain, ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
    if (parameter != nullptr && parameter->isCooperative != 0)
        return cooperative(list, std::move(launch));
    return launch;
}

} // namespace

void zeCommandListAppendLaunchKernel(CommandList &list, Kernel &kernel, const ze_group_count_t &groups,
                                     Event *signal, uint32_t waitCount, ze_event_handle_t *waits) {
    list.append(launchOn(list, kernel, groups), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchCooperativeKernel(CommandList &list, Kernel &kernel,
                                                const ze_group_count_t &groups, Event *signal,
                                                uint32_t waitCount, ze_event_handle_t *waits) {
    list.append(cooperative(list, launchOn(list, kernel, groups)), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelWithParameters(CommandList &list, Kernel &kernel,
                                                   const ze_group_count_t &groups, const void *chain,
                                                   Event *signal, uint32_t waitCount,
                                                   ze_event_handle_t *waits) {
    list.append(withParameters(list, launchOn(list, kernel, groups), chain), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelWithArguments(CommandList &list, Kernel &kernel,
                                                  const ze_group_count_t groups, const ze_group_size_t size,
                                                  void **arguments, const void *chain, Event *signal,
                                                  uint32_t waitCount, ze_event_handle_t *waits) {
    kernel.setGroupSize({size.groupSizeX, size.groupSizeY, size.groupSizeZ});
    kernel.setArguments(arguments);
    list.append(withParameters(list, launchOn(list, kernel, groups), chain), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelIndirect(CommandList &list, Kernel &kernel,
                                             const ze_group_count_t &groups, Event *signal,
                                             uint32_t waitCount, ze_event_handle_t *waits) {
    Launch launch = launchOn(list, kernel, {});
    launch.indirect.groups = &groups;
    list.append(std::move(launch), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchMultipleKernelsIndirect(CommandList &list, uint32_t count,
                                                      ze_kernel_handle_t *kernels,
                                                      const uint32_t &actualCount,
                                                      const ze_group_count_t *groups, Event *signal,
                                                      uint32_t waitCount, ze_event_handle_t *waits) {
    std::vector<backend::Operation> launches;
    for (uint32_t i = 0; i < count; ++i) {
        Launch launch = launchOn(list, fromHandle<Kernel>(kernels[i], "one of the kernels"), {});
        launch.indirect = {&groups[i], &actualCount, i};
        launches.emplace_back(std::move(launch));
    }
    list.appendAll(std::move(launches), {signal, waitCount, waits});
}

} // namespace nadir::core
