// The appends that run kernels.

#include "base/structures.h"
#include "core/command_list.h"
#include "core/kernel.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

using backend::Launch;

/// What sets one kind of launch apart from the others.
struct LaunchKind {
    bool cooperative = false;
    backend::IndirectCounts indirect;
};

LaunchKind kindFrom(const void *chain) {
    const auto *parameter = findInChain<const ze_command_list_append_launch_kernel_param_cooperative_desc_t>(
        chain, ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
    return {.cooperative = parameter != nullptr && parameter->isCooperative != 0};
}

Launch makeLaunch(const CommandList &list, const Kernel &kernel, const KernelState &state,
                  const ze_group_count_t &groups, const LaunchKind &kind) {
    list.checkKernel(kernel);
    Launch launch = state.launch({groups.groupCountX, groups.groupCountY, groups.groupCountZ});
    if (kind.cooperative)
        list.checkCooperative(launch.groupCount);
    launch.cooperative = kind.cooperative;
    launch.indirect = kind.indirect;
    return launch;
}

void appendLaunch(CommandList &list, const Kernel &kernel, const KernelState &state,
                  const ze_group_count_t &groups, const LaunchKind &kind, const Synchronization &events) {
    const Kernel *const named = &kernel;
    list.append(makeLaunch(list, kernel, state, groups, kind), events,
                {.kernels = {&named, 1}, .kernelState = &state});
}

} // namespace

void zeCommandListAppendLaunchKernel(CommandList &list, Kernel &kernel, const ze_group_count_t &groups,
                                     Event *signal, uint32_t waitCount, ze_event_handle_t *waits) {
    appendLaunch(list, kernel, kernel.state(), groups, {}, {signal, waitCount, waits});
}

void zeCommandListAppendLaunchCooperativeKernel(CommandList &list, Kernel &kernel,
                                                const ze_group_count_t &groups, Event *signal,
                                                uint32_t waitCount, ze_event_handle_t *waits) {
    appendLaunch(list, kernel, kernel.state(), groups, {.cooperative = true}, {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelWithParameters(CommandList &list, Kernel &kernel,
                                                   const ze_group_count_t &groups, const void *chain,
                                                   Event *signal, uint32_t waitCount,
                                                   ze_event_handle_t *waits) {
    appendLaunch(list, kernel, kernel.state(), groups, kindFrom(chain), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelWithArguments(CommandList &list, Kernel &kernel,
                                                  const ze_group_count_t groups, const ze_group_size_t size,
                                                  void **arguments, const void *chain, Event *signal,
                                                  uint32_t waitCount, ze_event_handle_t *waits) {
    const KernelState state =
        kernel.stateWith({size.groupSizeX, size.groupSizeY, size.groupSizeZ}, arguments);
    appendLaunch(list, kernel, state, groups, kindFrom(chain), {signal, waitCount, waits});
}

void zeCommandListAppendLaunchKernelIndirect(CommandList &list, Kernel &kernel,
                                             const ze_group_count_t &groups, Event *signal,
                                             uint32_t waitCount, ze_event_handle_t *waits) {
    appendLaunch(list, kernel, kernel.state(), {}, {.indirect = {&groups}}, {signal, waitCount, waits});
}

void zeCommandListAppendLaunchMultipleKernelsIndirect(CommandList &list, uint32_t count,
                                                      ze_kernel_handle_t *handles,
                                                      const uint32_t &actualCount,
                                                      const ze_group_count_t *groups, Event *signal,
                                                      uint32_t waitCount, ze_event_handle_t *waits) {
    std::vector<const Kernel *> kernels;
    std::vector<backend::Operation> launches;
    for (uint32_t i = 0; i < count; ++i) {
        const Kernel &kernel = *kernels.emplace_back(&fromHandle<Kernel>(handles[i], "one of the kernels"));
        launches.emplace_back(
            makeLaunch(list, kernel, kernel.state(), {}, {.indirect = {&groups[i], &actualCount, i}}));
    }
    list.appendAll(std::move(launches), {signal, waitCount, waits}, {.kernels = kernels});
}

} // namespace nadir::core
