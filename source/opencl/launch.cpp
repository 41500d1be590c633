// The commands that run kernels.

#include "opencl/kernel.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

/// The application's array, filled up to three dimensions.
Extent widen(const size_t *numbers, cl_uint dimensions, size_t rest) {
    Extent extent{rest, rest, rest};
    std::copy_n(numbers, numbers != nullptr ? dimensions : 0, extent.begin());
    return extent;
}

void checkDimensions(cl_uint dimensions) {
    if (dimensions < 1 || dimensions > 3)
        refuse(CL_INVALID_WORK_DIMENSION, "work_dim is {}; it must be 1, 2 or 3", dimensions);
}

/// The driver's choice.
Extent suggestGroupSize(const Kernel::Instance &instance, const Extent &global) {
    // It takes 32 bits, and needs only the divisors that a group can have.
    const auto narrow = [](size_t items) {
        constexpr size_t smallDivisors = size_t{1024} * 27 * 25 * 7 * 11 * 13;
        return static_cast<uint32_t>(items <= UINT32_MAX ? std::max<size_t>(items, 1)
                                                         : std::gcd(items, smallDivisors));
    };
    std::array<uint32_t, 3> size{};
    check(ze.KernelSuggestGroupSize(instance.native.get(), narrow(global[0]), narrow(global[1]),
                                    narrow(global[2]), &size[0], &size[1], &size[2]));
    return {size[0], size[1], size[2]};
}

void checkGroupSize(const Kernel &kernel, const Kernel::Instance &instance,
                    const ze_device_compute_properties_t &limits, const Extent &size, const Extent &global) {
    const auto refuseSize = [&](cl_int code, const std::string &rule) {
        refuse(code, "the work-group size is {} x {} x {}, but {}", size[0], size[1], size[2], rule);
    };
    if (std::ranges::count(size, 0) != 0)
        refuseSize(CL_INVALID_WORK_GROUP_SIZE, "no element may be 0");
    if (size[0] > limits.maxGroupSizeX || size[1] > limits.maxGroupSizeY || size[2] > limits.maxGroupSizeZ)
        refuseSize(CL_INVALID_WORK_ITEM_SIZE, text("the device's limit is {} x {} x {}", limits.maxGroupSizeX,
                                                   limits.maxGroupSizeY, limits.maxGroupSizeZ));
    if (size[0] * size[1] * size[2] > instance.maxGroupSize)
        refuseSize(CL_INVALID_WORK_GROUP_SIZE, text("kernel {} has room for {} work-items",
                                                    quote(kernel.signature().name), instance.maxGroupSize));
    if (const Extent required = instance.requiredGroupSize(); required != Extent{} && size != required)
        refuseSize(CL_INVALID_WORK_GROUP_SIZE,
                   text("kernel {} requires {} x {} x {}", quote(kernel.signature().name), required[0],
                        required[1], required[2]));
    if (global[0] % size[0] != 0 || global[1] % size[1] != 0 || global[2] % size[2] != 0)
        refuseSize(CL_INVALID_WORK_GROUP_SIZE, text("that does not divide the global size of {} x {} x {}",
                                                    global[0], global[1], global[2]));
}

