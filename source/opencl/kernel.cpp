// Kernels and their arguments.

#include "opencl/kernel.h"

#include "opencl/buffer.h"
#include "opencl/image.h"
#include "opencl/sampler.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

const Signature *findSignature(const Binary &binary, std::string_view name) {
    const auto found = std::ranges::find(binary.reflection.kernels, name, &Signature::name);
    return found != binary.reflection.kernels.end() ? &*found : nullptr;
}

bool areAlike(const Signature &first, const Signature &second) {
    return std::ranges::equal(first.parameters, second.parameters,
                              [](const Parameter &a, const Parameter &b) {
                                  return a.kind == b.kind && a.bytes == b.bytes && a.typeName == b.typeName;
                              });
}

Kernel::Instance instanceOf(Program::Executable executable, const std::string &name) {
    const ze_kernel_desc_t desc{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name.c_str()};
    Owned<ze_kernel_handle_t> native =
        create<ze_kernel_handle_t>(ze.KernelCreate, executable.binary->module.get(), &desc);
    ze_kernel_max_group_size_properties_ext_t largest{ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES};
    ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &largest};
    check(ze.KernelGetProperties(native.get(), &properties));
    properties.pNext = nullptr;
    return {std::move(executable), std::move(native), properties, largest.maxGroupSize};
}

Ref<Kernel> clCreateKernel(Program &program, const char *name) {
    requirePointer(name, "kernel_name");
    return make<Kernel>(program, name);
}

void clCreateKernelsInProgram(Program &program, cl_uint room, cl_kernel *handles, cl_uint *count) {
    const std::vector<Program::Executable> executables = program.executables();
    std::vector<std::string_view> names;
    for (const Signature &signature : executables[0].binary->reflection.kernels)
        if (std::ranges::all_of(executables, [&](const Program::Executable &executable) {
                const Signature *other = &executable == executables.data()
                                             ? &signature
                                             : findSignature(*executable.binary, signature.name);
                return other != nullptr && areAlike(signature, *other);
            }))
            names.emplace_back(signature.name);
    if (handles != nullptr && room < names.size())
        refuse(CL_INVALID_VALUE, "num_kernels is {}, and the program has {}", room, names.size());
    std::vector<Ref<Kernel>> kernels;
    for (size_t i = 0; handles != nullptr && i < names.size(); ++i)
        kernels.push_back(make<Kernel>(program, names[i]));
    std::ranges::transform(kernels, handles, handOut<Kernel>);
    if (count != nullptr)
        *count = static_cast<cl_uint>(names.size());
}

Ref<Kernel> clCloneKernel(Kernel &kernel) {
    return kernel.clone();
}

void clSetKernelArg(Kernel &kernel, cl_uint index, size_t size, const void *value) {
    kernel.setArgument(index, size, value);
}

void clSetKernelArgSVMPointer(Kernel &kernel, cl_uint index, const void *pointer) {
    kernel.setPointer(index, pointer);
}

void clSetKernelExecInfo(Kernel &kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    const bool isList = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
    if (!isList && name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM &&
        (name < CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
         name > CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL))
        refuseQuery(name);
    if (isList ? size % sizeof(void *) != 0 : size != sizeof(cl_bool))
        refuse(CL_INVALID_VALUE, "param_value_size is {}, which does not suit the value's type", size);
    if (size != 0)
        requirePointer(value, "param_value");
    if (isList ? size == 0 : *static_cast<const cl_bool *>(value) == CL_FALSE)
        return;
    if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM &&
        !kernel.context().home().facts().reachesPlainMemory())
        refuse(CL_INVALID_OPERATION, "the device has no fine-grain system SVM");
    kernel.allowIndirectAccess();
}

} // namespace

Kernel::Kernel(Program &program, std::string_view name) : program_(&program) {
    for (Program::Executable &executable : program.executables(&lease_)) {
        const Signature *own = findSignature(*executable.binary, name);
        if (own == nullptr)
            continue;
        if (signature_ != nullptr && !areAlike(*signature_, *own))
            refuse(CL_INVALID_KERNEL_DEFINITION, "kernel {} has other parameters on {}", quote(name),
                   quote(executable.device->facts().device.name));
        signature_ = own;
        instances_.push_back(instanceOf(std::move(executable), own->name));
    }
    if (signature_ == nullptr)
        refuse(CL_INVALID_KERNEL_NAME, "the program has no kernel named {}", quote(name));
    arguments_.resize(signature_->parameters.size());
}

