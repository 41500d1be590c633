#include "devices/nvidia/memory/physical_pages.h"

#include "devices/nvidia/memory/device_memory.h"
#include "devices/nvidia/memory/pinned_memory.h"
#include "os_interface/linux/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace nadir::nvidia {
namespace {

uint64_t processNamespace() {
    struct stat status{};
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
}

class PagesByDescriptor final : public PhysicalPages {
public:
    PagesByDescriptor(Gpu &gpu, size_t size, bool onHost)
        : PhysicalPages(gpu, size, nullptr), isOnHost_(onHost) {
        if (onHost)
            requireHostRoom(size);
        const Cuda::AllocationProperties properties{
            .handleTypes = Cuda::byDescriptor,
            .location = onHost ? Cuda::Location{Cuda::Location::onHostNode, 0}
                               : Cuda::Location{Cuda::Location::onDevice, gpu.device()}};
        const Gpu::Use use(gpu);
        size_t total = 0;
        cuda().deviceTotalMem(&total, gpu.device());
        const int result = !onHost && size > total ? Cuda::outOfMemory
                                                   : cuda().memCreate.attempt(&handle_, size, &properties, 0);
        if (result == Cuda::outOfMemory && onHost)
            fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, "{} bytes do not fit: CUDA cannot pin them", size);
        if (result == Cuda::outOfMemory)
            failToFit(size);
        if (onHost && (result == Cuda::invalidValue || result == Cuda::notSupported))
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "this CUDA driver maps no host memory into virtual ranges");
        cuda().memCreate.check(result);
    }

    PagesByDescriptor(Gpu &gpu, const Ticket &ticket, const std::shared_ptr<os::SharedMemory> &shared)
        : PhysicalPages(gpu, shared->size(), shared), isOnHost_(ticket.kind == Ticket::Kind::HostPages) {
        if (ticket.processes != processNamespace())
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "physical memory is opened only in the PID namespace of its owner");
        const os::Descriptor file = copy(ticket);
        // By now the number may stand for something else.
        if (const auto again = Ticket::in(*shared); !file || !again || again->kind != ticket.kind)
            failWithdrawn();
        const Gpu::Use use(gpu);
        cuda().memImportFromShareableHandle(&handle_, file.get(), Cuda::byDescriptor);
    }

    PagesByDescriptor(const PagesByDescriptor &) = delete;
    PagesByDescriptor &operator=(const PagesByDescriptor &) = delete;
    ~PagesByDescriptor() override {
        withdraw();
        const Gpu::Use use(gpu);
        cuda().memRelease.attempt(handle_);
    }

    Cuda::AllocationHandle handle() const override { return handle_; }
    bool isOnHost() const override { return isOnHost_; }

private:
    static os::Descriptor copy(const Ticket &ticket) try {
        return os::copyFromProcess(ticket.process, ticket.descriptor);
    } catch (const Error &error) {
        fail(error.code(), "physical memory is opened only with the right to trace its owner, process {}",
             ticket.process);
    }

    Ticket describe() override {
        int descriptor = -1;
        cuda().memExportToShareableHandle(&descriptor, handle_, Cuda::byDescriptor, 0);
        exported_ = os::Descriptor(descriptor);
        fcntl(descriptor, F_SETFD, FD_CLOEXEC);
        return {.kind = isOnHost_ ? Ticket::Kind::HostPages : Ticket::Kind::DevicePages,
                .process = static_cast<uint32_t>(getpid()),
                .descriptor = descriptor,
                .processes = processNamespace()};
    }

    const bool isOnHost_;
    Cuda::AllocationHandle handle_ = 0;
    os::Descriptor exported_;
};

} // namespace

std::shared_ptr<PhysicalPages> PhysicalPages::create(Gpu &gpu, size_t size, bool onHost) {
    return gpu.withRoom([&] { return std::make_shared<PagesByDescriptor>(gpu, size, onHost); });
}

std::shared_ptr<PhysicalPages> PhysicalPages::open(Gpu &gpu, const Ticket &ticket,
                                                   const std::shared_ptr<os::SharedMemory> &shared) {
    return std::make_shared<PagesByDescriptor>(gpu, ticket, shared);
}

} // namespace nadir::nvidia