Range rangeOf(const Kernel &kernel, const Kernel::Instance &instance, const Device &device,
              cl_uint dimensions, const size_t *offsets, const size_t *globalSize, const size_t *groupSize) {
    checkDimensions(dimensions);
    // Without a global size, the launch has no work-items.
    const Extent global = globalSize != nullptr ? widen(globalSize, dimensions, 1) : Extent{};
    const Extent offset = widen(offsets, dimensions, 0);
    const Extent size =
        groupSize != nullptr ? widen(groupSize, dimensions, 1) : suggestGroupSize(instance, global);
    Range range{dimensions};
    if (std::ranges::count(global, 0) != 0)
        return range;
    const ze_device_compute_properties_t &limits = device.facts().compute;
    checkGroupSize(kernel, instance, limits, size, global);

    const Extent mostGroups{limits.maxGroupCountX, limits.maxGroupCountY, limits.maxGroupCountZ};
    std::array<uint32_t, 3> groups{};
    for (size_t d = 0; d < 3; ++d) {
        if (offset[d] > UINT32_MAX)
            refuse(CL_INVALID_GLOBAL_OFFSET, "the global offset is {} in dimension {}; the limit is {}",
                   offset[d], d, UINT32_MAX);
        if (global[d] / size[d] > mostGroups[d])
            refuse(CL_INVALID_GLOBAL_WORK_SIZE,
                   "the launch has {} work-groups in dimension {}; the device's limit is {}",
                   global[d] / size[d], d, mostGroups[d]);
        range.offset[d] = static_cast<uint32_t>(offset[d]);
        range.groupSize[d] = static_cast<uint32_t>(size[d]);
        groups[d] = static_cast<uint32_t>(global[d] / size[d]);
    }
    range.groups = {groups[0], groups[1], groups[2]};
    return range;
}

void enqueueLaunch(Queue &queue, const Command &command, Kernel &kernel, cl_uint dimensions,
                   const size_t *offset, const size_t *globalSize, const size_t *groupSize) {
    queue.context().requireOwn(kernel);
    const Device &device = queue.device();
    // One capture keeps the actions off the heap.
    struct {
        Kernel &kernel;
        Kernel::Instance &instance;
        Range range;
    } launch{kernel, kernel.instanceFor(device, CL_INVALID_PROGRAM_EXECUTABLE)};
    kernel.checkArguments(device);
    launch.range = rangeOf(kernel, launch.instance, device, dimensions, offset, globalSize, groupSize);
    if (launch.range.groups.groupCountX == 0)
        return queue.enqueue(command, [](Submission &) {});
    queue.enqueue(
        command,
        [&launch](Submission &submission) {
            launch.kernel.launch(submission, launch.instance, launch.range);
        },
        [&launch]() -> Action {
            return [copy = launch.kernel.snapshot(), objects = launch.kernel.objectsOfArguments(),
                    range = launch.range](Submission &submission) {
                copy->launch(submission,
                             copy->instanceFor(submission.device(), CL_INVALID_PROGRAM_EXECUTABLE), range);
            };
        });
}

void clEnqueueNDRangeKernel(Queue &queue, Kernel &kernel, cl_uint dimensions, const size_t *offset,
                            const size_t *globalSize, const size_t *groupSize, Events events) {
    enqueueLaunch(queue, {CL_COMMAND_NDRANGE_KERNEL, events}, kernel, dimensions, offset, globalSize,
                  groupSize);
}

void clEnqueueTask(Queue &queue, Kernel &kernel, Events events) {
    constexpr size_t one = 1;
    enqueueLaunch(queue, {CL_COMMAND_TASK, events}, kernel, 1, nullptr, &one, &one);
}

void clGetKernelSuggestedLocalWorkSizeKHR(Queue &queue, Kernel &kernel, cl_uint dimensions,
                                          const size_t *offset, const size_t *globalSize, size_t *groupSize) {
    queue.context().requireOwn(kernel);
    const Kernel::Instance &instance = kernel.instanceFor(queue.device(), CL_INVALID_PROGRAM_EXECUTABLE);
    kernel.checkArguments(queue.device());
    requirePointer(groupSize, "suggested_local_work_size");
    const Range range = rangeOf(kernel, instance, queue.device(), dimensions, offset, globalSize, nullptr);
    if (range.groups.groupCountX == 0)
        refuse(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size is null, or has a 0");
    std::copy_n(range.groupSize.begin(), dimensions, groupSize);
}

} // namespace

void bindLaunches(EntryPoints &entries) {
    BIND(clEnqueueNDRangeKernel);
    BIND(clEnqueueTask);
    BIND_EXTENSION(clGetKernelSuggestedLocalWorkSizeKHR);
}

} // namespace nadir::opencl
