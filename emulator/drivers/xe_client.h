// A node that is open on xe.
#pragma once

#include "drivers/client.h"
#include "drivers/queue.h"

#include <xe_drm.h>

namespace nadir::emulator {

class XeClient : public Client {
public:
    using Client::Client;
    ~XeClient() override;

private:
    struct Vm {
        /// A change to the page tables that is still queued.
        struct Change {
            struct Range {
                bool overlaps(const Range &other) const { return start < other.end && other.start < end; }

                std::uint64_t start, end;
            };

            Range pages;
            /// Wider if the change makes a page table. Changes to one table keep their order across queues.
            Range tables;
            Fence fence;
            bool awaitsUserFence;
        };

        bool longRunning() const { return flags & DRM_XE_VM_CREATE_FLAG_LR_MODE; }
        bool faults() const { return flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE; }

        std::uint32_t flags;
        std::shared_ptr<AddressSpace> memory;
        std::shared_ptr<Queue> bindings;
        std::vector<Change> changes;
    };
    struct ExecQueue {
        std::shared_ptr<Vm> vm;
        std::uint16_t width;
        std::shared_ptr<Queue> jobs;
    };
    /// What the drm_xe_sync entries of one call ask for.
    struct Syncs {
        void signalWith(const Fence &fence) const;

        Fence after;
        std::vector<std::pair<std::shared_ptr<SyncObject>, std::uint64_t>> signalled;
        std::optional<drm_xe_sync> userFence;
    };

    void beforeIoctl(const Ioctl &call) override;
    Reply driverIoctl(Ioctl &call) override;
    std::string driverFdinfo() override;

    Reply createBuffer(drm_xe_gem_create &request);
    Reply mapOffset(drm_xe_gem_mmap_offset &request);

    Reply createAddressSpace(drm_xe_vm_create &request);
    Reply destroyAddressSpace(const drm_xe_vm_destroy &request);
    void checkBinding(const drm_xe_vm_bind_op &operation, const Vm &vm);
    std::function<void()> prepareBinding(const Caller &caller, const drm_xe_vm_bind_op &operation,
                                         const Vm &vm);
    Reply reportFaults(const Caller &caller, drm_xe_vm_get_property &request);
    Reply bind(const Caller &caller, const drm_xe_vm_bind &request);

    Syncs readSyncs(const Caller &caller, std::uint64_t address, std::uint32_t count, const Vm &vm);
    Engine placeQueue(const std::vector<drm_xe_engine_class_instance> &instances, unsigned width) const;
    Reply createQueue(const Caller &caller, drm_xe_exec_queue_create &request);
    Reply execute(const Caller &caller, const drm_xe_exec &request);
    Reply waitForUserFence(const Caller &caller, drm_xe_wait_user_fence &request);

    Reply observe(const Caller &caller, const drm_xe_observation_param &request);
    Reply openOa(const Caller &caller, std::uint64_t properties);

    Handles<std::shared_ptr<Vm>> addressSpaces_;
    Handles<ExecQueue> queues_;
};

} // namespace nadir::emulator
