#pragma once

#include "opencl/copies.h"
#include "opencl/program.h"

namespace nadir::opencl {

/// Where a launch runs. The sizes are valid for the device.
struct Range {
    uint32_t dimensions = 1;
    std::array<uint32_t, 3> offset{};
    std::array<uint32_t, 3> groupSize{};
    ze_group_count_t groups{};
};

/// A kernel of Level Zero's for each device that its program has been built for. One thread at a time may set
/// its arguments, and any may launch it.
class Kernel : public Object<Kernel, cl_kernel>, public Counted {
public:
    static constexpr const char *noun = "a kernel";
    static constexpr cl_int invalid = CL_INVALID_KERNEL;

    struct Instance {
        Program::Executable executable;
        Owned<ze_kernel_handle_t> native;
        /// As they were before any argument was set.
        ze_kernel_properties_t properties;
        uint32_t maxGroupSize;
        /// What the driver's kernel has been given last.
        Range range;

        /// Zeros if there is none.
        Extent requiredGroupSize() const {
            return {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                    properties.requiredGroupSizeZ};
        }
    };

    Kernel(Program &program, std::string_view name);
    /// With the same arguments.
    Ref<Kernel> clone();
    /// The same for a launch that waits. It does not keep the program from being built again.
    Ref<Kernel> snapshot();

    Context &context() const { return program_->context(); }
    Program &program() const { return *program_; }
    const Signature &signature() const { return *signature_; }
    const Parameter &parameterAt(cl_uint index) const;

    /// Refuses with `code` a device that its program has not been built for.
    Instance &instanceFor(const Device &device, cl_int code);
    /// For a query, whose device may be null if there is only one.
    Instance &instanceFor(cl_device_id handle);
    const Instance &anyInstance() const { return instances_.front(); }

    void setArgument(cl_uint index, size_t size, const void *value);
    void setPointer(cl_uint index, const void *pointer);
    /// Lets it use allocations that are not among its arguments.
    void allowIndirectAccess();

    /// Refuses if an argument has not been set, or its object has been released or is out of the device's
    /// reach.
    void checkArguments(const Device &device) const;
    /// A kernel does not keep the objects of its arguments alive, so a launch that waits must.
    std::vector<Ref<Counted>> objectsOfArguments() const;
    void launch(Submission &submission, Instance &instance, const Range &range);

private:
    /// As zeKernelSetArgumentValue takes it.
    struct Argument {
        bool isSet = false;
        size_t size = 0;
        /// Empty for local memory.
        boost::container::small_vector<std::byte, 16> value;
        std::optional<WeakHandle> handle;
        Counted *object = nullptr;
    };

    Argument &store(cl_uint index, size_t size, const void *value);
    template <class T>
    void storeObject(cl_uint index, const void *native, T *object);

    Ref<Program> program_;
    std::shared_ptr<const void> lease_;
    std::vector<Instance> instances_;
    const Signature *signature_ = nullptr;
    std::vector<Argument> arguments_;
    bool hasIndirectAccess_ = false;
    std::mutex launchMutex_;
};

} // namespace nadir::opencl