Ref<Kernel> Kernel::clone() {
    Ref<Kernel> copy = make<Kernel>(*program_, signature_->name);
    for (cl_uint index = 0; index < arguments_.size(); ++index) {
        const Argument &argument = arguments_[index];
        if (!argument.isSet || (argument.handle && !argument.handle->isAlive()))
            continue;
        Argument &own =
            copy->store(index, argument.size, argument.value.empty() ? nullptr : argument.value.data());
        own.handle = argument.handle;
        own.object = argument.object;
    }
    if (hasIndirectAccess_)
        copy->allowIndirectAccess();
    return copy;
}

Ref<Kernel> Kernel::snapshot() {
    Ref<Kernel> copy = clone();
    copy->lease_.reset();
    return copy;
}

const Parameter &Kernel::parameterAt(cl_uint index) const {
    if (index >= arguments_.size())
        refuse(CL_INVALID_ARG_INDEX, "arg_index is {}, but kernel {} has {} arguments", index,
               quote(signature_->name), arguments_.size());
    return signature_->parameters[index];
}

Kernel::Instance &Kernel::instanceFor(const Device &device, cl_int code) {
    for (const Device *whole = &device; whole != nullptr; whole = whole->parent().get())
        for (Instance &instance : instances_)
            if (instance.executable.device == whole)
                return instance;
    refuse(code, "kernel {} has not been built for {}", quote(signature_->name),
           quote(device.facts().device.name));
}

Kernel::Instance &Kernel::instanceFor(cl_device_id handle) {
    return handle == nullptr && instances_.size() == 1
               ? instances_[0]
               : instanceFor(objectOf<Device>(handle), CL_INVALID_DEVICE);
}

Kernel::Argument &Kernel::store(cl_uint index, size_t size, const void *value) {
    const bool isImage = signature_->parameters[index].kind == Parameter::Kind::Image;
    for (const Instance &instance : instances_) {
        // checkArguments() refuses to launch on another card.
        if (isImage && &instance.executable.device->root() != &context().home().root())
            continue;
        const ze_result_t result = ze.KernelSetArgumentValue(instance.native.get(), index, size, value);
        check(result, result == ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE ? CL_INVALID_ARG_SIZE
                                                                             : CL_INVALID_ARG_VALUE);
    }
    Argument &argument = arguments_[index];
    argument.isSet = false;
    argument.value.resize(value != nullptr ? size : 0, boost::container::default_init);
    std::copy_n(static_cast<const std::byte *>(value), argument.value.size(), argument.value.data());
    argument.size = size;
    argument.handle.reset();
    argument.object = nullptr;
    argument.isSet = true;
    return argument;
}

template <class T>
void Kernel::storeObject(cl_uint index, const void *native, T *object) {
    if (&object->context() != &context())
        refuse(T::invalid, "argument {} of kernel {} is {} of another context", index,
               quote(signature_->name), T::noun);
    Argument &argument = store(index, sizeof native, static_cast<const void *>(&native));
    argument.handle = object->weakHandle();
    argument.object = object;
}

