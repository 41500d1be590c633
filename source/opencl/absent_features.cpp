// The functions of what devices report as absent. The loader calls an entry of the table without looking at
// it, so none may be null.

#include "opencl/memory.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

template <class Signature, cl_int code, FunctionName name>
struct Absent;

template <class Result, class First, class... Rest, cl_int code, FunctionName name>
struct Absent<Result (*)(First, Rest...), code, name> {
    static Result call(First first, [[maybe_unused]] Rest... rest) noexcept {
        cl_int result = CL_SUCCESS;
        const Context *context = nullptr;
        try {
            if constexpr (!std::is_same_v<First, const cl_context_properties *>)
                context = contextBehind(first);
            if constexpr (std::is_same_v<First, cl_context>)
                objectOf<Context>(first);
            if constexpr (std::is_same_v<First, cl_command_queue>)
                objectOf<Queue>(first);
            refuse(code, "no device of Nadir's has this feature");
        } catch (...) {
            result = reportFailure(name.text, context);
        }
        if constexpr (std::is_pointer_v<Result>) {
            if (cl_int *to = std::get<sizeof...(Rest) - 1>(std::tuple(rest...)); to != nullptr)
                *to = result;
            return nullptr;
        } else {
            return result;
        }
    }
};

} // namespace

void bindAbsentFeatures(EntryPoints &entries) {
#define ABSENT_WITH(name, code) entries.table.name = Absent<decltype(entries.table.name), code, #name>::call
#define ABSENT(name) ABSENT_WITH(name, CL_INVALID_OPERATION)
    ABSENT(clCreatePipe);
    ABSENT_WITH(clGetPipeInfo, CL_INVALID_MEM_OBJECT);
    ABSENT(clSetDefaultDeviceCommandQueue);
    ABSENT(clEnqueueNativeKernel);
    ABSENT(clSetCommandQueueProperty);
    ABSENT(clSetProgramReleaseCallback);
    ABSENT_WITH(clCreateProgramWithBuiltInKernels, CL_INVALID_VALUE);
    ABSENT(clCreateSubDevicesEXT);

    // No context shares objects with OpenGL or EGL.
    ABSENT_WITH(clCreateFromGLBuffer, CL_INVALID_CONTEXT);
    ABSENT_WITH(clCreateFromGLTexture, CL_INVALID_CONTEXT);
    ABSENT_WITH(clCreateFromGLTexture2D, CL_INVALID_CONTEXT);
    ABSENT_WITH(clCreateFromGLTexture3D, CL_INVALID_CONTEXT);
    ABSENT_WITH(clCreateFromGLRenderbuffer, CL_INVALID_CONTEXT);
    ABSENT_WITH(clCreateEventFromGLsyncKHR, CL_INVALID_CONTEXT);
    ABSENT_WITH(clGetGLObjectInfo, CL_INVALID_GL_OBJECT);
    ABSENT_WITH(clGetGLTextureInfo, CL_INVALID_GL_OBJECT);
    ABSENT_WITH(clEnqueueAcquireGLObjects, CL_INVALID_CONTEXT);
    ABSENT_WITH(clEnqueueReleaseGLObjects, CL_INVALID_CONTEXT);
    ABSENT(clGetGLContextInfoKHR);
    ABSENT(clCreateFromEGLImageKHR);
    ABSENT(clCreateEventFromEGLSyncKHR);
    ABSENT(clEnqueueAcquireEGLObjectsKHR);
    ABSENT(clEnqueueReleaseEGLObjectsKHR);
#undef ABSENT
#undef ABSENT_WITH
}

} // namespace nadir::opencl
