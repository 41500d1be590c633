// The entries of an ICD's table, and the functions that it gives only by name.
#pragma once

// clang-format off
#define OPENCL_FUNCTIONS(F) \
    F(clBuildProgram) F(clCloneKernel) F(clCompileProgram) F(clCreateBuffer) \
    F(clCreateBufferWithProperties) F(clCreateCommandQueue) F(clCreateCommandQueueWithProperties) \
    F(clCreateContext) F(clCreateContextFromType) F(clCreateEventFromEGLSyncKHR) \
    F(clCreateEventFromGLsyncKHR) F(clCreateFromEGLImageKHR) F(clCreateFromGLBuffer) \
    F(clCreateFromGLRenderbuffer) F(clCreateFromGLTexture) F(clCreateFromGLTexture2D) \
    F(clCreateFromGLTexture3D) F(clCreateImage) F(clCreateImage2D) F(clCreateImage3D) \
    F(clCreateImageWithProperties) F(clCreateKernel) F(clCreateKernelsInProgram) F(clCreatePipe) \
    F(clCreateProgramWithBinary) F(clCreateProgramWithBuiltInKernels) F(clCreateProgramWithIL) \
    F(clCreateProgramWithSource) F(clCreateSampler) F(clCreateSamplerWithProperties) \
    F(clCreateSubBuffer) F(clCreateSubDevices) F(clCreateSubDevicesEXT) F(clCreateUserEvent) \
    F(clEnqueueAcquireEGLObjectsKHR) F(clEnqueueAcquireGLObjects) F(clEnqueueBarrier) \
    F(clEnqueueBarrierWithWaitList) F(clEnqueueCopyBuffer) F(clEnqueueCopyBufferRect) \
    F(clEnqueueCopyBufferToImage) F(clEnqueueCopyImage) F(clEnqueueCopyImageToBuffer) \
    F(clEnqueueFillBuffer) F(clEnqueueFillImage) F(clEnqueueMapBuffer) F(clEnqueueMapImage) \
    F(clEnqueueMarker) F(clEnqueueMarkerWithWaitList) F(clEnqueueMigrateMemObjects) \
    F(clEnqueueNDRangeKernel) F(clEnqueueNativeKernel) F(clEnqueueReadBuffer) \
    F(clEnqueueReadBufferRect) F(clEnqueueReadImage) F(clEnqueueReleaseEGLObjectsKHR) \
    F(clEnqueueReleaseGLObjects) F(clEnqueueSVMFree) F(clEnqueueSVMMap) F(clEnqueueSVMMemFill) \
    F(clEnqueueSVMMemcpy) F(clEnqueueSVMMigrateMem) F(clEnqueueSVMUnmap) F(clEnqueueTask) \
    F(clEnqueueUnmapMemObject) F(clEnqueueWaitForEvents) F(clEnqueueWriteBuffer) \
    F(clEnqueueWriteBufferRect) F(clEnqueueWriteImage) F(clFinish) F(clFlush) F(clGetCommandQueueInfo) \
    F(clGetContextInfo) F(clGetDeviceAndHostTimer) F(clGetDeviceIDs) F(clGetDeviceInfo) \
    F(clGetEventInfo) F(clGetEventProfilingInfo) F(clGetExtensionFunctionAddress) \
    F(clGetExtensionFunctionAddressForPlatform) F(clGetGLContextInfoKHR) F(clGetGLObjectInfo) \
    F(clGetGLTextureInfo) F(clGetHostTimer) F(clGetImageInfo) F(clGetKernelArgInfo) F(clGetKernelInfo) \
    F(clGetKernelSubGroupInfo) F(clGetKernelSubGroupInfoKHR) F(clGetKernelWorkGroupInfo) \
    F(clGetMemObjectInfo) F(clGetPipeInfo) F(clGetPlatformIDs) F(clGetPlatformInfo) \
    F(clGetProgramBuildInfo) F(clGetProgramInfo) F(clGetSamplerInfo) F(clGetSupportedImageFormats) \
    F(clLinkProgram) F(clReleaseCommandQueue) F(clReleaseContext) F(clReleaseDevice) \
    F(clReleaseDeviceEXT) F(clReleaseEvent) F(clReleaseKernel) F(clReleaseMemObject) \
    F(clReleaseProgram) F(clReleaseSampler) F(clRetainCommandQueue) F(clRetainContext) \
    F(clRetainDevice) F(clRetainDeviceEXT) F(clRetainEvent) F(clRetainKernel) F(clRetainMemObject) \
    F(clRetainProgram) F(clRetainSampler) F(clSVMAlloc) F(clSVMFree) F(clSetCommandQueueProperty) \
    F(clSetContextDestructorCallback) F(clSetDefaultDeviceCommandQueue) F(clSetEventCallback) \
    F(clSetKernelArg) F(clSetKernelArgSVMPointer) F(clSetKernelExecInfo) \
    F(clSetMemObjectDestructorCallback) F(clSetProgramReleaseCallback) \
    F(clSetProgramSpecializationConstant) F(clSetUserEventStatus) F(clUnloadCompiler) \
    F(clUnloadPlatformCompiler) F(clWaitForEvents)

#define OPENCL_EXTENSION_FUNCTIONS(F) \
    F(clDeviceMemAllocINTEL) F(clEnqueueMemAdviseINTEL) F(clEnqueueMemFillINTEL) F(clEnqueueMemcpyINTEL) \
    F(clEnqueueMemsetINTEL) F(clEnqueueMigrateMemINTEL) F(clGetKernelSuggestedLocalWorkSizeKHR) \
    F(clGetMemAllocInfoINTEL) F(clHostMemAllocINTEL) F(clMemBlockingFreeINTEL) F(clMemFreeINTEL) \
    F(clSetKernelArgMemPointerINTEL) F(clSharedMemAllocINTEL)
// clang-format on