void Kernel::setArgument(cl_uint index, size_t size, const void *value) {
    using enum Parameter::Kind;
    const Parameter &parameter = parameterAt(index);
    const size_t wanted =
        parameter.kind == Value || parameter.kind == Local ? parameter.bytes : sizeof(void *);
    if (size == 0 || (wanted != 0 && size != wanted) ||
        (parameter.kind == Value && size > context().home().facts().module.maxArgumentsSize))
        refuse(CL_INVALID_ARG_SIZE, "arg_size is {}, which does not suit argument {} of kernel {}{}", size,
               index, quote(signature_->name), wanted != 0 ? nadir::text("; it has {} bytes", wanted) : "");
    if (parameter.kind != Pointer && (value == nullptr) != (parameter.kind == Local))
        refuse(parameter.kind == Sampler ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE,
               "argument {} of kernel {} takes {} value", index, quote(signature_->name),
               parameter.kind == Local ? "a size and no" : "a");
    if (parameter.kind == Value || parameter.kind == Local) {
        store(index, size, value);
        return;
    }
    const void *handle = nullptr;
    if (value != nullptr)
        std::memcpy(static_cast<void *>(&handle), value, sizeof handle);
    if (parameter.kind == Sampler) {
        auto &sampler = objectOf<opencl::Sampler>(handle);
        storeObject(index, sampler.native(), &sampler);
    } else if (parameter.kind == Image) {
        auto &image = objectOf<opencl::Image>(handle);
        const cl_mem_flags flags = image.origin().flags;
        if ((parameter.access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY && (flags & CL_MEM_WRITE_ONLY) != 0) ||
            (parameter.access != CL_KERNEL_ARG_ACCESS_READ_ONLY &&
             ((flags & CL_MEM_READ_ONLY) != 0 || image.format().isSrgb)))
            refuse(CL_INVALID_ARG_VALUE,
                   "the image's flags or format forbid what kernel {} does with argument {}",
                   quote(signature_->name), index);
        storeObject(index, image.native(), &image);
    } else if (handle != nullptr) {
        auto &buffer = objectOf<Buffer>(handle);
        storeObject(index, buffer.data(), &buffer);
    } else {
        setPointer(index, nullptr);
    }
}

void Kernel::setPointer(cl_uint index, const void *pointer) {
    if (parameterAt(index).kind != Parameter::Kind::Pointer)
        refuse(CL_INVALID_ARG_VALUE, "argument {} of kernel {} is no pointer to global or constant memory",
               index, quote(signature_->name));
    store(index, sizeof pointer, static_cast<const void *>(&pointer));
}

void Kernel::allowIndirectAccess() {
    for (const Instance &instance : instances_)
        check(ze.KernelSetIndirectAccess(instance.native.get(), ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                                    ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
    hasIndirectAccess_ = true;
}

void Kernel::checkArguments(const Device &device) const {
    if (!context().isOneCard() && &device.root() != &context().home().root() &&
        std::ranges::count(signature_->parameters, Parameter::Kind::Image, &Parameter::kind) != 0)
        refuse(CL_INVALID_OPERATION,
               "kernel {} takes an image, and those lie on the context's first card; give this card a "
               "context of its own",
               quote(signature_->name));
    for (const Argument &argument : arguments_)
        if (!argument.isSet || (argument.handle && !argument.handle->isAlive()))
            refuse(CL_INVALID_KERNEL_ARGS, "argument {} of kernel {} has {}", &argument - arguments_.data(),
                   quote(signature_->name), argument.isSet ? "been released" : "not been set");
}

std::vector<Ref<Counted>> Kernel::objectsOfArguments() const {
    std::vector<Ref<Counted>> objects;
    for (const Argument &argument : arguments_)
        if (argument.object != nullptr)
            objects.emplace_back(argument.object);
    return objects;
}

void Kernel::launch(Submission &submission, Instance &instance, const Range &range) {
    ze_kernel_handle_t native = instance.native.get();
    const std::lock_guard lock(launchMutex_);
    Range &last = instance.range;
    if (last.groupSize != range.groupSize) {
        check(ze.KernelSetGroupSize(native, range.groupSize[0], range.groupSize[1], range.groupSize[2]));
        last.groupSize = range.groupSize;
    }
    if (last.offset != range.offset || last.dimensions != range.dimensions) {
        check(ze.KernelSetGlobalOffsetExp(native, range.offset[0], range.offset[1], range.offset[2]));
        check(ze.setDimensions(native, range.dimensions));
        last = range;
    }
    submission.append(true, ze.CommandListAppendLaunchKernel, native, &range.groups);
}

void bindKernels(EntryPoints &entries) {
    BIND(clCreateKernel);
    BIND(clCreateKernelsInProgram);
    BIND(clCloneKernel);
    BIND_AS(clRetainKernel, retainObject<Kernel>);
    BIND_AS(clReleaseKernel, releaseObject<Kernel>);
    BIND(clSetKernelArg);
    BIND(clSetKernelArgSVMPointer);
    BIND_EXTENSION_AS(clSetKernelArgMemPointerINTEL, clSetKernelArgSVMPointer);
    BIND(clSetKernelExecInfo);
}

} // namespace nadir::opencl
