// The appends that run kernels.

#include "base/error.h"
#include "core/command_list.h"
#include "core/kernel.h"
#include "entry_points.h"

namespace nadir::core {

void zeCommandListAppendLaunchKernel(CommandList &list, Kernel &kernel, const ze_group_count_t &groups,
                                     Event *signal, uint32_t waitCount, ze_event_handle_t *waits) {
    if ((list.queueGroup().flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) == 0)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE, "the list is for queue group {}, which only copies",
             list.ordinal());
    if (!list.device().isWithin(kernel.device()))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the kernel's module was built for another device than the list");
    list.append(kernel.launch({groups.groupCountX, groups.groupCountY, groups.groupCountZ}),
                {signal, waitCount, waits});
}

} // namespace nadir::core
